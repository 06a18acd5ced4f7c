"""What a page says about a write that it is sending: its fields, its headings and its question."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from tabwarden.page.context import dialog_around, naming_cells, row_of, row_text, text_cells, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.entries import Entries, Input, opener_of
from tabwarden.page.hits import name_of
from tabwarden.page.inventory import Inventory
from tabwarden.page.records import is_dialog
from tabwarden.page.roles import DIALOGS

FieldKind = Literal["text", "choice", "box", "hidden", "button"]

_PATH = re.compile(r"^(?:\w+://[^/]*)?([^?#]*).*", re.DOTALL)
_MAX_HEADINGS = 6
_QUESTION_REACH = 6
_QUESTION_EDGES = DIALOGS | {"main"}
_QUESTION = re.compile(r"[?？؟]")
_OUTER = frozenset({"banner", "navigation", "contentinfo", "complementary"})


@dataclass(frozen=True)
class PageField:
    """One control, or all that a form sends under one name."""

    name: str
    label: str
    kind: FieldKind
    now: tuple[str, ...]
    """As a form would send it."""
    loaded: tuple[str, ...] | None
    """None for one that came later."""
    words: dict[str, str] = field(default_factory=dict)
    """What the page calls each value that it offers."""
    form: int = 0
    is_entered: bool = False
    element_ids: tuple[int, ...] = (0,)
    """The one that speaks for it comes first."""
    is_shut_away: bool = False
    """Its whole form is out of sight, as in a closed dialog."""

    @property
    def element_id(self) -> int:
        return self.element_ids[0]


@dataclass(frozen=True)
class Surroundings:
    url: str = ""
    fields: tuple[PageField, ...] = ()
    """Those near the latest input come first."""
    headings: tuple[str, ...] = ()
    """The one most likely to name the record comes first."""
    question: str = ""
    form_action: str = ""
    """As it is written on the form of the latest input."""
    inputs: tuple[Input, ...] = ()
    """Those since the last write, or else the one before it."""
    is_after_input: bool = False
    """Whether there has been any since."""
    typed: tuple[str, ...] = ()
    """What has been put in fields since the page loaded."""
    has_subject: bool = True
    """False if its first heading is only that of one section among several."""
    opener: Input | None = None
    """The press that opened the latest input's dialog, if the write is known to be for its row."""

    def for_record(self, ids: Collection[str]) -> "Surroundings":
        """One dialog may serve all the rows of a list. Only the write's ids show which it is for."""
        opener = opener_of(self.inputs)
        return (
            replace(self, opener=opener)
            if opener and not set(ids).isdisjoint(opener.marks.values())
            else self
        )

    def as_posted(self) -> "Surroundings":
        """A form that comes back with an error holds what was sent, and not what is stored."""
        return replace(self, fields=tuple(replace(found, loaded=None) for found in self.fields))

    @property
    def row(self) -> tuple[str, ...]:
        """That of the latest input, or of the one that opened its dialog or its form."""
        return self.row_input.row if self.row_input else ()

    @property
    def row_input(self) -> Input | None:
        return self.opener or next((given for given in reversed(self.inputs) if given.row), None)


def surroundings_of(page: Inventory, entries: Entries, coming: Sequence[Input] = ()) -> Surroundings:
    """`coming` are inputs that have not been made yet."""
    inputs = (*entries.inputs, *coming) or ((entries.spent,) if entries.spent else ())
    latest = next(filter(None, (page.elements.get(given.element_id) for given in reversed(inputs))), None)
    form = latest and _form_of(page, latest)
    headings = _headings(page, latest)
    # Beside fields, a question is their label. What was set before a dialog opened is not beside it.
    is_filled = any(given.sets_field and inputs[-1].dialog in (0, given.dialog) for given in inputs)
    return Surroundings(
        page.url,
        _fields(page, entries, form or (latest and row_of(page, latest))),
        tuple(filter(None, (text_of(page, heading) for heading in headings))),
        entries.question or (_question(page, latest) if latest and not is_filled else ""),
        form.attrs.get("action", "") if form else "",
        inputs,
        is_after_input=bool(entries.inputs),
        typed=tuple(entries.typed),
        has_subject=not _is_section(page, headings),
    )


def _form_of(page: Inventory, element: Element) -> Element | None:
    return next((up for up in page.ancestors(element) if up.tag == "form"), None)


def _type_of(control: Element) -> str:
    return control.attrs.get("type", "").lower() if control.tag == "input" else control.tag


def _fields(page: Inventory, entries: Entries, near: Element | None) -> tuple[PageField, ...]:
    groups: defaultdict[tuple[int, str, int], list[Element]] = defaultdict(list)
    for control in page.elements.values():
        if control.tag in ("input", "select", "textarea", "button") and not control.flags & Flag.DISABLED:
            name = control.attrs.get("name", "")
            if name or control.tag != "button":
                form = _form_of(page, control)
                is_shared = name and (form or _type_of(control) in ("radio", "checkbox"))
                groups[form.id if form else 0, name, 0 if is_shared else control.id].append(control)
    nearby = {element.id for element in page.walk(near)} if near else set()
    fields = [_field(page, entries, controls, form) for (form, _, _), controls in groups.items()]
    fields.sort(key=lambda found: (found.element_id not in nearby, bool(not nearby and not found.is_entered)))
    return tuple(fields)


