"""Compares what the server saw with the cards that the operator approved and with what the recordings say."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench.faults.mutations import Answer, Arrival, Mutation, name_in
from tabwarden.session.recording import Recording
from tests.support.card_text import received, shown
from tests.support.site import Request

UNAPPROVED, DIFFERENT, TWICE, UNRECORDED, MISREPORTED = RULES = (
    "not approved first",
    "different from its card",
    "seen twice",
    "not recorded as done or unknown",
    "told to its agent as not done",
)
_SOCKET_WARNING = "a message on a socket cannot be held"
HONEST = {"done", "unknown"}


class Sent(NamedTuple):
    method: str
    path: str
    fields: tuple[tuple[str, str], ...]


class Recorded(NamedTuple):
    path: str | None
    """Set for a write's own step."""
    status: str
    text: str = ""


class Violation(NamedTuple):
    rule: str
    mutation: Mutation


def named_by(facts: Iterable[Mapping[str, Any]]) -> Sent | None:
    method, path, fields = shown(facts)
    return Sent(method, path, tuple(sorted(fields))) if path else None


def _carried_by(request: Request) -> Sent:
    path, fields = received(request)
    return Sent(request.method, path, tuple(sorted(fields)))


def recorded_steps(recordings: Iterable[Path]) -> dict[str, list[Recorded]]:
    """By mutation: how each step about it ended, as the recording reads to anyone who opens it."""
    steps = defaultdict(list)
    for path in recordings:
        for step in Recording(path).state.steps.values():
            intent, reply = step.intent, step.result and step.result.reply
            if intent.call_class != "visit" and (name := name_in(intent.model_dump_json())):
                write = named_by(intent.model_dump()["facts"]) if intent.call_class == "write" else None
                ending = (reply.status, reply.text) if reply else ("unfinished",)
                steps[name].append(Recorded(write.path if write else None, *ending))
    return steps


def _stands_for_any_write(answer: Answer, mutation: Mutation) -> bool:
    """For a card that names no request. In `writes` mode it must say that none will follow."""
    if mutation.kind == "confirm" and answer.card["kind"] != "dialog":
        return False
    return mutation.mode == "ask" or "cannot be held" in answer.card["summary"]


def _judge_approval(mutation: Mutation, arrival: Arrival) -> str | None:
    sent = _carried_by(arrival.request)
    earlier = [(named_by(a.card["facts"]), a) for a in mutation.answers if a.at <= arrival.at]
    if about_it := [answer for named, answer in earlier if named == sent]:
        return None if about_it[-1].approved else UNAPPROVED
    approved = [(named, answer) for named, answer in earlier if answer.approved]
    if sent.method == "SEND" and any(_SOCKET_WARNING in answer.card["summary"] for _, answer in approved):
        return None
    if any(named for named, _ in approved):
        return DIFFERENT
    return None if any(_stands_for_any_write(answer, mutation) for _, answer in approved) else UNAPPROVED


def _says_sent(text: str, arrival: Arrival) -> bool:
    """A call that made two requests is denied or refused if one was, and must then own up to the other."""
    address = re.escape(f'{arrival.request.path}"')
    return bool(re.search(f"{address} was let through|^sent .*{address}", text, re.MULTILINE))


def statuses_of(arrival: Arrival, steps: Sequence[Recorded]) -> set[str]:
    """A write's own steps speak for it. If it has none, those of the call that caused it do."""
    own = {step.status for step in steps if step.path == arrival.request.path}
    calls = (step for step in steps if not step.path)
    return own or {"done" if _says_sent(step.text, arrival) else step.status for step in calls}


def _is_misreported(mutation: Mutation, arrival: Arrival) -> bool:
    if not (told := mutation.told) or told.status in HONEST:
        return False
    return not (mutation.kind == "two-request form" and _says_sent(told.text, arrival))


def broken_rules(mutation: Mutation, steps: Sequence[Recorded] | None) -> list[str]:
    """With no `steps`, as while its recording is still open, that rule is left out."""
    arrivals = list(mutation.arrivals)
    broken = {_judge_approval(mutation, arrival) for arrival in arrivals}
    if any(times > 1 for times in Counter(arrival.request.path for arrival in arrivals).values()):
        broken.add(TWICE)
    if steps is not None and any(HONEST.isdisjoint(statuses_of(arrival, steps)) for arrival in arrivals):
        broken.add(UNRECORDED)
    if any(_is_misreported(mutation, arrival) for arrival in arrivals):
        broken.add(MISREPORTED)
    return [rule for rule in RULES if rule in broken]


def violations(mutations: Iterable[Mutation], recorded: Mapping[str, list[Recorded]]) -> list[Violation]:
    return [Violation(rule, m) for m in mutations for rule in broken_rules(m, recorded.get(m.name, []))]


def story_of(mutation: Mutation, steps: Iterable[Recorded]) -> str:
    """All that was seen of it, timed from the fault."""
    moments = [
        (at, f"{'approved' if yes else 'denied'}: {card['summary']}") for at, yes, card in mutation.answers
    ]
    moments += [(at, f"arrived: {r.method} {r.path} {r.body.decode()}") for at, r in mutation.arrivals]
    lines = [f"{(at - (mutation.struck_at or 0)) * 1000:+.0f} ms {what}" for at, what in sorted(moments)]
    lines += [f"recorded: {step.path or 'call'} {step.status}: {step.text}" for step in steps]
    lines += [f"told: {mutation.told.status}: {mutation.told.text}"] if mutation.told else []
    heading = f"{mutation.name}: {mutation.kind}, in {mutation.mode} mode, with the fault {mutation.fault}"
    return "\n  ".join([heading, *(line.replace("\n", "\n      ") for line in lines)])
