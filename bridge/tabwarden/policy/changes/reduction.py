"""Reduces one write to the records that it changes, with their fields in the page's own words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from tabwarden.change_words import destructive_words
from tabwarden.page.entries import ID_NAME, parts_of
from tabwarden.page.surroundings import PageField, Surroundings
from tabwarden.policy.access_requests import path_of
from tabwarden.policy.bodies import Path, query_fields, query_of
from tabwarden.policy.changes.baselines import Baseline, find_baseline
from tabwarden.policy.changes.documents import (
    Document,
    Node,
    form_tree,
    node_at,
    own_id,
    parse,
    text_of,
    unpacked,
)
from tabwarden.policy.changes.names import name_of
from tabwarden.policy.changes.records import QUERY, NoiseKind, Record, TreeDiff, Value
from tabwarden.policy.shown_values import last_name
from tabwarden.policy.tokens import is_present_time, is_random, is_token, words_in
from tabwarden.text import MASK

_OPERATION = re.compile(r"[?&](?:op|operation|action|do|cmd|command|task)=(\w+)")
_NO = ("", "0", "false", "off", "no")
TELLING = 4
"""Characters that a text must have to be recognised inside another."""


@dataclass
class Reduction:
    sent: Document
    page: Surroundings
    records: list[Record]
    """The write's own comes first. If it cannot be read, that has the actions that led to it."""
    baseline: Baseline | None = None
    left_out: list[str] = field(default_factory=list)
    unchanged: int = 0

    @property
    def is_readable(self) -> bool:
        return self.sent.tree is not None

    @property
    def is_removal(self) -> bool:
        """Whether the request itself says that it does away with its record."""
        # A link has only its address to say so, as in ?op=remove.
        asked = _OPERATION.findall(self.sent.url) if self.sent.method == "GET" else []
        names = " ".join([*self.sent.segments[-2:], self.sent.operation, *asked])
        return self.sent.method == "DELETE" or bool(
            destructive_words(names) & {"delete", "remove", "destroy"}
        )

    @cached_property
    def page_ids(self) -> dict[str, str]:
        """The ids that go with the page's headings and form, each under the place where it stands."""
        page = self.page
        hidden = (f for f in reversed(page.fields) if f.kind == "hidden")
        return {
            **parts_of("address", page.url.split("/", 3)[-1]),
            **parts_of("form", page.form_action),
            **{f"field {found.name}": found.loaded[0] for found in hidden if found.loaded},
        }

    @property
    def has_inputs(self) -> bool:
        """False for a request that leaves while a form is being filled, and has none of its values."""
        if _lacks_typed(self.sent, self.page):
            return False
        # A box outside any form is sent as it is ticked.
        loose = {found.element_id for found in self.page.fields if found.kind == "box" and not found.form}
        is_filling = any(given.sets_field and given.element_id not in loose for given in self.page.inputs)
        return not is_filling or any(value.is_entered for record in self.records for value in record.values)

    @property
    def afterwards(self) -> Document:
        """What is known of its data once it has been sent."""
        base, sent = self.baseline, replace(self.sent, followed_input=self.page.is_after_input)
        if not base:
            return sent
        node, is_part = node_at(sent.tree, base.path), base.record_id or sent.method == "PATCH"
        if is_part and type(node) is type(base.tree) is dict and not sent.is_form:
            return replace(sent, tree=base.tree | node)
        return replace(sent, is_whole=base.is_whole and not base.record_id)


def reduce(sent: Document, page: Surroundings, known: Sequence[Document], now: float) -> Reduction:
    """`known` is what the page has fetched and sent, the newest first."""
    page = page.for_record(_ids_in(sent))
    try:
        reduction = _of_tree(sent, page, known, now) if sent.tree is not None else None
    except RecursionError:
        reduction = None
    reduction = reduction or _of_actions(replace(sent, tree=None), page)
    for record in reduction.records:
        record.name = name_of(record, reduction.records, reduction.sent, page, known)
    return reduction


