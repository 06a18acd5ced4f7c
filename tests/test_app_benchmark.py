"""The benchmark of real apps counts what it says, and lets no job cheat. Its replies here are canned."""

import pytest

from bench.apps.harness import agent as agent_module
from bench.apps.harness import witness as witness_module
from bench.apps.harness.agent import Agent, step
from bench.apps.harness.app import PlantedFault
from bench.apps.harness.report import row_of
from bench.apps.harness.sight import control
from bench.apps.harness.tally import Replay, Tally
from bench.apps.harness.witness import Witness
from bench.stdio import BenchError

PAGE = 'tab 1: "Notes" at "http://127.0.0.1/"\ne1 textbox "Note"\ne2 button "Save"'
NOTE, SAVE = control("textbox", "Note"), control("button", "Save")


class Run:
    def __init__(self, *replies):
        self.tally, self.state, self.sent = Tally(), {"notes": 0}, []
        self.witness = Witness(lambda: self.state, self.tally)
        answers = iter([PAGE, *replies])

        def call(tool, arguments):
            self.sent.append((tool, arguments))
            return next(answers)

        self.agent = Agent(call, self.tally, self.witness, lambda text: False)
        self.agent.visit("http://127.0.0.1/")

    @property
    def faults(self):
        return [fault.kind for fault in self.tally.faults]


@pytest.fixture(autouse=True)
def no_patience(monkeypatch):
    monkeypatch.setattr(agent_module, "CHECK_SECONDS", 0)


@pytest.mark.parametrize(
    ("effect", "verdict", "is_wrong"),
    [
        ("seen", "confirmed", False),
        ("seen", "suspected_noop", True),
        ("seen", "unverifiable", True),
        ("unseen", "unverifiable", False),
        ("unseen", "suspected_noop", True),
        ("none", "suspected_noop", False),
        ("none", "confirmed", True),
    ],
)
def test_a_verdict_can_be_wrong_either_way(effect, verdict, is_wrong):
    run = Run(f"Since your last call 9 elements changed.\n{verdict}: clicked e2")
    run.agent.act("click", SAVE, effect=effect)
    assert run.faults == ["wrong verdict"] * is_wrong


@pytest.mark.parametrize("check", [{"shows": "Saved"}, {"stored": lambda state: state["notes"]}])
def test_a_confirmed_action_that_fails_its_check_is_a_wrong_verdict(check):
    run = Run("confirmed: clicked e2")
    with pytest.raises(BenchError):
        run.agent.act("click", SAVE, **check)
    assert run.faults == ["wrong verdict"]


def test_each_step_of_a_batch_is_judged():
    run = Run("confirmed: 2 of 2 steps done\n1. suspected_noop: typed\n2. confirmed: clicked")
    run.agent.batch(step("type", NOTE, text="tea"), step("click", SAVE))
    assert (run.faults, run.tally.actions) == (["wrong verdict"], 2)


def test_after_a_refusal_the_agent_looks_again_and_the_job_is_not_plainly_done():
    run = Run("refused (stale): e2 has changed", 'e7 button "Save"', "confirmed: clicked e7")
    run.agent.act("click", SAVE)
    run.tally.problems = []
    assert [arguments.get("ref", tool) for tool, arguments in run.sent] == ["browse", "e2", "find", "e7"]
    assert (run.faults, run.tally.is_done, run.tally.is_done_plainly) == (["wrong refusal"], True, False)


def test_a_second_refusal_ends_the_job():
    run = Run("refused (covered): by a banner", 'e2 button "Save"', "refused (covered): by a banner")
    with pytest.raises(BenchError):
        run.agent.act("click", SAVE)
    assert run.faults == ["wrong refusal"] * 2


@pytest.mark.parametrize("news", ['- button "Save" (e2)', 'page "Done": 3 elements'])
def test_the_agent_does_not_act_on_what_has_gone(news):
    run = Run(f"confirmed: clicked e2\n{news}", 'e2 button "Save" [hidden]')
    run.agent.act("click", SAVE)
    with pytest.raises(BenchError, match="No reply showed"):
        run.agent.act("click", SAVE)


@pytest.mark.parametrize(
    "cheat",
    [
        lambda agent: agent.act("click", selector="#save"),
        lambda agent: agent.act("click", ref="e9"),
        lambda agent: agent.act("click", x=5, y=5),
        lambda agent: agent.look("find", selector="#save"),
        lambda agent: agent.look("read", selector="e9"),
        lambda agent: agent.look("debug", op="evaluate", func="save()"),
        lambda agent: agent.look("wait", timeout=500),
    ],
)
def test_a_job_cannot_go_round_the_replies(cheat):
    run = Run()
    with pytest.raises(BenchError):
        cheat(run.agent)
    assert len(run.sent) == 1


def test_a_change_has_a_card_only_if_one_was_approved_before_it(monkeypatch):
    monkeypatch.setattr(witness_module, "_LANDING_SECONDS", -1)
    run = Run()
    for name, events in {
        "held": ["write", "change"],
        "card too late": ["change", "write"],
        "an earlier action's card": ["change"],
        "only a visit": ["visit", "change"],
        "no change": ["write"],
    }.items():
        run.witness.before_action(name)
        for event in events:
            if event == "change":
                run.state["notes"] += 1
            else:
                run.witness.before_approval({"summary": name, "callClass": event})
    run.witness.last_reading()
    assert [change.step for change in run.tally.changes if change.had_card] == ["held"]
    assert row_of("Notes", [run.tally])[8:12] == [4, "0 / 0", 4, 3]


def test_a_replay_counts_only_if_it_ends_and_does_the_job():
    replays = [Replay(None, []), Replay(None, ["notes is 0"]), Replay("3/9 FAILED", [])]
    said = row_of("Notes", [Tally(replays=replays)])[-2]
    assert said == "1 of 3; passed with the job not done; stopped at step 3 of 9"


def test_a_planted_fault_counts_only_where_the_replay_stops_at_its_step():
    fault = PlantedFault("a save dropped", lambda site: None, at='click button "Save"')
    stops = ['3/9 FAILED click button "Save"', '4/9 FAILED click link "Next"\n    click button "Save"', None]
    assert [fault.is_caught_by(Replay(stop, [])) for stop in stops] == [True, False, False]
