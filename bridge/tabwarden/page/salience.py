"""Puts changes in the order in which a person would notice them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import dropwhile, islice
from typing import Literal

from tabwarden.page.context import text_of, text_under
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import ChangeLog, Inventory
from tabwarden.reply import ChangeKind, Notice

Group = Literal["structure", "content", "visual", "viewport", "ambient", "hidden"]

_MESSAGE_WORDS = re.compile(r"(?<![a-z])(?:toast|snackbar|flash|alert|notification|error)(?![a-z])", re.I)
_DIALOG_WORDS = re.compile(r"(?<![a-z])(?:modal|dialog)(?![a-z])", re.I)
_ASIDES = frozenset({"complementary", "navigation", "contentinfo", "log"})
_VALUES = frozenset({"text", "value", "state", "active option"})
_ICON_PARTS = frozenset({"g", "path", "use"})
_REACH = 6
_QUIET = 5
"""More changes than this in one part of the page, and no single one of them stands out."""
_FIRST_OF_MANY = 8


@dataclass(slots=True)
class Finding:
    """A change, before it is put into words."""

    group: Group
    kind: ChangeKind
    element: Element
    place: int
    """Where in the page it is: the element itself or, if that has gone, its parent."""
    field: str | None = None
    before: str | None = None
    after: str | None = None
    notice: Notice | None = None
    is_spoken: bool = False
    """Only a screen reader says it."""


def is_live(element: Element) -> bool:
    """Whether a screen reader would announce a change in it."""
    politeness = element.attrs.get("aria-live")
    return politeness != "off" and (bool(politeness) or element.role in ("alert", "status"))


def looks_like_message(element: Element) -> bool:
    return _is_marked(element, _MESSAGE_WORDS)


def looks_like_dialog(element: Element) -> bool:
    return _is_marked(element, _DIALOG_WORDS)


def _is_marked(element: Element, words: re.Pattern[str]) -> bool:
    marks = f"{element.attrs.get('class', '')} {element.attrs.get('id', '')}"
    return not element.interactive and bool(words.search(marks))


def play_down(log: ChangeLog, findings: list[Finding]) -> None:
    """Marks as minor what only repeats or adorns another change."""
    page, spoken = log.page, []
    for finding in findings:
        if finding.notice == "minor" or finding.group not in ("structure", "content", "ambient"):
            continue
        element, place = finding.element, page.elements[finding.place]
        around = [place, *islice(page.ancestors(place), _REACH)]
        outside = around if finding.kind == "removed" else around[1:]
        parts = page.children(place) if finding.kind == "added" and len(place.content) <= _QUIET else []
        is_spoken = any(e.flags & Flag.SPOKEN for e in [element, *around])
        is_spoken |= bool(parts) and all(part.flags & Flag.SPOKEN for part in parts)
        if is_spoken and (finding.kind in ("added", "shown") or (finding.field == "text" and finding.after)):
            finding.is_spoken = True
            spoken.append(finding)
        is_typed = any(
            e.flags & Flag.EDITABLE and not log.is_new(e.id) and log.old(e.id).value != e.value
            for e in outside
        )
        is_icon = element.tag in _ICON_PARTS and not element.interactive and _is_icon(outside)
        is_icon = is_icon and not text_under(log.old, element)
        is_caption = finding.field in ("@title", "@aria-label") and text_of(page, element)
        if is_spoken or is_typed or is_icon or is_caption:
            finding.notice = "minor"
    # A screen reader's last words may be all that a page has to say.
    for finding in sorted(spoken, key=lambda finding: finding.element.id)[-1:]:
        finding.notice = "message" if finding.element.role == "alert" else None


def _is_icon(outside: list[Element]) -> bool:
    """Of a shape's ancestors. A diagram may be as bare, so one of more parts must be a button's."""
    if outside and outside[0].tag == "svg" and len(outside[0].child_ids) <= 2:
        return True
    return any(up.role in ("button", "link") for up in dropwhile(lambda up: up.tag != "svg", outside))


class _Tier(IntEnum):
    DIALOG = 0
    MESSAGE = 1
    VALUE = 2
    LONE = 3
    BUSY = 4
    ASIDE = 5
    REST_OF_MANY = 6
    BUSY_ASIDE = 7
    MINOR = 8


_TIERS = {"dialog": _Tier.DIALOG, "message": _Tier.MESSAGE, "minor": _Tier.MINOR}


def _place_among(places: dict[int | str, int], branch: int | Finding) -> int:
    """What has gone from a list comes before what is in it, and its new order after."""
    if isinstance(branch, int):
        return places.get(branch, 0)
    return len(places) if branch.field == "order" else -1


class _Tree:
    """The part of the page's tree that leads to changes."""

    def __init__(self, page: Inventory, findings: list[Finding]) -> None:
        self.branches: defaultdict[int, list[int | Finding]] = defaultdict(list)
        for finding in findings:
            branch: int | Finding = finding
            holder = finding.place
            while True:
                is_known = holder in self.branches
                self.branches[holder].append(branch)
                if is_known or not holder:
                    break
                branch, holder = holder, page.parents.get(holder, 0)
        nodes = [0]
        for node in nodes:
            nodes += [inner for inner in self.branches[node] if isinstance(inner, int)]
        self.sizes: Counter[int] = Counter()
        self.with_values: set[int] = set()
        for node in reversed(nodes):
            self.sizes[node] = sum(map(self.size, self.branches[node]))
            if any(map(self.has_value, self.branches[node])):
                self.with_values.add(node)
            if (element := page.elements.get(node)) and len(self.branches[node]) > 1:
                places = {part: place for place, part in enumerate(element.content)}
                self.branches[node].sort(key=partial(_place_among, places))

    def size(self, branch: int | Finding) -> int:
        return self.sizes[branch] if isinstance(branch, int) else 1

    def has_value(self, branch: int | Finding) -> bool:
        return branch in self.with_values if isinstance(branch, int) else branch.field in _VALUES


