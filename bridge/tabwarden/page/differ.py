"""Finds what differs between a page and its change log, and whether a person could have seen it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from tabwarden.page.context import MAX_CONTEXT, Lookup, text_runs, text_under
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.inventory import ChangeLog
from tabwarden.page.messages import is_tick
from tabwarden.page.redraws import RECORDS, Version, pair_up
from tabwarden.page.roles import DIALOGS
from tabwarden.page.salience import Finding, Group, is_live, looks_like_dialog, looks_like_message, play_down
from tabwarden.page.states import is_told_as_state, state_changes
from tabwarden.reply import ChangeKind, Notice
from tabwarden.text import squeeze

_MAX_DEPTH = 60
_SHORT_LINE = 120
_LONGEST_MESSAGE = 600
_REACH = 5
"""How many levels up a row or a live region is looked for."""
_INNER_MESSAGES = 5

_COSMETIC_ATTRS = re.compile(
    r"class|style|tabindex|draggable|data-.*(focus|hover|ripple).*|data-headlessui-state"
)
_STATE_ATTRS = re.compile(
    r"aria-(checked|selected|expanded|pressed|disabled|invalid|valuenow)|disabled|checked|selected|hidden|open"
)
_TELLING_ATTRS = re.compile(r"aria-(label|current|busy)|src|href|alt|title|placeholder|type|value")
_DECORATION = re.compile("ripple|focus-ring", re.IGNORECASE)
_BARE_BOXES = frozenset({"div", "span", "p", "br", "section", "ul", "slot", "i"})


def shows(element: Element) -> bool:
    return element.flags & (Flag.VISIBLE | Flag.TRANSPARENT) == Flag.VISIBLE


def _is_drawn(element: Element) -> bool:
    """A styled field is transparent itself, and its label shows what it holds."""
    return shows(element) or (element.visible and bool(element.flags & Flag.FIELD))


def shown_text(lookup: Lookup, element: Element, limit: int | None = MAX_CONTEXT) -> str:
    """What a person reads in it, or all its text if it is hidden itself."""
    taken, size = [], 0
    for run in text_runs(lookup, element, lambda child: element.visible and not shows(child)):
        taken.append(run)
        size += len(run.strip())
        if limit and size > limit:
            break
    return squeeze("".join(taken))


def _parts(lookup: Lookup, root: Element, *, opaque: bool = False) -> Iterator[Element]:
    stack = [root]
    while stack:
        element = stack.pop()
        if not (opaque and element.flags & Flag.TRANSPARENT and not element.flags & Flag.FIELD):
            yield element
            stack += [lookup(part) for part in reversed(element.content) if type(part) is int]


def _has_substance(element: Element) -> bool:
    return element.interactive or element.tag not in _BARE_BOXES or bool(element.own_text)


def _is_mere_text(element: Element) -> bool:
    return not (element.flags & (Flag.BLOCK | Flag.INTERACTIVE) or element.child_ids)


def _could_be_seen(lookup: Lookup, root: Element) -> bool:
    """A bare box around what is hidden is as good as hidden. One with nothing in it may have a colour."""
    if any(_is_drawn(part) and _has_substance(part) for part in _parts(lookup, root, opaque=True)):
        return True
    return shows(root) and not any(map(_has_substance, _parts(lookup, root)))


class Differ:
    def __init__(self, log: ChangeLog, causes: Mapping[int, str], restricted: Collection[int]) -> None:
        self.log, self.page, self.causes, self.restricted = log, log.page, causes, restricted
        self.new: Lookup = log.page.elements.__getitem__
        self.was, self.now = Version(log.old), Version(self.new)
        self.findings: list[Finding] = []
        self.changed: dict[int, int] = {}
        """Old ids by the id of a replacement that differs."""
        self.identical: dict[int, int] = {}
        """The same, for the roots of those that do not, and that no twin could be taken for."""
        self.redrawn_unasked: set[int] = set()
        """The replacements that were the page's own doing."""
        self.shifted: set[int] = set()
        """All in the rows that stayed in place and now show another record."""
        self._shifted_rows: dict[int, set[int]] = {}
        self._told_lines: set[tuple[int, bool]] = set()
        self._told_whole: set[int] = set()
        """Those whose line of text is told with all that is in it."""
        self._veils: dict[int, bool] = {0: False}
        self._toasts = log.messages.elements("showing", "toast")
        self._routine = log.messages.elements("routine", "status", "toast")

    def run(self) -> None:
        elements, restricted = self.page.elements, self.restricted
        pairs = ((old, elements.get(old.id)) for old in self.log.before.values() if old)
        changed = [(old, new) for old, new in pairs if new and new != old and new.id not in restricted]
        anchors = self._find_shifts([new for old, new in changed if old.own_text != new.own_text])
        for parent, anchor in anchors.items():
            if parent not in self.shifted:
                self._compare_children(self.log.old(parent), self.new(parent), anchor, 0, in_record=False)
        for old, new in changed:
            if new.id not in self.shifted:
                self._compare(old, new, new.id, with_children=new.id not in anchors)
        play_down(self.log, self.findings)

    def _find_shifts(self, rewritten: list[Element]) -> dict[int, int]:
        """A list drawn by position keeps its elements, and moves the records through them.

        Returns each such list, with one of the elements that were rewritten in it.
        """
        lists: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for element in rewritten:
            for row in [element, *islice(self.page.ancestors(element), _REACH)]:
                lists[self.page.parents.get(row.id, 0)].setdefault(row.id, element.id)
        anchors = {}
        for parent, rows in lists.items():
            if not parent or any(map(self.log.is_new, [parent, *rows])):
                continue
            old, new, first = self.log.old(parent), self.new(parent), self.new(next(iter(rows)))
            if new.role == "row" or (len(rows) < 2 and old.child_ids == new.child_ids):
                continue
            is_record = first.role in RECORDS or first.child_ids
            if not is_record or len({self.now.kinds(self.new(row))[2] for row in rows}) > 1:
                continue
            if self._have_moved(rows, old, new):
                anchors[parent], self._shifted_rows[parent] = next(iter(rows.values())), set(rows)
                self.shifted.update(part.id for row in rows for part in _parts(self.new, self.new(row)))
        return anchors

    def _have_moved(self, rows: Collection[int], old: Element, new: Element) -> bool:
        """Whether most of a list's rewritten rows say what another of its rows did."""
        rewritten = [row for row in rows if self.now.texts(row) != self.was.texts(row)]
        gone = [child for child in old.child_ids if child not in self.page.elements]
        came = [child for child in new.child_ids if self.log.is_new(child)]
        displaced = {tuple(self.was.texts(row)) for row in rewritten}
        known = displaced | {tuple(self.was.texts(row)) for row in gone}
        moved = [self.now.texts(row) for row in rewritten if tuple(self.now.texts(row)) in known]
        moved += [self.now.texts(row) for row in came if tuple(self.now.texts(row)) in displaced]
        # Two counters that swap their values are no records that moved.
        return sum(any(map(str.isalpha, "".join(texts))) for texts in moved) * 2 >= len(rows)

    def is_ambient(self, anchor: int) -> bool:
        """`anchor` is the lasting element on which the page's observer saw the change."""
        return self.causes.get(anchor, "caused") != "caused"

    def _former(self, element_id: int) -> Element | None:
        if element_id in self.changed:
            return self.log.old(self.changed[element_id])
        return None if self.log.is_new(element_id) else self.log.old(element_id)

    def _is_veiled(self, holder: int) -> bool:
        """Whether, before or now, nothing in it could be seen, whatever its own style says."""
        path = []
        while holder not in self._veils:
            path.append(holder)
            holder = self.page.parents.get(holder, 0)
        veiled = self._veils[holder]
        for link in reversed(path):
            for element in filter(None, (self.new(link), self._former(link))):
                veiled |= bool(element.flags & Flag.TRANSPARENT)
                veiled |= link in self.page.hosted and not element.visible
            self._veils[link] = veiled
        return veiled

    def _is_in_sight(self, old: Element, new: Element) -> bool:
        """What changes as it is shown or hidden is told by that."""
        parent = self.page.parent(new)
        if parent and self._is_veiled(parent.id):
            return False
        if new.tag == "title" or (_is_drawn(old) and _is_drawn(new)):
            return True
        is_restyled = new.tag == "select" or new.attrs.get("type") in ("checkbox", "radio", "file")
        return bool(is_restyled and parent and parent.visible and old.visible == new.visible)

    def add(self, finding: Finding, anchor: int, *, is_seen: bool = True) -> None:
        element = finding.element
        is_decoration = element.tag in UNRENDERED_TAGS or (
            finding.kind != "changed"
            and _DECORATION.search(element.attrs.get("class", ""))
            and not element.own_text
        )
        holder = finding.place if finding.kind == "removed" else self.page.parents.get(finding.place)
        if finding.kind in ("added", "removed") and holder in self._told_whole and _is_mere_text(element):
            finding.notice = "minor"
        if not is_seen and not is_decoration:
            is_telling = finding.group != "visual" and not finding.notice and not self.is_ambient(anchor)
            finding.group, finding.notice = "hidden", None if is_telling else "minor"
        elif self.is_ambient(anchor):
            finding.group = "ambient"
        elif is_decoration:
            finding.group = "visual"
        if is_decoration:
            finding.notice = "minor"
        self.findings.append(finding)

    def _is_message(self, element: Element, text: str) -> bool:
        if not text or len(text) > _LONGEST_MESSAGE:
            return False
        for up in [element, *islice(self.page.ancestors(element), _REACH)]:
            if up.id in self._routine or up.role == "row":
                return False
            if is_live(up) or up.id in self._toasts or looks_like_message(up):
                return up is element or len(text_under(self.new, up)) <= _LONGEST_MESSAGE
        return False

    def _appeared(self, anchor: int, kind: ChangeKind, root: Element, *, is_seen: bool) -> None:
        def add(element: Element, notice: Notice | None) -> None:
            self.add(Finding("structure", kind, element, element.id, notice=notice), anchor, is_seen=is_seen)

        if not is_seen or root.role == "row":
            return add(root, None)
        parts = [part for part in _parts(self.new, root, opaque=True) if _is_drawn(part)]
        text = shown_text(self.new, root)
        dialogs = [part for part in parts if part.role in DIALOGS][:1]
        messages = (part for part in parts if is_live(part) or looks_like_message(part))
        said = {shown_text(self.new, part): part for part in dialogs}
        for part in islice(messages, 50):
            words = shown_text(self.new, part)
            is_told = any(words in other and inner.role not in DIALOGS for other, inner in said.items())
            if len(said) < _INNER_MESSAGES and not is_told and self._is_message(part, words):
                said.setdefault(words, part)
        for part in said.values():
            add(part, "dialog" if part.role in DIALOGS else "message")
        if text in said or root in said.values():
            return None
        if any(part.interactive for part in parts) and any(map(looks_like_dialog, parts[:4])):
            return add(root, "dialog")
        if self._is_message(root, text):
            return add(root, "message")
        return add(root, None if any(map(_has_substance, parts)) else "minor")

    def _vanished(self, anchor: int, kind: ChangeKind, old: Element, place: int, *, is_seen: bool) -> None:
        notice: Notice | None = None if any(map(_has_substance, _parts(self.log.old, old))) else "minor"
        self.add(Finding("structure", kind, old, place, notice=notice), anchor, is_seen=is_seen)

    def _compare(
        self,
        old: Element,
        new: Element,
        anchor: int,
        depth: int = 0,
        *,
        in_record: bool = False,
        with_children: bool = True,
    ) -> None:
        self._compare_visibility(old, new, anchor)
        is_seen = self._is_in_sight(old, new)
        self._compare_text(old, new, anchor, is_seen=is_seen)
        for group, what, before, after in _field_changes(self.log, old, new):
            is_minor = group == "structure" and what[0] == "@" and not _TELLING_ATTRS.fullmatch(what[1:])
            # What a framework numbers anew at each redraw says nothing.
            if is_minor and old.id != new.id:
                group = "visual"
            finding = Finding(
                group, "changed", new, new.id, what, before, after, "minor" if is_minor else None
            )
            self.add(finding, anchor, is_seen=is_seen)
        if with_children and (old.child_ids != new.child_ids or new.id in self.shifted):
            self._compare_children(old, new, anchor, depth, in_record=in_record)

    def _compare_visibility(self, old: Element, new: Element, anchor: int) -> None:
        if shows(old) == shows(new):
            return
        parent = self.page.parent(new)
        if parent and (former := self._former(parent.id)) and former.visible != parent.visible:
            return
        lineage = [anchor, *(ancestor.id for ancestor in self.page.ancestors(new))]
        anchor = next((link for link in lineage if link in self.causes), anchor)
        is_seen = not (parent and self._is_veiled(parent.id))
        if shows(new):
            self._appeared(anchor, "shown", new, is_seen=is_seen)
        else:
            self._vanished(anchor, "hidden", old, new.id, is_seen=is_seen)

    def _compare_text(self, old: Element, new: Element, anchor: int, *, is_seen: bool) -> None:
        if old.own_text == new.own_text or old.value != new.value:
            return
        line = self._line_around(new) if is_seen else new
        if (line.id, self.is_ambient(anchor)) in self._told_lines:
            return
        before, after = shown_text(self.log.old, self._former(line.id) or old), shown_text(self.new, line)
        if before == after or len(after) > _SHORT_LINE:
            line, before, after = new, old.own_text, new.own_text
        elif is_seen:
            self._told_whole.add(new.id)
        self._told_lines.add((line.id, self.is_ambient(anchor)))
        is_message = not is_tick(before, after) and self._is_message(line, after)
        finding = Finding("content", "changed", line, line.id, "text", before, after)
        finding.notice = "message" if is_message else None
        self.add(finding, anchor, is_seen=is_seen)

    def _line_around(self, element: Element) -> Element:
        """A number in bold means little without the rest of its line."""
        for parent in self.page.ancestors(element):
            stands_alone = element.flags & Flag.BLOCK or element.interactive or not element.visible
            if stands_alone or not self._former(parent.id) or not (parent.own_text or parent.name):
                break
            element = parent
        return element

    def _compare_children(
        self, old: Element, new: Element, anchor: int, depth: int, *, in_record: bool
    ) -> None:
        # An editor's inner markup is already told as its value.
        if old.value != new.value and new.flags & Flag.EDITABLE:
            return
        old_children, new_children = old.child_ids, new.child_ids
        reused = self._shifted_rows.get(new.id, set()) if old.id == new.id else set()
        if new.id in self.shifted:
            reused = {*old_children, *new_children}
        gone = [child for child in old_children if child not in self.page.elements or child in reused]
        came = [child for child in new_children if self.log.is_new(child) or child in reused]
        arrivals, was_here = set(came), set(old_children)
        kept = [child for child in new_children if child not in arrivals]
        is_redrawn = old.id != new.id
        pairs = pair_up(
            self.was,
            gone if depth < _MAX_DEPTH else [],
            self.now,
            came,
            kept,
            is_redrawn=is_redrawn,
            in_record=in_record,
        )
        former = pairs.identical | pairs.changed
        self.changed |= pairs.changed
        self.identical |= {now: was for now, was in pairs.identical.items() if now not in pairs.twins}
        if self.is_ambient(anchor):
            self.redrawn_unasked.update(former)
        is_open = old.visible == new.visible and not self._is_veiled(new.id)
        replaced = set(former.values())
        for child in (self.log.old(child) for child in gone if child not in replaced):
            is_seen = is_open and _could_be_seen(self.log.old, child)
            self._vanished(anchor, "removed", child, new.id, is_seen=is_seen)
        for child in map(self.new, (child for child in new_children if child not in pairs.identical)):
            if child.id in pairs.changed:
                is_in_record = in_record or child.id in pairs.records
                self._compare(
                    self.log.old(former[child.id]), child, anchor, depth + 1, in_record=is_in_record
                )
            elif child.id in arrivals:
                self._appeared(anchor, "added", child, is_seen=is_open and _could_be_seen(self.new, child))
            elif child.id not in was_here:
                moved = Finding("structure", "moved", child, child.id)
                self.add(moved, anchor, is_seen=is_open and _could_be_seen(self.new, child))
        if pairs.identical and not is_redrawn:
            self.add(Finding("visual", "rebuilt", new, new.id), anchor, is_seen=is_open and new.visible)
        stayers = (child for child in new_children if child in former or child not in arrivals)
        staying = [former.get(child, child) for child in stayers if self.new(child).visible]
        staying = [child for child in staying if child in was_here]
        if staying != list(filter(set(staying).__contains__, old_children)):
            reordered = Finding("structure", "changed", new, new.id, "order", text_under(self.log.old, old))
            self.add(reordered, anchor, is_seen=is_open)


def _field_changes(
    log: ChangeLog, old: Element, new: Element
) -> Iterator[tuple[Group, str, str | None, str | None]]:
    if old.role != new.role:
        yield "structure", "role", old.role, new.role
    for what, before, after in state_changes(log, old, new):
        yield "content", what, before, after
    if old.attrs == new.attrs:
        return
    restated = old.states != new.states and old.interactive == new.interactive
    already_told = restated or old.visible != new.visible
    for name in dict.fromkeys([*old.attrs, *new.attrs]):
        before, after = old.attrs.get(name), new.attrs.get(name)
        is_echo = (already_told and _STATE_ATTRS.fullmatch(name)) or (name == "value" and after == new.value)
        if before != after and not is_echo and not is_told_as_state(name, old, new):
            yield "visual" if _COSMETIC_ATTRS.fullmatch(name) else "structure", f"@{name}", before, after
