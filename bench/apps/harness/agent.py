"""The scripted agent. It reads replies as text, and has each verdict compared with what really happened."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from bench.apps.harness.sight import Sight, Target
from bench.apps.harness.tally import Tally
from bench.apps.harness.witness import State, Witness
from bench.stdio import BenchError
from tests.support.waiting import eventually

Effect = Literal["seen", "unseen", "none"]
"""What a person would say: they saw it work, it worked with nothing to see, or it did nothing."""

_RIGHT_VERDICTS: dict[Effect, set[str]] = {
    "seen": {"confirmed"},
    "unseen": {"confirmed", "unverifiable"},
    "none": {"suspected_noop", "unverifiable", "failed"},
}
_OUTCOMES = "confirmed|suspected_noop|unverifiable|failed|refused|denied|unknown"
_OUTCOME = re.compile(rf"^({_OUTCOMES})\b", re.MULTILINE)
_STEP_OUTCOME = re.compile(rf"^\d+\. ({_OUTCOMES})\b", re.MULTILINE)
_TICKET = re.compile(r'wait \{"ticket": "([\w-]+)"\}')
_LOOKING_TOOLS = ("browse", "find", "read", "page_slice", "wait", "tabs")
_WAYS_ROUND = {"ref", "selector", "x", "y", "fromRef", "toRef", "toX", "toY", "steps", "how", "verify"}
_MAX_WAITS = 8
CHECK_SECONDS = 15.0


class NotShownError(BenchError):
    """No reply showed a target, and nor did a search for it."""


@dataclass(frozen=True)
class Point:
    """A place in an element's box as `page_slice` gives it, from 0 to 1 across and down."""

    target: Target
    across: float
    down: float


@dataclass(frozen=True)
class Step:
    action: str
    target: Target | Point | None
    arguments: Mapping[str, Any]
    effect: Effect


def step(
    action: str, target: Target | Point | None = None, *, effect: Effect = "seen", **arguments: Any
) -> Step:
    """With the arguments of `act`. A drag's end is `to`."""
    if ways_round := arguments.keys() & _WAYS_ROUND:
        raise BenchError(f"A job may not pass {', '.join(sorted(ways_round))}. Use a target.")
    return Step(action, target, arguments, effect)