def _ids_in(sent: Document) -> set[str]:
    """Those by which it may name its record."""
    in_query = (found.value for found in query_fields(query_of(sent.address)) if ID_NAME.search(found.name))
    own = own_id(sent.tree) if type(sent.tree) is dict else ""
    return {sent.address_id, own, *in_query} - {""}


def _lacks_typed(sent: Document, page: Surroundings) -> bool:
    """Whether its values are legible, though their names are not, and none is a text that was typed."""
    typed = [given.value for given in page.inputs[:-1] if given.action == "type" and given.value]
    return bool(typed and sent.legible) and not any(text in sent.legible for text in typed)


def _of_actions(sent: Document, page: Surroundings) -> Reduction:
    """Of a field that was set several times, only the last value counts."""
    values: dict[Path, Value] = {}
    # A message that the page sends beside an input's own says more by its name than by that input.
    if sent.operation and not page.is_after_input:
        values["says",] = Value(("says",), None, sent.operation, is_pressed=True)
    for place, given in enumerate(page.inputs[-1:] if _lacks_typed(sent, page) else page.inputs):
        if given.sets_field and given.value is not None and given.action != "key":
            path: Path = ("set", given.role, given.name)
            label = given.name or given.role
            values[path] = Value(
                path, None, given.value, label=label, is_entered=True, element_id=given.element_id
            )
        else:
            path = (given.action, given.role, len(page.inputs) - place)
            pressed = f"{given.value or ''} {given.name}".strip()
            values[path] = Value(path, None, pressed, label=given.action, is_pressed=True)
    query = [Value((QUERY, found.name), None, found.value) for found in query_fields(query_of(sent.address))]
    for value in query:
        value.noise = "token" if value.after == MASK or is_random(value.after or "") else ""
    return Reduction(sent, page, [Record((), "sent", values=[*values.values(), *query])])


def _of_tree(sent: Document, page: Surroundings, known: Sequence[Document], now: float) -> Reduction:
    controls = _Controls(page, sent)
    baseline = find_baseline(sent, known, is_edit_form=controls.came_filled)
    root = Record((), "changed" if baseline else "sent", baseline.record_id if baseline else "")
    diff = TreeDiff([root], is_whole=bool(baseline and baseline.is_whole))
    _compare_from(diff, (), sent.tree, baseline, is_patch=sent.method == "PATCH")
    if query := form_tree(query_fields(query_of(sent.address))):
        diff.add_values(root, (QUERY,), query)
    if baseline and sent.method in ("PATCH", "DELETE"):
        diff.left_out.clear()
    controls.add_unsent(root, diff.left_out)
    if not baseline and controls.is_edit:
        root.kind = "changed"
        diff.unchanged += sum(map(controls.compare_with_loaded, root.values))
    noise = Noise(page, known, now)
    for record in diff.records:
        for value in record.values:
            controls.put_in_words(value)
            value.noise = noise.of(value)
    return Reduction(sent, page, diff.records, baseline, diff.left_out, diff.unchanged)


def _compare_from(
    diff: TreeDiff, path: Path, node: Node, baseline: Baseline | None, *, is_patch: bool
) -> None:
    """What lies around the part that the baseline is for has no before."""
    root = diff.records[0]
    if baseline and path == baseline.path:
        keeps_rest = baseline.source.is_response or bool(baseline.record_id and not baseline.source.is_form)
        diff.compare(root, path, baseline.tree, unpacked(node), keeps_rest=keeps_rest or is_patch)
    elif baseline and path == baseline.path[: len(path)]:
        for key, inner in unpacked(node).items():
            _compare_from(diff, (*path, key), inner, baseline, is_patch=is_patch)
    else:
        diff.add_values(root, path, node)


