"""Picks out of a page's changes those that an action made after its reply."""

from collections.abc import Collection, Iterator

from tabwarden.page.diff import Comparison
from tabwarden.page.diff_text import mutations_of
from tabwarden.page.inventory import ChangeLog
from tabwarden.reply import Change


def late_changes(log: ChangeLog, restricted: Collection[int]) -> Iterator[tuple[int, list[Change]]]:
    """For each such action, oldest first, its id and what a person would notice of it."""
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
        changes = mutations_of(Comparison(log, others | own, restricted).diff)
        if noticed := [change for change in changes if change.notice != "minor"]:
            yield action, noticed


def without(changes: list[Change], told: list[Change]) -> list[Change]:
    known = {(change.kind, change.ref, change.field) for change in told}
    return [change for change in changes if (change.kind, change.ref, change.field) not in known]
