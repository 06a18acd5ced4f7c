"""A diff that a person or an agent can read: made from a change log, and written as lines of text."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from os.path import commonprefix
from typing import Literal, get_args

from tabwarden.page.context import ROWS, Lookup, is_region, region_label, text_under
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import ChangeLog
from tabwarden.page.states import is_told_as_state, state_changes
from tabwarden.page.target_context import context_of
from tabwarden.reply import Change, Diff
from tabwarden.text import inert, quote, shorten

Shape = tuple[tuple[object, ...], ...]
Twins = dict[int, int]
"""Old ids by the id of their replacement."""

Group = Literal["structure", "content", "visual", "viewport", "ambient"]
GROUPS: tuple[Group, ...] = get_args(Group)
Kind = Literal["added", "removed", "shown", "hidden", "changed", "moved", "rebuilt"]

MAX_CHANGES = 5000
"""In one group. Beyond it changes are only counted."""
_MAX_TEXT = 500
_MAX_DEPTH = 40
_LISTED_CONTROLS = 12
_SHORT_LINE = 120

_COSMETIC_ATTRS = re.compile(
    r"class|style|tabindex|draggable|data-.*(focus|hover|ripple).*|data-headlessui-state"
)
_STATE_ATTRS = re.compile(
    r"aria-(checked|selected|expanded|pressed|disabled|invalid|valuenow)|disabled|checked|selected|hidden|open"
)
_DECORATION = re.compile("ripple|focus-ring", re.IGNORECASE)

SIGNS = {"added": "+", "shown": "+", "removed": "-", "hidden": "-"}
_REPLY_CHANGES = 50
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
# The last choice steps over the page's own text, in which nothing is a mention.
_MENTION = re.compile(
    rf"(?P<title>[\w-]+ (?:near )?{_QUOTED} \((?P<ref>e\d+)\))"
    rf"(?: in (?:row {_QUOTED}|form)(?= value ))?|{_QUOTED}"
)
# A step of a batch that typed into an empty field, and the line that says no more than that.
_ECHO = re.compile(
    rf"^(?P<step>\d+\. confirmed: type (?:.* \()?(?P<ref>e\d+)\)? ← (?P<text>{_QUOTED}))"
    r'\n~ (?P=ref) value "" -> (?P=text)$',
    re.MULTILINE,
)


def _shape(lookup: Lookup, root: int) -> Shape:
    parts, stack = [], [root]
    while stack:
        element = lookup(stack.pop())
        children = element.child_ids
        attrs = tuple(element.attrs.items())
        parts.append((element.tag, element.flags, element.own_text, element.value, attrs, len(children)))
        stack += children
    return tuple(parts)


def _resemble(old: Shape, new: Shape) -> bool:
    shared = (Counter(old) & Counter(new)).total()
    return len(old) > 1 and shared * 2 >= min(len(old), len(new))


def _pair_twins(old: Lookup, gone: list[int], new: Lookup, came: list[int]) -> tuple[Twins, Twins]:
    """The identical replacements and the similar ones: many pages redraw a whole list to change one line."""
    if not gone or not came:
        return {}, {}
    identical, similar = Twins(), Twins()
    shapes = {root: _shape(old, root) for root in gone} | {root: _shape(new, root) for root in came}
    waiting: defaultdict[Shape, deque[int]] = defaultdict(deque)
    for root in gone:
        waiting[shapes[root]].append(root)
    unpaired: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for root in came:
        if waiting[shapes[root]]:
            identical[root] = waiting[shapes[root]].popleft()
        else:
            unpaired[new(root).tag][1].append(root)
    for root in (root for roots in waiting.values() for root in roots):
        unpaired[old(root).tag][0].append(root)
    for leaving, arriving in unpaired.values():
        # One record in place of another is a removal and an addition, however alike they look.
        is_sole = len(leaving) == len(arriving) == 1 and new(arriving[0]).role not in ROWS
        if is_sole and _resemble(shapes[leaving[0]], shapes[arriving[0]]):
            similar[arriving[0]] = leaving[0]
    return identical, similar


def _shows(element: Element) -> bool:
    return element.flags & (Flag.VISIBLE | Flag.TRANSPARENT) == Flag.VISIBLE


class _Differ:
    def __init__(self, log: ChangeLog, causes: Mapping[int, str]) -> None:
        self.log, self.page, self.causes = log, log.page, causes
        self.new: Lookup = log.page.elements.__getitem__
        self.diff = Diff()
        self.told_lines: set[tuple[int, bool]] = set()

    def is_ambient(self, anchor: int) -> bool:
        """`anchor` is the lasting element on which the page's observer saw the change."""
        return self.causes.get(anchor, "caused") != "caused"

    def add(self, group: Group, anchor: int, kind: Kind, element: Element, **details: str | None) -> Change:
        is_decoration = element.tag in UNRENDERED_TAGS or (
            kind != "changed" and _DECORATION.search(element.attrs.get("class", "")) and not element.own_text
        )
        group = "ambient" if self.is_ambient(anchor) else "visual" if is_decoration else group
        lookup = self.log.old if kind == "removed" else self.new
        name = element.name or text_under(lookup, element)
        clipped = {key: text and shorten(text, _MAX_TEXT) for key, text in details.items()}
        change = Change.model_validate(
            {"kind": kind, "ref": element.ref, "role": element.kind, "name": shorten(name, 200), **clipped}
        )
        self.diff.counts[group] = self.diff.counts.get(group, 0) + 1
        if self.diff.counts[group] <= MAX_CHANGES:
            getattr(self.diff, group).append(change)
        return change

    def where(self, element: Element, *, inside: bool = False) -> str | None:
        is_record = inside or element.role in ("row", "listitem")
        if not is_record and (context := context_of(self.page, element)).row:
            column = (
                f" column {quote(context.column, 30)}"
                if context.column and not element.name and element.interactive
                else ""
            )
            return f"row {quote(context.row, 60)}{column}"
        around = [element] if inside else []
        region = next(filter(is_region, [*around, *self.page.ancestors(element)]), None)
        return region_label(region) if region else None

    def appeared(self, anchor: int, kind: Kind, element: Element) -> None:
        change = self.add("structure", anchor, kind, element, where=self.where(element))
        if len(self.diff.structure) <= _LISTED_CONTROLS * 2:
            may_say_more = element.name and not element.interactive
            if may_say_more and (text := text_under(self.new, element)) != element.name:
                change.after = shorten(text, _MAX_TEXT) or None
            inside = (e for e in self.page.walk(element) if e.interactive and e.visible and e is not element)
            frame = self.page.frame_of(element)
            own = (e for e in inside if e.tag != "option" and self.page.frame_of(e) is frame)
            change.controls = [hit_for(self.page, e) for e in islice(own, _LISTED_CONTROLS)] or None

    def compare(self, old: Element, new: Element, anchor: int, depth: int = 0) -> None:
        self.compare_visibility(old, new, anchor)
        self.compare_text(old, new, anchor)
        for group, what, before, after in _field_changes(self.log, old, new):
            where = self.where(new) if group != "visual" else None
            self.add(group, anchor, "changed", new, field=what, before=before, after=after, where=where)
        if old.child_ids != new.child_ids:
            self.compare_children(old, new, anchor, depth)

    def compare_visibility(self, old: Element, new: Element, anchor: int) -> None:
        if _shows(old) == _shows(new):
            return
        parent = self.page.parent(new)
        if parent and not self.log.is_new(parent.id) and self.log.old(parent.id).visible != parent.visible:
            return
        lineage = [anchor, *(ancestor.id for ancestor in self.page.ancestors(new))]
        anchor = next((link for link in lineage if link in self.causes), anchor)
        if _shows(new):
            self.appeared(anchor, "shown", new)
        else:
            self.add("structure", anchor, "hidden", new, where=self.where(new))

    def compare_text(self, old: Element, new: Element, anchor: int) -> None:
        if old.own_text == new.own_text or old.value != new.value:
            return
        line = self.line_around(new) if old.id == new.id else new
        if (line.id, self.is_ambient(anchor)) in self.told_lines:
            return
        self.told_lines.add((line.id, self.is_ambient(anchor)))
        before = text_under(self.log.old, self.log.old(line.id) if old.id == new.id else old)
        after = text_under(self.new, line)
        if before == after or len(after) > _SHORT_LINE:
            line, before, after = new, old.own_text, new.own_text
        self.add("content", anchor, "changed", line, field="text", before=before, after=after)

    def line_around(self, element: Element) -> Element:
        """A number in bold means little without the rest of its line."""
        for parent in self.page.ancestors(element):
            stands_alone = element.flags & Flag.BLOCK or element.interactive or not element.visible
            if stands_alone or self.log.is_new(parent.id) or not (parent.own_text or parent.name):
                break
            element = parent
        return element

    def compare_children(self, old: Element, new: Element, anchor: int, depth: int) -> None:
        gone = [child for child in old.child_ids if child not in self.page.elements]
        came = [child for child in new.child_ids if self.log.is_new(child)]
        identical, similar = _pair_twins(self.log.old, gone, self.new, came if depth < _MAX_DEPTH else [])
        former = identical | similar
        replaced, old_children = set(former.values()), set(old.child_ids)
        # An editor's inner markup is already told as its value.
        if old.value != new.value and new.flags & Flag.EDITABLE:
            return
        for child in (child for child in gone if child not in replaced):
            self.add("structure", anchor, "removed", self.log.old(child), where=self.where(new, inside=True))
        for child in new.child_ids:
            if child in similar:
                self.compare(self.log.old(former[child]), self.new(child), anchor, depth + 1)
            elif self.log.is_new(child) and child not in former:
                self.appeared(anchor, "added", self.new(child))
            elif child not in former and child not in old_children:
                self.add("structure", anchor, "moved", self.new(child), where=self.where(self.new(child)))
        if identical:
            self.add("visual", anchor, "rebuilt", new)
        staying = [former.get(child, child) for child in new.child_ids]
        staying = [child for child in staying if child in old_children]
        if staying != list(filter(set(staying).__contains__, old.child_ids)):
            before = text_under(self.log.old, old)
            self.add("structure", anchor, "changed", new, field="order", before=before)


