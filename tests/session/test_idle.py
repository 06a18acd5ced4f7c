"""Between steps nothing is recorded and nothing piles up, yet each step looks back to the page as it was."""

import pickle
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwarden.browser.documents import Document, RefNumbers
from tabwarden.page.inventory import Patch, encode_element
from tabwarden.policy.cards import Intent
from tabwarden.protocol.events import LogEntry
from tabwarden.reply import Reply
from tabwarden.session import events
from tabwarden.session.events import PagePatched, encode
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tabwarden.session.state import MAX_LOG, fold
from tests.support.markup import page_from, patch_from

PAGE = patch_from("<p>Start</p>")
TAB = events.Tab(id=1, window_id=1, holder="agent", url="https://shop.example/")


def patched(changed=(), removed=(), text=""):
    elements = [PAGE.elements[-1]._replace(id=number, content=[text]) for number in changed]
    return events.PagePatched(
        tab_id=1, patch=Patch(frames=PAGE.frames, elements=elements, removed=[*removed])
    )


def logged(at, **details):
    return events.Logged(tab_id=1, entries=[LogEntry(kind="network", at=at, text="/poll", **details)])


def begin(recorder):
    recorder.emit(events.TabsChanged(changed=[TAB]))
    recorder.emit(events.PagePatched(tab_id=1, patch=PAGE.model_copy(update={"reset": True})))


def step(recorder, number, effect=None):
    intent = Intent(verb="click", call_class="input", tab_id=1)
    recorder.emit(events.StepPlanned(step=number, agent="agent", tool="act", intent=intent))
    reply = Reply(tab_id=1, effect=effect)
    recorder.emit(finished := events.StepFinished(step=number, reply=reply, outcome="", elapsed_ms=1))
    return finished


@pytest.fixture
def recorder(tmp_path):
    with closing(Journal.create(tmp_path / "session.sqlite")) as journal:
        begin(recorder := Recorder(journal))
        yield recorder


def test_an_idle_page_adds_no_row_and_no_memory_and_a_console_sees_it(recorder):
    later = step(recorder, 1).at + 1
    rows, sizes = len(recorder.journal.rows()), []
    for start in (10_000, 10_000 + MAX_LOG):
        for number in range(start, start + MAX_LOG):
            recorder.emit(patched([number], [number - 1], str(number)))
            recorder.emit(logged(later, status=200))
            recorder.emit(events.TabsChanged(changed=[TAB.model_copy(update={"title": str(number)})]))
        recorder.disclosure.is_allowed = bool
        sizes.append(len(pickle.dumps(recorder._buffer)))
    assert len(recorder.journal.rows()) == rows and sizes[1] <= sizes[0] * 1.01
    live = fold(map(events.EVENT.validate_json, recorder.past([1])))
    step(recorder, 2)
    for state in (live, fold(recorder.journal.events())):
        assert state.tabs[1].title == state.pages[1].elements[number].own_text == str(number)
        assert (len(state.pages[1]), len(state.logs[1])) == (len(PAGE.elements) + 1, MAX_LOG)


@given(st.lists(st.tuples(st.sampled_from(["set", "remove", "load", "step"]), st.integers(100, 103))))
def test_every_step_has_the_page_as_it_was(tmp_path_factory, changes):
    with closing(Journal.create(tmp_path_factory.mktemp("idle") / "session.sqlite")) as journal:
        recorder, sent = Recorder(journal), []
        recorder._publish = lambda encoded: sent.append(events.EVENT.validate_json(encoded))
        begin(recorder)
        for place, (kind, number) in enumerate(changes):
            if kind == "step":
                step(recorder, place)
            elif kind == "load":
                begin(recorder)
            else:
                recorder.emit(
                    patched([number], text=str(place % 2)) if kind == "set" else patched([], [number])
                )
        for place, event in enumerate(sent):
            if event.kind == "step_planned":
                stored = fold(map(events.EVENT.validate_json, journal.page_at(1, event.seq)))
                assert stored.pages[1].elements == fold(sent[:place]).pages[1].elements


def test_the_last_steps_own_requests_do_not_wait_for_another(recorder):
    ended = step(recorder, 1).at
    recorder.emit(logged(ended - 0.1, method="POST", status=200))
    recorder.emit(logged(ended + 1, method="POST", status=500))
    recorder.emit(logged(ended + 60, method="POST", status=502))
    assert [entry.status for entry in fold(recorder.journal.events()).logs[1]] == [200, 500]


@pytest.mark.parametrize(("effect", "is_kept"), [("confirmed", False), ("suspected_noop", True)])
def test_what_follows_the_last_action_is_kept_only_if_a_replay_must_go_by_it(tmp_path, effect, is_kept):
    with closing(Recorder(Journal.create(path := tmp_path / "session.sqlite"))) as recorder:
        begin(recorder)
        step(recorder, 1, effect)
        recorder.emit(patched([100], text="Saved"))
    with closing(Journal.open(path)) as journal:
        assert (100 in fold(journal.events()).pages[1].elements) == is_kept


def test_documents_that_redraw_in_turn_keep_their_ids_and_next_to_no_memory(tmp_path):
    source = RefNumbers(tmp_path / "refs.json")
    documents, ids = [Document(source), Document(source)], {}
    for last in range(1, 5000):
        for place, document in enumerate(documents):
            document.number_up_to(last)
            ids[place, last] = document.id_of(last)
    assert len(set(ids.values())) == len(ids) and len(documents[0]._starts) < 200
    assert all(documents[place].id_of(node) == known for (place, node), known in ids.items())


def test_a_patch_whose_elements_were_encoded_aside_is_recorded_as_any_other():
    page = page_from("".join(f"<a href='/{n}' title='\"elements\":[]'>Näme {n}</a>" for n in range(2100)))
    patch = Patch(reset=True, frames=[*page.frames.values()], elements=[*page.elements.values()])
    event = PagePatched(tab_id=1, patch=patch)
    assert encode(event, [*map(encode_element, patch.elements)]) == encode(event)
