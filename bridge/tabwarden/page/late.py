"""Picks out of a page's changes those that an action made after its reply."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tabwarden.page.diff import Comparison
from tabwarden.page.diff_text import mutations_of
from tabwarden.page.inventory import ChangeLog
from tabwarden.reply import Change


class LateEffect(NamedTuple):
    action: int
    changes: list[Change]
    """What a person would notice of it."""
    spoken: list[Change]
    """Those of them that only a screen reader says."""


def late_changes(log: ChangeLog, restricted: Collection[int]) -> Iterator[LateEffect]:
    """For each such action, oldest first."""
    if not log.late or log.replaced:
        return
    # What CSS has shown or hidden goes with the ancestor that changed.
    mutated = (
        element_id
        for element_id, old in log.before.items()
        if old and (new := log.page.elements.get(element_id))
        if old.visible == new.visible or old.attrs != new.attrs
    )
    others = dict.fromkeys(mutated, "ambient")
    for action in sorted(set(log.late.values())):
        own = {element_id: "caused" for element_id, cause in log.late.items() if cause == action}
        comparison = Comparison(log, others | own, restricted)
        spoken = {finding.element.ref for finding in comparison.noticed if finding.is_spoken}
        if noticed := [change for change in mutations_of(comparison.diff) if change.notice != "minor"]:
            yield LateEffect(action, noticed, [change for change in noticed if change.ref in spoken])


def without(changes: list[Change], told: list[Change]) -> list[Change]:
    known = {(change.kind, change.ref, change.field) for change in told}
    return [change for change in changes if (change.kind, change.ref, change.field) not in known]