def _field_changes(
    log: ChangeLog, old: Element, new: Element
) -> Iterator[tuple[Group, str, str | None, str | None]]:
    if old.role != new.role:
        yield "structure", "role", old.role, new.role
    for what, before, after in state_changes(log, old, new):
        yield "content", what, before, after
    restated = old.states != new.states and old.interactive == new.interactive
    if old.attrs == new.attrs:
        return
    already_told = restated or old.visible != new.visible
    for name in dict.fromkeys([*old.attrs, *new.attrs]):
        before, after = old.attrs.get(name), new.attrs.get(name)
        is_echo = (already_told and _STATE_ATTRS.fullmatch(name)) or (name == "value" and after == new.value)
        if before != after and not is_echo and not is_told_as_state(name, old, new):
            yield "visual" if _COSMETIC_ATTRS.fullmatch(name) else "structure", f"@{name}", before, after


def compute_diff(log: ChangeLog, causes: Mapping[int, str], restricted: Collection[int] = ()) -> Diff:
    """`causes` says for some elements who changed them. `restricted` elements may not be told of."""
    differ, page = _Differ(log, causes), log.page
    if log.replaced and page.top:
        document = page.elements[page.top.root]._replace(content=[], role="document")
        differ.add("structure", 0, "added", document)
    for old in filter(None, log.before.values()):
        new = page.elements.get(old.id)
        if new and new != old and new.id not in restricted:
            differ.compare(old, new, new.id)
    for host, frame in page.hosted.items():
        has_navigated = not log.replaced and log.frame_roots.get(host, frame.root) != frame.root
        if has_navigated and host not in restricted:
            address = frame.origin if frame.root in restricted else frame.url
            differ.add("structure", host, "changed", page.elements[host], field="document", after=address)
    diff = differ.diff
    diff.mutated = bool(diff.structure or diff.content)
    return diff


