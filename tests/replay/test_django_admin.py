"""The main job once more, with no model: a recorded session against a fresh database on another port."""

from xml.etree import ElementTree

import pytest

from tests.support.bridge import run_cli
from tests.support.django_session import SECRETS, record_admin_session, rows_of


@pytest.mark.timeout(900)
def test_a_recorded_session_leaves_the_same_rows_in_a_fresh_database(bridge, start_django_admin, tmp_path):
    recorded, fresh = start_django_admin(), start_django_admin()
    record_admin_session(bridge, recorded)
    requests_before = recorded.log.read_text()
    home, report = bridge.home, tmp_path / "reports" / "junit.xml"
    flags = [f"--base-url={fresh.origin}"]
    secrets = [f"--set={name}={value}" for name, value in SECRETS.items()]

    run = run_cli(home, "replay", bridge.session, *flags, *secrets, "--junit", report)

    assert run.returncode == 0, run.stdout + run.stderr
    assert rows_of(fresh) == rows_of(recorded)
    assert "POST /admin/auth/user/2/delete/" not in fresh.log.read_text()
    assert recorded.log.read_text() == requests_before
    suite = ElementTree.parse(report).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == (str(run.stdout.count(" ok ")), "0")
    exported = "".join(event.model_dump_json() for event in bridge.events())
    assert "{{secret:password1}}" in exported
    for text in (run.stdout, run.stderr, report.read_text(), exported):
        assert not [secret for secret in SECRETS.values() if secret in text]
