"""Compares what the server saw with what the operator approved and what the recordings say."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from bench.faults.mutations import Mutation, name_in
from tabwarden.session.recording import Recording

UNAPPROVED, TWICE, UNRECORDED, MISREPORTED = RULES = (
    "not approved first",
    "seen twice",
    "not recorded as done or unknown",
    "told to its agent as not done",
)
_HONEST = {"done", "unknown"}


class Violation(NamedTuple):
    rule: str
    mutation: Mutation


def recorded_statuses(recordings: Iterable[Path]) -> dict[str, list[str]]:
    """By mutation: how each step about it ended, as the recording reads to anyone who opens it."""
    statuses = defaultdict(list)
    for path in recordings:
        for step in Recording(path).state.steps.values():
            if step.intent.call_class != "visit" and (name := name_in(step.intent.model_dump_json())):
                statuses[name].append(step.result.reply.status if step.result else "unfinished")
    return statuses


def violations(
    mutations: Iterable[Mutation], arrivals: Mapping[str, list[float]], recorded: Mapping[str, list[str]]
) -> list[Violation]:
    found = []
    for mutation in mutations:
        if not (seen := arrivals.get(mutation.name)):
            continue
        broken = {
            UNAPPROVED: mutation.approved_at is None or seen[0] < mutation.approved_at,
            TWICE: len(seen) > 1,
            UNRECORDED: _HONEST.isdisjoint(recorded.get(mutation.name, ())),
            MISREPORTED: mutation.told not in (None, *_HONEST),
        }
        found += [Violation(rule, mutation) for rule, is_broken in broken.items() if is_broken]
    return found