def _transition(change: Change, limit: int) -> str:
    """Two long texts are shown from near where they part."""
    before, after = change.before, change.after
    if before and after and (shared := len(commonprefix([before, after]))) > limit // 2:  # noqa: RUF071
        before, after = (f"…{text[shared - limit // 4 :]}" for text in (before, after))
    return " -> ".join("(none)" if text is None else quote(text, limit) for text in (before, after))


def line_of(change: Change, limit: int = 100) -> str:
    role = inert(shorten(change.role, 40))
    title = f"{role} {quote(change.name, limit)}" if change.name else role
    where = f" in {change.where}" if change.where else ""
    if change.kind == "changed" and change.field == "text":
        return f"~ {role} {_transition(change, limit)} ({change.ref})"
    if change.field == "order":
        return f"~ {role} ({change.ref}) was reordered, and now reads {quote(change.name, limit)}"
    if change.kind in ("changed", "scrolled"):
        field = inert(shorten(change.field or "", 40))
        return f"~ {title} ({change.ref}){where} {field} {_transition(change, limit)}"
    verb = "" if change.kind in ("added", "removed") else f" {change.kind}"
    where += f", reading {quote(change.after, limit * 2)}" if change.after else ""
    controls = "".join(f"\n    {line_for(hit, row=False, place=False)}" for hit in change.controls or ())
    return f"{SIGNS.get(change.kind, '~')} {title} ({change.ref}){verb}{where}{controls}"


def mutation_lines(diff: Diff) -> list[str]:
    """One entry a change. A control inside two things that appeared is listed once."""
    changes = (diff.structure + diff.content)[:200]
    holders = {hit.ref: change for change in changes for hit in change.controls or ()}

    def with_own_controls(change: Change) -> Change:
        own = [hit for hit in change.controls or () if holders[hit.ref] is change]
        return change.model_copy(update={"controls": own}) if change.controls else change

    return [line_of(with_own_controls(change)) for change in changes]


def without_repeats(text: str) -> str:
    """Once a reply has said what an element is, its ref alone stands for it."""
    told = set()

    def shortest(mention: re.Match[str]) -> str:
        is_repeat = mention["title"] and mention["title"] in told
        told.add(mention["title"])
        return mention["ref"] if is_repeat else mention[0]

    return _ECHO.sub(r"\g<step>", _MENTION.sub(shortest, text))


def mutation_count(diff: Diff) -> int:
    return diff.counts.get("structure", 0) + diff.counts.get("content", 0)


def cut_short(diff: Diff) -> Diff:
    """What goes into a reply. The handle leads to the rest."""
    return diff.model_copy(update={group: getattr(diff, group)[:_REPLY_CHANGES] for group in GROUPS})


def merge(diffs: list[Diff]) -> Diff:
    merged = Diff(mutated=any(diff.mutated for diff in diffs))
    for diff in diffs:
        if diff.tools:
            merged.tools = merged.tools.then(diff.tools) if merged.tools else diff.tools
        for group in GROUPS:
            getattr(merged, group).extend(getattr(diff, group))
        for group_name, size in diff.counts.items():
            merged.counts[group_name] = merged.counts.get(group_name, 0) + size
    return merged
