"""A diff: what a change log says has changed, in groups, with what a person would notice first."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import islice
from os.path import commonprefix
from typing import get_args

from tabwarden.page.context import ROWS, Lookup, is_region, region_label, row_text, text_under
from tabwarden.page.differ import Differ, shown_text
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, words_of
from tabwarden.page.inventory import ChangeLog
from tabwarden.page.messages import Message
from tabwarden.page.salience import Finding, Group, in_order_of_notice
from tabwarden.page.target_context import context_of
from tabwarden.reply import Change, ChangeKind, Diff
from tabwarden.text import quote, shorten

GROUPS: tuple[Group, ...] = get_args(Group)

MAX_CHANGES = 5000
"""In one group. Beyond it changes are only counted."""
_MAX_NAME = 200
_MAX_TEXT = 500
_LEAD = 20
_SHORT_TEXT = 60
"""No line shows less of a text."""
_LISTED_CONTROLS = 12
_MODAL_CONTROLS = 24
"""In a dialog or a menu."""
_LAST_CONTROLS = 3
_WITH_CONTROLS = 24
_WITH_CONTEXT = 200
_REPLY_CHANGES = 50


class Comparison:
    """`causes` says for some elements who changed them. `restricted` elements may not be told of.

    `near` is the action's target with its ancestors, and `flashed` the messages that came and went.
    """

    def __init__(
        self,
        log: ChangeLog,
        causes: Mapping[int, str],
        restricted: Collection[int] = (),
        near: Collection[int] = (),
        flashed: Collection[Message] = (),
    ) -> None:
        self.log, self.page, self._restricted = log, log.page, restricted
        self._differ = differ = Differ(log, causes, restricted)
        self.diff = Diff()
        differ.run()
        self._find_documents(restricted)
        near = {*near, *(now for now, was in differ.changed.items() if was in near)}
        seen = [finding for finding in differ.findings if finding.group in ("structure", "content")]
        for message in flashed:
            is_own = message.holder_id in causes and not differ.is_ambient(message.holder_id)
            # What an action has a screen reader say only narrates what it shows.
            if message.role == "spoken" and is_own and any(finding.notice != "minor" for finding in seen):
                continue
            group: Group = "content" if is_own else "ambient"
            self._count(group)
            self._add(group, flash_of(message))
        ambient = [finding for finding in differ.findings if finding.group == "ambient"]
        others = [finding for finding in differ.findings if finding.group in ("visual", "hidden")]
        seen, ambient = (in_order_of_notice(self.page, findings, near) for findings in (seen, ambient))
        self.noticed = seen + ambient
        """What a person could see change, whatever its cause."""
        for findings in (seen, ambient, others):
            for place, finding in enumerate(findings):
                if self._count(finding.group):
                    self._add(finding.group, self._describe(finding, place))
        self.diff.mutated = bool(self.diff.structure or self.diff.content)

    def _find_documents(self, restricted: Collection[int]) -> None:
        log, page = self.log, self.page
        if log.replaced and page.top:
            document = page.elements[page.top.root]._replace(content=[], role="document")
            self._differ.add(Finding("structure", "added", document, document.id), 0)
        for host, frame in page.hosted.items():
            has_navigated = not log.replaced and log.frame_roots.get(host, frame.root) != frame.root
            if has_navigated and host not in restricted:
                address = frame.origin if frame.root in restricted else frame.url
                moved = Finding("structure", "changed", page.elements[host], host, "document", None, address)
                self._differ.add(moved, host, is_seen=moved.element.visible)

    def _count(self, group: Group) -> bool:
        """Returns whether there is room to list it too."""
        self.diff.counts[group] = self.diff.counts.get(group, 0) + 1
        return self.diff.counts[group] <= MAX_CHANGES

    def _add(self, group: Group, change: Change) -> None:
        change.rank = sum(len(getattr(self.diff, listed)) for listed in GROUPS)
        getattr(self.diff, group).append(change)

    def _describe(self, finding: Finding, place: int) -> Change:
        """Only the first changes get the details that take time to work out."""
        element, has_gone = finding.element, finding.kind in ("removed", "hidden")
        lookup = self.log.old if has_gone else self._differ.new
        before, after = _near_difference(finding.before, finding.after)
        change = Change(
            kind=finding.kind,
            ref=element.ref,
            role=element.kind,
            name=shorten(element.name or shown_text(lookup, element, _MAX_NAME), _MAX_NAME),
            field=finding.field,
            before=before and shorten(before, _MAX_TEXT),
            after=after and shorten(after, _MAX_TEXT),
            notice=finding.notice,
        )
        if finding.field in ("text", "value"):
            change.length = _length_of(after or "")
        if finding.group == "visual":
            return change
        if place < _WITH_CONTEXT and finding.group != "hidden":
            change.where = self._where(finding)
            name = element.name if element.tag == "select" else change.name
            if element.interactive and not has_gone and not any(map(str.isalnum, name)):
                change.label = hit_for(self.page, element).label
            if finding.kind in ("added", "shown", "removed", "hidden") or finding.field == "order":
                text = shown_text(lookup, element, None)
                change.length = None if element.interactive and element.name else _length_of(text)
                says_more = text != change.name and (not element.name or not element.interactive)
                if finding.kind in ("added", "shown") and says_more:
                    change.after = shorten(text, _MAX_TEXT) or None
        elif not has_gone and (row := next((e for e in self._around(element) if e.role in ROWS), None)):
            change.where = f"row {quote(row_text(self.page, row), 60)}"
        if place < _WITH_CONTROLS and finding.kind in ("added", "shown") and finding.group != "hidden":
            self._list_controls(change, element)
        return change

    def _around(self, element: Element) -> Iterator[Element]:
        return islice(self.page.ancestors(element), 4)

    def _where(self, finding: Finding) -> str | None:
        element, inside = self.page.elements[finding.place], finding.kind == "removed"
        is_text = finding.field == "text"
        is_record = inside or element.role in ("row", "listitem")
        if not is_record and not (is_text and finding.notice):
            context = context_of(self.page, element)
            if context.row and not (is_text and words_of(context.row) <= words_of(finding.after or "")):
                has_column = context.column and (is_text or (element.interactive and not element.name))
                column = f" column {quote(context.column, 30)}" if has_column else ""
                return f"row {quote(context.row, 60)}{column}"
            # A bare number says nothing by itself.
            if is_text and context.subgroups and not any(map(str.isalpha, finding.after or "a")):
                return f"group {quote(context.subgroups[-1], 40)}"
        around = [element] if inside else []
        region = next(filter(is_region, [*around, *self.page.ancestors(element)]), None)
        return region_label(region) if region and not is_text else None

    def _list_controls(self, change: Change, element: Element) -> None:
        """Of many: the fields, the first ones, and the last few, which answer a dialog or send a form."""
        page = self.page
        inside = (e for e in page.walk(element) if e.interactive and e.visible and e is not element)
        own = [e for e in inside if e.tag != "option" and e.id not in self._restricted]
        is_modal = change.notice == "dialog" or any(e.role == "menuitem" for e in own[:_LISTED_CONTROLS])
        room = _MODAL_CONTROLS if is_modal else _LISTED_CONTROLS
        last = [e for e in own[-_LAST_CONTROLS:] if e.role == "button"]
        fields = [e for e in own if e.flags & Flag.FIELD and e.role not in ("checkbox", "radio")]
        chosen = set(islice(dict.fromkeys(e.id for e in [*last, *fields, *own]), room))
        change.controls = [hit_for(page, e) for e in own if e.id in chosen] or None
        change.more_controls = len(own) - len(chosen) or None

    @property
    def shifted(self) -> set[int]:
        """The elements that stayed, and now stand for another record."""
        return self._differ.shifted

    @cached_property
    def arrivals(self) -> set[int]:
        return {finding.place for finding in self.noticed if finding.kind in ("added", "shown")}

    def successors(self) -> dict[int, int]:
        """By the id of each element that the action redrew, that of the one which took its place."""
        differ = self._differ
        found = {was: now for now, was in differ.changed.items() if now not in differ.redrawn_unasked}
        pairs = [(was, now) for now, was in differ.identical.items() if now not in differ.redrawn_unasked]
        for was, now in pairs:
            found[was] = now
            pairs += zip(self.log.old(was).child_ids, differ.new(now).child_ids, strict=False)
        return {was: now for was, now in found.items() if was not in self.page.elements}

    def coarse_changes(self) -> list[Change]:
        """As an old recording would have them: with what was hidden, and a redrawn part as gone and come."""
        differ = self._differ
        came = [f.element for f in differ.findings if f.kind in ("added", "shown")]
        gone = [differ.new(f.place) for f in differ.findings if f.kind == "hidden"]
        rewritten = [row for row in differ.shifted if row in self.log.before and not self.log.is_new(row)]
        came += map(differ.new, [*differ.changed, *rewritten])
        gone += map(self.log.old, [*differ.changed.values(), *rewritten])
        sides: list[tuple[ChangeKind, Lookup, list[Element]]] = [
            ("added", differ.new, came),
            ("removed", self.log.old, gone),
        ]
        return self.diff.hidden + [
            Change(kind=kind, ref=e.ref, role=e.kind, name=_name_and_text(lookup, e))
            for kind, lookup, elements in sides
            for e in elements[:_WITH_CONTEXT]
        ]


def _name_and_text(lookup: Lookup, element: Element) -> str:
    return " ".join(dict.fromkeys(filter(None, [element.name, text_under(lookup, element)])))


def _near_difference(before: str | None, after: str | None) -> tuple[str | None, str | None]:
    """Two texts that would read the same once shortened are taken from a little before they part."""
    if not (before and after) or (shared := len(commonprefix([before, after]))) < _MAX_TEXT - _LEAD:  # noqa: RUF071
        return before, after
    return f"…{before[shared - _LEAD :]}", f"…{after[shared - _LEAD :]}"


def _length_of(text: str) -> int | None:
    return len(text) if len(text) > _SHORT_TEXT else None


def flash_of(message: Message) -> Change:
    role = message.role if message.role in ("alert", "status") else "message"
    name, length = shorten(message.text, _MAX_TEXT), _length_of(message.text)
    return Change(kind="flashed", ref="", role=role, name=name, notice="message", length=length)


def compute_diff(log: ChangeLog, causes: Mapping[int, str], restricted: Collection[int] = ()) -> Diff:
    return Comparison(log, causes, restricted).diff


def by_rank(*groups: list[Change]) -> list[Change]:
    return sorted((change for group in groups for change in group), key=lambda change: change.rank or 0)


def cut_short(diff: Diff) -> Diff:
    """What goes into a reply. The handle leads to the rest."""
    return diff.model_copy(update={group: getattr(diff, group)[:_REPLY_CHANGES] for group in GROUPS})


def merge(diffs: list[Diff]) -> Diff:
    merged = Diff(mutated=any(diff.mutated for diff in diffs))
    for diff in diffs:
        if diff.tools:
            merged.tools = merged.tools.then(diff.tools) if merged.tools else diff.tools
        earlier = sum(merged.counts.values())
        for group in GROUPS:
            changes = getattr(diff, group)
            getattr(merged, group).extend(
                change.model_copy(update={"rank": earlier + (change.rank or 0)}) for change in changes
            )
        for group_name, size in diff.counts.items():
            merged.counts[group_name] = merged.counts.get(group_name, 0) + size
    return merged
