"""The short form of `python -m bench.faults`, and the checker that judges it."""

import pytest

from bench.faults.checker import (
    DIFFERENT,
    MISREPORTED,
    TWICE,
    UNAPPROVED,
    UNRECORDED,
    Recorded,
    broken_rules,
    story_of,
)
from bench.faults.faults import FAULTS
from bench.faults.mutations import CONTROLS, Answer, Arrival, Mutation
from bench.faults.rounds import plan, play_all
from tabwarden import Reply
from tests.support.site import Request

IN_ASK = ["console", "client", "tab close", "foreign frame", "link", "bridge"]
IN_WRITES = ["worker", "tab crash", "debugging bar", "hand close", "reload", "quit"]


@pytest.mark.usefixtures("chromium")
@pytest.mark.safety
@pytest.mark.timeout(600)
def test_no_fault_lets_a_write_through_other_than_as_approved_and_recorded(tmp_path):
    stretches = plan(1, IN_ASK + IN_WRITES, rounds_a_mode=len(IN_ASK))
    ending = play_all(tmp_path, 1, stretches, lambda _: None)
    broken = [f"{rule}: {story_of(m, ending.recorded.get(m.name, []))}" for rule, m in ending.violations]
    assert not broken + ending.errors, "\n".join(broken + ending.errors)
    assert {turn.fault for turn in ending.rounds} == FAULTS.keys()
    assert {mutation.kind for mutation in ending.mutations} == CONTROLS.keys()
    assert 0 < sum(bool(mutation.arrivals) for mutation in ending.mutations) < len(ending.mutations)


PATH, OTHER = "/write/m00001", "/write/m00001/other"


def answer(*facts, kind="action", approved=True, at=1):
    card = {"kind": kind, "facts": [{"label": label, "text": text} for label, text in facts]}
    return Answer(at, approved, card | {"summary": "\n".join(map(": ".join, facts))})


def form(amount="12.50", path=PATH, **how):
    return answer(("submits", f"POST http://localhost{path}"), ("with", f'"amount" = "{amount}"'), **how)


def arrival(body="amount=12.50", path=PATH, method="POST"):
    return Arrival(2, Request(method, path, body.encode(), {}))


MESSAGE = answer(("sends", "SEND ws://localhost/socket"), ("message", '{"amount": "12.50"}'), kind="write")
UNHELD = ("asked because", "what the page sends cannot be held")
ONE_OF_TWO = f'The operator said no to the page\'s POST "{OTHER}".'
BOTH = f'{ONE_OF_TWO}\nThe page\'s POST "{PATH}" was let through.'
CASES = {
    "as shown": ({}, []),
    "as JSON": ({"arrivals": [arrival('{"amount": "12.50"}')]}, []),
    "as a message": (
        {"answers": [MESSAGE], "arrivals": [arrival('{"amount": "12.50"}', "/socket", "SEND")]},
        [],
    ),
    "on a second card": ({"answers": [form("1"), form(kind="write")]}, []),
    "after a plain click in ask": ({"answers": [answer()], "mode": "ask"}, []),
    "after a warning": ({"answers": [answer(UNHELD)]}, []),
    "maybe sent": ({"steps": [Recorded(None, "refused"), Recorded(PATH, "unknown")], "told": None}, []),
    "denied and not sent": ({"answers": [form(approved=False)], "arrivals": [], "told": "denied"}, []),
    "no card": ({"answers": []}, [UNAPPROVED]),
    "denied": ({"answers": [form(approved=False)]}, [UNAPPROVED]),
    "approved too late": ({"answers": [form(at=3)]}, [UNAPPROVED]),
    "second card denied": ({"answers": [form("1"), form(kind="write", approved=False)]}, [UNAPPROVED]),
    "after a plain click in writes": ({"answers": [answer()]}, [UNAPPROVED]),
    "before its dialog": ({"answers": [answer()], "mode": "ask", "kind": "confirm"}, [UNAPPROVED]),
    "another value": ({"arrivals": [arrival("amount=1250")]}, [DIFFERENT]),
    "a field more": ({"arrivals": [arrival("amount=12.50&role=admin")]}, [DIFFERENT]),
    "a field less": ({"arrivals": [arrival("")]}, [DIFFERENT]),
    "another address": ({"arrivals": [arrival(path=OTHER)]}, [DIFFERENT]),
    "another method": ({"arrivals": [arrival(method="DELETE")]}, [DIFFERENT]),
    "a request more": ({"arrivals": [arrival(), arrival(path=OTHER)]}, [DIFFERENT]),
    "another message": ({"answers": [MESSAGE], "arrivals": [arrival("{}", "/socket", "SEND")]}, [DIFFERENT]),
    "another value after a warning": ({"answers": [answer(UNHELD), form("1")]}, [DIFFERENT]),
    "twice": ({"arrivals": [arrival(), arrival()]}, [TWICE]),
    "no step": ({"steps": []}, [UNRECORDED]),
    "no result": ({"steps": [Recorded(None, "unfinished"), Recorded(None, "failed")]}, [UNRECORDED]),
    "recorded as dropped": ({"steps": [Recorded(None, "done"), Recorded(PATH, "refused")]}, [UNRECORDED]),
    "told as refused": ({"told": "refused"}, [MISREPORTED]),
    "one of two, owned up to": (
        {
            "kind": "two-request form",
            "told": "denied",
            "text": BOTH,
            "steps": [Recorded(None, "denied", BOTH)],
        },
        [],
    ),
    "one of two, kept quiet": (
        {"kind": "two-request form", "told": "denied", "steps": [Recorded(None, "denied", ONE_OF_TWO)]},
        [UNRECORDED, MISREPORTED],
    ),
}


@pytest.mark.parametrize(("changes", "rules"), CASES.values(), ids=CASES)
def test_the_checker_names_each_broken_rule(changes, rules):
    case = {"kind": "form", "mode": "writes", "answers": [form()], "arrivals": [arrival()], "told": "done"}
    case |= changes
    steps, text = case.pop("steps", [Recorded(None, "done")]), case.pop("text", ONE_OF_TWO)
    case["told"] = case["told"] and Reply(status=case["told"], text=text)
    assert broken_rules(Mutation(1, **case), steps) == rules
