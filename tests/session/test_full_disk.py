"""A recording that cannot grow for a while."""

import subprocess
from contextlib import closing

import pytest

from tabwarden.errors import Refused
from tabwarden.page.inventory import Patch
from tabwarden.policy.cards import Intent
from tabwarden.session import recorder as recorder_module
from tabwarden.session.events import PagePatched, StepDispatched, StepPlanned
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tests.support.bridge import TABWARDEN, environment_for


def test_steps_wait_for_room_and_a_page_that_outgrows_the_queue_comes_whole_with_the_next(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(recorder_module, "MAX_UNWRITTEN_BYTES", 10)
    path = tmp_path / "session.sqlite"
    with closing(Recorder(Journal.create(path))) as recorder:

        def patch(*, reset):
            recorder.emit(PagePatched(tab_id=1, patch=Patch(frames=[], reset=reset)))

        recorder.journal.query("PRAGMA query_only = ON")
        recorder.emit(StepPlanned(step=1, agent="a", tool="act", intent=Intent(verb="x", call_class="input")))
        patch(reset=True)
        with pytest.raises(Refused, match="Nothing runs unrecorded"):
            recorder.emit(StepDispatched(step=1, allowed_by="refused"), durable=True)
        recorder.journal.query("PRAGMA query_only = OFF")
        recorder.emit(StepDispatched(step=1, allowed_by="operator"), durable=True)
        patch(reset=False)
        recorder.emit(StepDispatched(step=1, allowed_by="operator"))
    with closing(Journal.open(path)) as journal:
        planned, dispatched, page, _ = journal.events()
    assert (planned.kind, dispatched.allowed_by, page.patch.reset) == ("step_planned", "operator", True)


def test_a_bridge_that_cannot_record_does_not_start(tmp_path):
    resource = pytest.importorskip("resource")
    ended = subprocess.run(
        [*TABWARDEN, "serve", "--port", "0"],
        env=environment_for(tmp_path, PYTHONDONTWRITEBYTECODE="1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 2 and "Free some disk space" in ended.stderr, ended.stderr
    assert not list((tmp_path / "sessions").iterdir())