class _Controls:
    """Pairs a write's values with the page's controls."""

    def __init__(self, page: Surroundings, sent: Document) -> None:
        self._page, self._sent = page, sent
        self._by_name: dict[str, PageField] = {}
        first = page.fields[0] if page.fields else None
        times = Counter(found.name for found in page.fields)
        in_use = {found.form for found in page.fields if found.is_entered}
        for found in page.fields:
            # Each row of a list may have a field of this name.
            is_near = first and page.inputs and found.form == first.form and (found.form or found.is_entered)
            # A field of some closed dialog may be called like any part of a write.
            is_aside = found.is_shut_away and found.form not in in_use
            if found.name and (times[found.name] == 1 or is_near) and not is_aside:
                self._by_name.setdefault(found.name, found)
        for found in list(self._by_name.values()):
            self._by_name.setdefault(f" {last_name((found.name,))}", found)
        self._entered = {
            text: f for f in page.fields if f.is_entered and f.kind != "box" for text in f.now if text
        }
        self._names = set(sent.tree) if type(sent.tree) is dict else set()
        self._from_address = {found.value for found in query_fields(query_of(page.url))}

    def _named(self, path: Path) -> PageField | None:
        exact = self._by_name.get(str(path[0])) if len(path) == 1 else None
        return exact or (
            None if self._sent.is_form or not self._by_name else self._by_name.get(f" {last_name(path)}")
        )

    @cached_property
    def _own(self) -> list[PageField]:
        """The fields of the form that is being sent."""
        forms = Counter(found.form for name in self._names if (found := self._named((name,))))
        form = forms.most_common(1)[0][0] if forms else None
        return [
            found
            for found in self._page.fields
            if found.form == form and self._by_name.get(found.name) is found
        ]

    @property
    def came_filled(self) -> bool:
        """A form for a new record comes with its first text field empty."""
        texts = [found for found in self._own if found.kind == "text"]
        first = min(texts, key=lambda found: found.element_id, default=None)
        return bool(self._own) and (not first or any(self._loaded(first) or ()))

    @property
    def is_edit(self) -> bool:
        tree = self._sent.tree
        return self.came_filled or bool(self._sent.address_id or (type(tree) is dict and own_id(tree)))

    def _loaded(self, control: PageField) -> tuple[str, ...] | None:
        """None for what a link could have put there, and for a secret, which cannot be compared."""
        is_doubtful = any(
            text == MASK or (text and text in self._from_address) for text in control.loaded or ()
        )
        is_id = ID_NAME.search(control.name)
        return None if control.kind == "button" or (is_doubtful and not is_id) else control.loaded

    def add_unsent(self, root: Record, left_out: list[str]) -> None:
        """A form says nothing of a box that is not ticked, or of a list with nothing chosen."""
        had = {value.path for value in root.values}
        own = self._own if self._sent.is_form else []
        # A script may send a form of its own, with the same hidden fields as the page's.
        is_that_form = any(found.kind != "hidden" and (found.name,) in had for found in own)
        for found in own:
            if found.kind not in ("box", "choice") or not found.form or (found.name,) in had:
                continue
            if found.now and not is_that_form:
                left_out.append(found.label or found.name)
            else:
                is_known = root.kind == "changed"
                root.values.append(
                    Value((found.name,), "" if is_known else None, "", is_changed=not is_known)
                )

    def compare_with_loaded(self, value: Value) -> bool:
        """Returns whether it is unchanged."""
        packed = self._by_name.get(str(value.path[0])) if self._sent.is_form and value.path[1:] else None
        if value.after is None or not (control := packed or self._named(value.path)):
            return False
        if (loaded := self._loaded(control)) is None:
            return False
        value.before, value.is_from_form = ", ".join(loaded).replace("\r\n", "\n"), True
        if packed:
            value.before = _inside(parse(value.before), value.path[1:])
        elif value.is_flag:
            value.before = "true" if _is_ticked(value.before) else "false"
        value.is_changed = value.before != value.after and not _is_same_number(
            value.before, value.after, self._sent
        )
        return not value.is_changed

    def put_in_words(self, value: Value) -> None:
        after = value.after or ""
        named, typed = self._named(value.path), self._entered.get(after) if value.is_changed else None
        if control := named or typed:
            value.label, value.is_entered, value.element_id = (
                control.label,
                control.is_entered,
                control.element_id,
            )
            value.is_flag |= control.kind == "box"
            value.is_hidden = control.kind == "hidden"
            if control.kind == "button":
                value.is_entered, value.element_id = True, 0
            elif control.words:
                value.shown_before, value.shown_after = (
                    _worded(t, control) for t in (value.before, value.after)
                )
        if value.is_flag:
            value.shown_before, value.shown_after = (
                None if text is None else "yes" if _is_ticked(text) else "no"
                for text in (value.before, value.after)
            )
        elif value.is_changed and after and not (value.is_entered or self._was_there(value, named)):
            self._trace_to_input(value, after)
        # In an editor of names and values, the label is only "Value", and the name is what was typed.
        if not named and value.key in self._page.typed and value.key != after:
            value.label = ""

    def _was_there(self, value: Value, control: PageField | None) -> bool:
        """Whether the page had it before any input, so that one with the same text is not its source."""
        if control and value.after in (control.loaded or ()):
            return True
        kinds = [word.removesuffix("s") for word in words_in(value.key)]
        places = pairwise(path_of(self._page.url).split("/"))
        return any(kind.removesuffix("s") in kinds and own == value.after for kind, own in places)

    def _trace_to_input(self, value: Value, after: str) -> None:
        """For an editor, or a menu that is no control of a form."""
        for given in reversed(self._page.inputs):
            text = given.value or ""
            if text and (text == after or (len(text) >= TELLING and text in after)):
                value.label, value.is_entered = value.label or (given.name if text == after else ""), True
                return
            if chosen := given.choices.get(after):
                value.label, value.shown_after, value.is_entered = value.label or given.name, chosen, True
                return
            if not given.sets_field and given.name and not set(after.split(",")).isdisjoint(given.own_marks):
                is_its_row = given.row and given.role == "button"
                value.shown_after = value.shown_after or (given.names[0] if is_its_row else given.name)
                value.is_entered = value.is_pressed = True
                return