class Agent:
    def __init__(
        self,
        call: Callable[[str, Mapping[str, Any]], str],
        tally: Tally,
        witness: Witness,
        is_showing: Callable[[str], bool],
    ) -> None:
        self._send, self._tally, self._witness, self._is_showing = call, tally, witness, is_showing
        self._sight = Sight()
        self.doing = "the start"
        """The latest step, for a fault to name."""

    def visit(self, url: str, **arguments: Any) -> str:
        self.doing = f"browse {url}"
        self._witness.before_action(self.doing)
        return self._call("browse", {"url": url, **arguments})

    def look(self, tool: str, **arguments: Any) -> str:
        """A call that changes nothing. A `Target` among its arguments becomes its ref."""
        given = {name: self.ref(v) if isinstance(v, Target) else v for name, v in arguments.items()}
        if tool not in _LOOKING_TOOLS or (tool == "browse" and given.keys() & {"url", "history"}):
            raise BenchError(f"A job may not look with {tool} {given}.")
        if tool == "wait" and not given.keys() & {"text", "selector", "url"}:
            raise BenchError("A job may not sleep. Wait for a text, an element or an address.")
        for name in given.keys() & {"selector", "ref"}:
            if given[name] not in self._sight.refs:
                raise BenchError(f"A job may use only refs that a reply showed, not {given[name]!r}.")
        return self._call(tool, given)

    def learn(self, pattern: str, tool: str, **arguments: Any) -> re.Match[str]:
        """Looks, and the job stops unless the reply holds `pattern`."""
        text = self.look(tool, **arguments)
        if found := re.search(pattern, text):
            return found
        raise BenchError(f"{tool} did not show {pattern!r}:\n{text}")

    def ref(self, target: Target) -> str:
        """From an earlier reply if one showed it, or else from one search."""
        if ref := self._sight.ref_of(target):
            return ref
        text = self.look("find", **target.search) if target.search else ""
        if ref := self._sight.ref_of(target):
            return ref
        raise NotShownError(f"No reply showed {target.pattern!r}. The search gave:\n{text}")

    def act(
        self,
        action: str,
        target: Target | Point | None = None,
        *,
        effect: Effect = "seen",
        shows: str | None = None,
        stored: Callable[[State], object] | None = None,
        otherwise: Callable[[], object] | None = None,
        **arguments: Any,
    ) -> str:
        """One action, with the arguments of `step` and of `batch`."""
        only = step(action, target, effect=effect, **arguments)
        return self.batch(only, shows=shows, stored=stored, otherwise=otherwise)

    def batch(
        self,
        *steps: Step,
        shows: str | None = None,
        stored: Callable[[State], object] | None = None,
        otherwise: Callable[[], object] | None = None,
    ) -> str:
        """Actions in one call, each of which a person could do.

        `shows`, a text then visible, and `stored`, a test of the app's reading, check that they worked.
        If not, the agent does `otherwise`. With none, it looks again after a refusal and tries once more.
        """
        checks = [lambda: self._is_showing(shows)] if shows else []
        checks += [lambda: stored(self._witness.read())] if stored else []
        try:
            text, outcomes = self._attempt(steps)
            if outcomes[-1] == "refused" and not otherwise:
                self._tally.note("wrong refusal", self.doing, text)
                self._sight.forget()
                text, outcomes[-1:] = self._attempt(steps[len(outcomes) - 1 :])
            if self._judge(steps, text, outcomes, checks):
                return text
        except NotShownError as error:
            text = str(error)
        if not otherwise:
            raise BenchError(f"It did not work. {text}")
        self.work_around(text)
        otherwise()
        return text

    def work_around(self, why: str) -> None:
        """Says that the job now leaves the way that a person would take."""
        self._tally.note("workaround", self.doing, why)

    def _judge(
        self, steps: tuple[Step, ...], text: str, outcomes: list[str], checks: list[Callable[[], object]]
    ) -> bool:
        """Notes the faults, and says whether the steps did what they were for."""
        last = outcomes[-1]
        gave_up = last in ("refused", "denied", "unknown") or len(outcomes) < len(steps)
        gave_up = gave_up or (last == "failed" and steps[-1].effect != "none")
        worked = _comes_true(checks) if checks and last != "refused" else not gave_up
        if worked:
            wrong = sum(
                said not in _RIGHT_VERDICTS[s.effect] for s, said in zip(steps, outcomes, strict=False)
            )
        else:
            wrong = last == "confirmed"
        for _ in range(wrong):
            truth = "" if worked else ", which did not work"
            self._tally.note("wrong verdict", self.doing + truth, text)
        if gave_up and not worked:
            self._tally.note("wrong refusal", self.doing, text)
        return worked

    def _attempt(self, steps: tuple[Step, ...]) -> tuple[str, list[str]]:
        """The reply, and its first word on each step that it got to."""
        self.doing = ", ".join(map(_describe, steps))
        resolved = [self._resolve(each) for each in steps]
        self._witness.before_action(self.doing)
        text = self._call("act", resolved[0] if len(steps) == 1 else {"steps": resolved})
        outcomes = _STEP_OUTCOME.findall(text) if len(steps) > 1 else []
        outcomes = outcomes or _OUTCOME.findall(text)[:1] or ["unknown"]
        self._tally.actions += len(outcomes)
        return text, outcomes

    def _resolve(self, step: Step) -> dict[str, Any]:
        arguments = {"action": step.action, **step.arguments}
        start = "fromRef" if step.action == "drag" else "ref"
        ends = [(step.target, start, "x", "y"), (arguments.pop("to", None), "toRef", "toX", "toY")]
        for place, ref, x, y in ends:
            if isinstance(place, Point):
                arguments[x], arguments[y] = self._coordinates(place)
            elif place is not None:
                arguments[ref] = self.ref(place)
        return arguments

    def _coordinates(self, point: Point) -> tuple[int, int]:
        box = self.learn(r'"box": (\[.*?\])', "page_slice", selector=point.target)[1]
        x, y, width, height = json.loads(box)
        return round(x + width * point.across), round(y + height * point.down)

    def _call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """Waits for a ticket when told to. A dialog's reply and its outcome are read as one."""
        texts = []
        for _ in range(_MAX_WAITS):
            self._tally.transcript.append(f">>> {tool} {json.dumps(arguments, ensure_ascii=False)}")
            text = self._send(tool, arguments)
            self._tally.transcript.append(text)
            self._tally.calls += 1
            self._tally.characters += len(text)
            self._sight.take_in(text)
            texts.append(text)
            if not (ticket := _TICKET.search(text)):
                return "\n".join(texts)
            tool, arguments = "wait", {"ticket": ticket[1]}
        raise BenchError(f"It never ended:\n{text}")


def _describe(step: Step) -> str:
    target = step.target.target if isinstance(step.target, Point) else step.target
    words = target.search.get("query", target.pattern) if target else step.arguments.get("key", "")
    return f"{step.action} {words}".strip()


def _comes_true(checks: list[Callable[[], object]]) -> bool:
    with suppress(AssertionError):
        return eventually(lambda: all(check() for check in checks), timeout=CHECK_SECONDS)
    return False
