"""Reduces one write to the records that it changes, with their fields in the page's own words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tabwarden.change_words import destructive_words
from tabwarden.page.entries import ID_NAME, parts_of
from tabwarden.page.surroundings import PageField, Surroundings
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
from tabwarden.policy.changes.records import NoiseKind, Record, TreeDiff, Value
from tabwarden.policy.shown_values import last_name
from tabwarden.policy.tokens import is_present_time, is_random, is_token, words_in
from tabwarden.text import MASK

QUERY = "?"
"""Where the values of a write's address are, in its own record."""
_NAMING = (
    "name",
    "title",
    "label",
    "subject",
    "displayname",
    "fullname",
    "username",
    "filename",
    "summary",
    "text",
)
_QUOTED = re.compile(r'["“„«‘]\s?([^"“”«»‘’]+?)\s?["”“»’]')
_FILE_NAME = re.compile(r".+\.(?!(json|xml|php|aspx?|jsp|do|cgi)$)[a-z]{2,5}")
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
        if (
            base.record_id
            and type(node := node_at(self.sent.tree, base.path)) is dict
            and not self.sent.is_form
        ):
            return replace(sent, tree=base.tree | node)
        return replace(sent, is_whole=base.is_whole and not base.record_id)


def reduce(sent: Document, page: Surroundings, known: Sequence[Document], now: float) -> Reduction:
    """`known` is what the page has fetched and sent, the newest first."""
    try:
        reduction = _of_tree(sent, page, known, now) if sent.tree is not None else None
    except RecursionError:
        reduction = None
    reduction = reduction or _of_actions(replace(sent, tree=None), page)
    for record in reduction.records:
        record.name = _name_of(record, reduction, known)
    return reduction


def _of_actions(sent: Document, page: Surroundings) -> Reduction:
    """Of a field that was set several times, only the last value counts."""
    values: dict[Path, Value] = {}
    for place, given in enumerate(page.inputs):
        if given.sets_field and given.value is not None and given.action != "key":
            path: Path = ("set", given.role, given.name)
            label = given.name or given.role
            values[path] = Value(
                path, None, given.value, label=label, is_entered=True, element_id=given.element_id
            )
        else:
            path = (given.action, given.role, len(page.inputs) - place)
            values[path] = Value(path, None, f"{given.value or ''} {given.name}".strip(), label=given.action)
    query = [Value((QUERY, found.name), None, found.value) for found in query_fields(query_of(sent.address))]
    for value in query:
        value.noise = "token" if is_random(value.after or "") else ""
    return Reduction(sent, page, [Record((), "sent", values=[*values.values(), *query])])


def _of_tree(sent: Document, page: Surroundings, known: Sequence[Document], now: float) -> Reduction:
    controls = _Controls(page, sent)
    baseline = find_baseline(sent, known, is_edit_form=controls.came_filled)
    root = Record((), "changed" if baseline else "sent", baseline.record_id if baseline else "")
    diff = TreeDiff([root], is_whole=bool(baseline and baseline.is_whole))
    _compare_from(diff, (), sent.tree, baseline)
    if query := form_tree(query_fields(query_of(sent.address))):
        diff.add_values(root, (QUERY,), query)
    if baseline and sent.method in ("PATCH", "DELETE"):
        diff.left_out.clear()
    controls.add_unsent(root)
    if not baseline and controls.is_edit:
        root.kind = "changed"
        diff.unchanged += sum(map(controls.compare_with_loaded, root.values))
    noise = Noise(page, known, now)
    for record in diff.records:
        for value in record.values:
            controls.put_in_words(value)
            value.noise = noise.of(value)
    return Reduction(sent, page, diff.records, baseline, diff.left_out, diff.unchanged)