def _inside(tree: Node, path: Path) -> str | None:
    try:
        return text_of(node_at(tree, path))
    except (LookupError, TypeError):
        return None


def _is_ticked(text: str) -> bool:
    return text.rpartition(", ")[2].lower() not in _NO


def _is_same_number(before: str | None, after: str, sent: Document) -> bool:
    """A script sends the 240.00 of a field as 240."""
    if sent.is_form or not before or not re.fullmatch(r"-?\d+\.\d+", before):
        return False
    return before.rstrip("0").rstrip(".") == after


def _worded(text: str | None, control: PageField) -> str | None:
    if not text:
        return text
    parts = [text] if text in control.words else text.split(", ")
    times = Counter(control.words.values())
    worded = ((part, control.words.get(part, part)) for part in parts)
    # Where two choices read alike, only the value says which is meant.
    return ", ".join(
        f"{words} ({part})" if part in control.words and times[words] > 1 else words for part, words in worded
    )


class Noise:
    """Tells tokens and timestamps by their values. What anybody chose or could have chosen is neither."""

    def __init__(self, page: Surroundings, known: Sequence[Document], now: float) -> None:
        self._page, self._known, self._now = page, known, now

    @cached_property
    def _meant(self) -> set[str]:
        page = self._page
        offered = (text for found in page.fields for text in found.words)
        marks = (text for given in page.inputs for text in given.marks.values())
        return {*offered, *marks, *parts_of("", page.url.partition("?")[0]).values()}

    def _is_meant(self, text: str) -> bool:
        collections = (records for document in self._known for _, records in document.collections)
        return text in self._meant or any(text in records for records in collections)

    def of(self, value: Value) -> NoiseKind:
        after = value.after
        if not after or value.is_entered:
            return ""
        if is_token(value.key, after):
            return "token"
        # A field that had no time and gets one says that something has happened.
        if is_present_time(after, self._now) and value.before != "":
            return "timestamp"
        return (
            "token"
            if is_random(after) and not ID_NAME.search(value.key) and not self._is_meant(after)
            else ""
        )