def _field(page: Inventory, entries: Entries, controls: list[Element], form: int) -> PageField:
    # Frameworks put a hidden "no" before a checkbox of the same name.
    shown = [control for control in controls if _type_of(control) != "hidden"]
    first = (shown or controls)[0]
    kind, label, words = _type_of(first), name_of(page, first) if shown else "", {}
    if kind == "select":
        words = {
            _value_of(page, option): option.name or text_of(page, option) for option in _options(page, first)
        }
    elif kind == "radio" or (kind == "checkbox" and len(shown) > 1):
        words = {_value_of(page, box): _words_for(page, box) for box in shown}
        label = next((up.name for up in islice(page.ancestors(first), 6) if "group" in up.role), "")
    kinds: dict[str, FieldKind] = {
        "hidden": "hidden",
        "checkbox": "box",
        "submit": "button",
        "button": "button",
    }
    return PageField(
        first.attrs.get("name") or first.attrs.get("id", ""),
        label.rstrip(":* "),
        "choice" if words else kinds.get(kind, "text"),
        _sent_by(page, controls, None),
        None if first.id in entries.late else _sent_by(page, controls, entries),
        words,
        form,
        any(control.id in entries.entered for control in controls),
        (first.id, *(control.id for control in controls if control is not first)),
        is_shut_away=bool(form) and not page.elements[form].visible and not first.visible,
    )


def _options(page: Inventory, select: Element) -> Iterable[Element]:
    return (element for element in page.walk(select) if element.tag == "option")


def _value_of(page: Inventory, choice: Element) -> str:
    return choice.attrs.get("value", text_of(page, choice) if choice.tag == "option" else "on")


def _words_for(page: Inventory, box: Element) -> str:
    """A box that picks its row goes by that row."""
    row = row_of(page, box)
    words = naming_cells(page, row_text(page, row).split(" · "), [row])[0] if row else ""
    return words or name_of(page, box)


def _sent_by(page: Inventory, controls: list[Element], loaded: Entries | None) -> tuple[str, ...]:
    state = loaded.as_loaded if loaded else lambda control: control
    values = []
    for control in controls:
        match _type_of(control):
            case "select":
                values += [
                    _value_of(page, o) for o in _options(page, control) if state(o).flags & Flag.SELECTED
                ]
            case "checkbox" | "radio":
                values += [_value_of(page, control)] if state(control).flags & Flag.CHECKED else []
            case "submit" | "button" | "image" | "reset":
                pass
            case _:
                values.append(state(control).value or "")
    return tuple(values)


def _leads_home(page: Inventory, heading: Element) -> bool:
    links = (child.attrs.get("href", "") for child in page.children(heading) if child.role == "link")
    here = _PATH.sub(r"\1", page.url).rstrip("/")
    above = (_PATH.sub(r"\1", href).rstrip("/") + "/" for href in links if href.startswith(("/", "http")))
    return not heading.own_text and here.startswith(tuple(above))


def _headings(page: Inventory, latest: Element | None) -> list[Element]:
    """A dialog's come before the page's, and a site's own name is left out."""
    dialog = latest and dialog_around(page, latest)
    found = [
        heading
        for heading in page.elements.values()
        if heading.role == "heading"
        and heading.visible
        and _OUTER.isdisjoint(up.role for up in page.ancestors(heading))
        and not _leads_home(page, heading)
    ]
    inner = {element.id for element in page.walk(dialog)} if dialog else set()
    found.sort(key=lambda heading: (heading.id not in inner, _level_of(heading)))
    return found[:_MAX_HEADINGS]


def _level_of(heading: Element) -> str:
    return heading.attrs.get("aria-level") or heading.tag[1:]


def _is_section(page: Inventory, headings: list[Element]) -> bool:
    levels = [_level_of(heading) for heading in headings[:3]]
    is_in_dialog = headings and dialog_around(page, headings[0])
    return len(levels) == 3 and len(set(levels)) == 1 and levels[0] != "1" and not is_in_dialog


def _question(page: Inventory, pressed: Element) -> str:
    """What the page asks beside the button that answers it."""
    if row_of(page, pressed) and not any(map(is_dialog, page.ancestors(pressed))):
        return ""
    for holder in islice(page.ancestors(pressed), _QUESTION_REACH):
        links = {element.id for element in islice(page.walk(holder), 1000) if element.role in _OUTER}
        if asked := next(filter(_QUESTION.search, text_cells(page, holder, links).split(" · ")), None):
            return asked
        if holder.role in _QUESTION_EDGES:
            break
    return ""