def _compare_from(diff: TreeDiff, path: Path, node: Node, baseline: Baseline | None) -> None:
    """What lies around the part that the baseline is for has no before."""
    root = diff.records[0]
    if baseline and path == baseline.path:
        keeps_rest = baseline.source.is_response or bool(baseline.record_id and not baseline.source.is_form)
        diff.compare(root, path, baseline.tree, unpacked(node), keeps_rest=keeps_rest)
    elif baseline and path == baseline.path[: len(path)]:
        for key, inner in unpacked(node).items():
            _compare_from(diff, (*path, key), inner, baseline)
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
        return exact or (None if self._sent.is_form else self._by_name.get(f" {last_name(path)}"))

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

    def add_unsent(self, root: Record) -> None:
        """A form says nothing of a box that is not ticked, or of a list with nothing chosen."""
        had = {value.path for value in root.values}
        for found in self._own if self._sent.is_form else ():
            if found.kind in ("box", "choice") and found.form and (found.name,) not in had:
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
        elif value.is_changed and after and not value.is_entered:
            self._trace_to_input(value, after)
        # In an editor of names and values, the label is only "Value", and the name is what was typed.
        if not named and value.key in self._page.typed and value.key != after:
            value.label = ""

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
                value.shown_after = value.shown_after or (given.row[0] if is_its_row else given.name)
                value.is_entered = True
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
    return ", ".join(control.words.get(part, part) for part in parts)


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


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text))


def _is_beside_the_point(root: Record, reduction: Reduction) -> bool:
    """A page that sends all its state is about the record that it changes, and not about the rest."""
    tree = reduction.sent.tree
    has_id = root.id or (type(tree) is dict and own_id(tree))
    changed = [value for value in root.changed if not value.noise]
    return bool(reduction.records[1:] and changed) and not (has_id or any(v.is_entered for v in changed))


def _name_in_address(sent: Document, known: Sequence[Document]) -> str:
    """The end of the address, where the site keeps records under their names."""
    name = "".join(sent.segments[-1:])
    if sent.method not in ("PUT", "PATCH", "DELETE") or MASK in name or not has_words(name):
        return ""
    trees = (each.tree for each in (sent, *known) if each.segments[-1:] == (name,))
    is_its_name = any(type(tree) is dict and name in map(tree.get, _NAMING[:2]) for tree in trees)
    return name if is_its_name or " " in name or _FILE_NAME.fullmatch(name) else ""


def _name_of(record: Record, reduction: Reduction, known: Sequence[Document]) -> str:
    """From its address or its own fields, or else the page's question, the pressed row, or a heading."""
    if not record.place and (name := _name_in_address(reduction.sent, known)):
        return name
    page = reduction.page
    own = (value for value in record.values if not (value.noise or value.is_flag or QUERY in value.path[:1]))
    texts = [(value, text) for value in own if (text := value.before or value.after)]
    outermost_first = sorted(texts, key=lambda pair: len(pair[0].path))
    by_key = {
        last_name(value.path): text
        for value, text in reversed(outermost_first)
        if has_words(text) or len(value.path) == 1
    }
    names = [by_key[key] for key in _NAMING if key in by_key and (record.place or not reduction.records[1:])]
    if record.place:
        names += [text for value, text in texts if has_words(text) and not ID_NAME.search(value.key)]
        within = f" of {record.holder.name}" if record.holder and record.holder.place else ""
        return names[0] if names else f"{record.place[-2:][0]} {record.id}".strip("* ") + within
    address = "/".join(reduction.sent.segments[-2:])
    if address and MASK not in address and _is_beside_the_point(record, reduction):
        return address
    names += _QUOTED.findall(page.question)
    if record.kind == "sent":
        names += [
            text for value, text in texts if value.is_entered and not value.shown_after and has_words(text)
        ]
    sent, headings = reduction.sent, page.headings
    # Here the address says in words what goes, and a heading that says otherwise is only the page's.
    if sent.method == "DELETE" and sent.segments and not (sent.address_id or texts or query_of(sent.address)):
        headings = tuple(text for text in headings if words_in(text) == words_in(sent.segments[-1]))
    names += [*filter(has_words, page.row), *headings, address]
    return next((name for name in names if MASK not in name), "")