def in_order_of_notice(page: Inventory, findings: list[Finding], near: Collection[int]) -> list[Finding]:
    """`near` is the action's target, with its ancestors. The tail of a busy sidebar is marked as minor."""
    tree = _Tree(page, [finding for finding in findings if finding.notice is None])
    ranked = [(_TIERS[finding.notice], finding) for finding in findings if finding.notice]

    def is_aside(branch: int | Finding) -> bool:
        element = page.elements.get(branch) if isinstance(branch, int) and branch not in near else None
        return bool(element and element.role in _ASIDES)

    def is_near(branch: int | Finding) -> bool:
        return isinstance(branch, int) and branch in near

    stack: list[tuple[int | Finding, _Tier]] = [(0, _Tier.LONE)]
    while stack:
        branch, tier = stack.pop()
        if isinstance(branch, Finding):
            ranked.append((_Tier.VALUE if tier is _Tier.LONE and tree.has_value(branch) else tier, branch))
            continue
        inner = sorted(
            tree.branches[branch],
            key=lambda b: (not is_near(b), is_aside(b), tree.size(b) > _QUIET, not tree.has_value(b)),
        )
        for place, part in reversed(list(enumerate(inner))):
            own, size = tier, tree.size(part)
            if max(size, len(inner)) > _QUIET and not is_near(part):
                own = max(own, _Tier.BUSY)
            if is_aside(part) and size < tree.size(0):
                own = max(own, _Tier.BUSY_ASIDE if size > _QUIET else _Tier.ASIDE)
            if place >= _FIRST_OF_MANY:
                own = _Tier.MINOR if own >= _Tier.BUSY_ASIDE else _Tier.REST_OF_MANY
            stack.append((part, own))
    for tier, finding in ranked:
        finding.notice = "minor" if tier is _Tier.MINOR else finding.notice
    return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]
