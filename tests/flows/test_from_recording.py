"""A flow is built from a recording's data and from the few words of its format, never from other wording."""

from contextlib import closing
from pathlib import Path

import pytest

from tabwarden.calls.arguments import masked
from tabwarden.flows.from_recording import flow_from_events
from tabwarden.policy.cards import CAUSED_BY, COPIED_FROM, READ_VERB, USE_VERB, Fact, Intent
from tabwarden.policy.changes.fields import SentWrite
from tabwarden.reply import Reply
from tabwarden.session.events import (
    DIALOG_DISMISSED,
    CardOpened,
    ChangeAnswered,
    ChangeSent,
    StepFinished,
    StepPlanned,
)
from tabwarden.session.journal import Journal

RECORDING = Path(__file__).parents[1] / "session" / "files" / "session-1.sqlite"
BROWSE, ADD, CLEAR, DIALOG, SAVE, WRITE = range(1, 7)


@pytest.fixture
def history():
    with closing(Journal.open(RECORDING)) as journal:
        return list(journal.events())


def event_of(history, kind, step):
    return next(event for event in history if isinstance(event, kind) and event.step == step)


def test_format_1_has_the_words_that_are_written_today(history):
    assert event_of(history, StepFinished, DIALOG).outcome == DIALOG_DISMISSED
    assert event_of(history, StepPlanned, WRITE).intent.facts[-1].label == CAUSED_BY
    assert (COPIED_FROM, USE_VERB, READ_VERB) == ("copied from", "use", "read")


@pytest.mark.parametrize(("outcome", "accept"), [("dismissed", False), ("accepted", True)])
def test_a_dialog_keeps_its_answer(history, outcome, accept):
    event_of(history, StepFinished, DIALOG).outcome = outcome
    answer = flow_from_events(history, "todo").steps[-1]
    assert (answer.number, answer.do.message, answer.do.accept) == (DIALOG, "Clear all?", accept)


@pytest.mark.parametrize(("is_caused", "left_out"), [(True, [SAVE]), (False, [])])
def test_a_denied_write_leaves_out_only_a_step_that_caused_it(history, is_caused, left_out):
    event_of(history, StepFinished, SAVE).reply.status = "done"
    if not is_caused:
        event_of(history, StepPlanned, WRITE).intent.facts.pop()
    assert flow_from_events(history, "todo").left_out == left_out


def test_rewording_all_else_changes_no_flow(history):
    before = flow_from_events(history, "todo")
    for event in history:
        if isinstance(event, StepFinished):
            event.reply.text = "reworded"
            event.outcome = event.outcome if event.step == DIALOG else "reworded"
        elif isinstance(event, StepPlanned | CardOpened):
            intent = event.intent if isinstance(event, StepPlanned) else event.card
            intent.verb = intent.subject = "reworded"
            labels = (fact.label if fact.label == CAUSED_BY else "reworded" for fact in intent.facts)
            intent.facts = [Fact(label=label, text="reworded") for label in labels]
    assert [step.number for step in before.steps] == [BROWSE, ADD, CLEAR, DIALOG]
    assert flow_from_events(history, "todo") == before


def test_a_recorder_step_that_was_refused_before_it_was_understood_is_left_out(history):
    step = {"number": 1, "do": {"kind": "element"}, "target": {"selectors": [["#list"]]}}
    intent = Intent(verb="recorder", call_class="free", arguments=masked({"step": step}))
    reply = Reply(status="refused", reason="dialog_open")
    history += [
        StepPlanned(step=7, agent="replay", tool="recorder", intent=intent),
        StepFinished(step=7, reply=reply, outcome="refused: dialog_open", elapsed_ms=1),
    ]
    assert flow_from_events(history, "todo").left_out == [SAVE, 7]


@pytest.mark.parametrize(("status", "left_out"), [(302, []), (500, [SAVE]), (None, [SAVE])])
def test_a_step_whose_own_write_was_answered_ran_whatever_became_of_a_second(history, status, left_out):
    planned, ended = event_of(history, StepPlanned, SAVE), event_of(history, StepFinished, SAVE)
    ended.reply.status = event_of(history, StepFinished, WRITE).reply.status = "unknown"
    write = SentWrite(method="POST", url="http://127.0.0.1/save")
    own = {"step": SAVE, "agent": "a", "allowed_by": "", "request": "", "changes": [], "write": write}
    sent = [ChangeSent(number=n, tab_id=planned.intent.tab_id, began=ended.at, **own) for n in (1, 2)]
    at = history.index(ended)
    history[at:at] = [*sent, ChangeAnswered(number=1, status=status)]
    flow = flow_from_events(history, "todo")
    assert flow.left_out == left_out
    assert left_out or [each.is_background for each in flow.steps[-1].expect.sends] == [False, True]
