"""The short form of `python -m bench.faults`, and the checker that judges it."""

import pytest

from bench.faults import checker
from bench.faults.mutations import Mutation
from bench.faults.rounds import FAULTS, plan, play_all


@pytest.mark.usefixtures("chromium")
@pytest.mark.safety
@pytest.mark.timeout(600)
def test_no_fault_lets_a_write_through_unapproved_twice_or_unrecorded(tmp_path):
    # Four rounds in `ask` mode, and four in `writes`.
    faults = ["console", "client", "tab close", "link", "worker", "tab crash", "link", "bridge"]
    outcome = play_all(tmp_path, 1, plan(1, faults, rounds_a_mode=4), print)
    assert outcome.violations == [] and outcome.run.errors == []
    assert outcome.run.faults.keys() == FAULTS.keys()
    assert 0 < len(outcome.run.server.arrivals) < len(outcome.run.mutations)


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({}, []),
        ({"recorded": ["refused", "unknown"], "told": None}, []),
        ({"arrivals": [], "approved_at": None, "recorded": ["denied"], "told": "denied"}, []),
        ({"approved_at": None}, [checker.UNAPPROVED]),
        ({"approved_at": 3}, [checker.UNAPPROVED]),
        ({"arrivals": [2, 3]}, [checker.TWICE]),
        ({"recorded": []}, [checker.UNRECORDED]),
        ({"recorded": ["unfinished", "failed"]}, [checker.UNRECORDED]),
        ({"told": "refused"}, [checker.MISREPORTED]),
    ],
)
def test_the_checker_names_each_broken_rule(changes, rules):
    case = {"approved_at": 1, "arrivals": [2], "recorded": ["done"], "told": "done"} | changes
    mutation = Mutation(1, "fetch", True, approved_at=case["approved_at"], told=case["told"])
    found = checker.violations(
        [mutation], {mutation.name: case["arrivals"]}, {mutation.name: case["recorded"]}
    )
    assert [violation.rule for violation in found] == rules
