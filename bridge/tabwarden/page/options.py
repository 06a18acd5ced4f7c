"""The options of a list, with or without ARIA: what they are called, and which are chosen."""

import re
from collections.abc import Iterator
from itertools import islice

from tabwarden.page.context import text_of, text_runs
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.nameless import guess_label
from tabwarden.page.roles import OPTIONS, TOGGLES
from tabwarden.text import fold, squeeze

_ITEM = re.compile(r"(?:^|[\s_-])(?:item|option)(?:\s|$)", re.IGNORECASE)
_CHECKED = re.compile(r"(?<!un-)(?<!not-)(?<![a-z])(?:checked|ticked)(?:\s|$)")
_SELECTED = re.compile(r"(?<!un-)(?<!not-)(?<![a-z])(?:selected|chosen)(?:\s|$)")
_DISABLED = re.compile(r"(?<![a-z])disabled(?:\s|$)")
_TICK_ICON = re.compile(r"(?<![a-z])(?:check|checkmark|tick)(?![a-z])")
_TICKS = "✓✔☑"
_PARTS = 30


def is_stated_option(element: Element) -> bool:
    """Whether its role says that it is one of a choice."""
    return (
        element.role in OPTIONS | TOGGLES
        or element.role in ("tab", "gridcell")
        or "aria-pressed" in element.attrs
    )


def options_in(page: Inventory, part: Element, depth: int = 0) -> list[Element]:
    """Those with an option's role, and what is laid out and pressed like them. `part` may be one itself."""
    if part.tag == "select" or part.flags & Flag.EDITABLE or part.id in page.hosted or depth > _PARTS:
        return []
    inner = [option for child in page.children(part) for option in options_in(page, child, depth + 1)]
    if is_stated_option(part):
        return [part, *(option for option in inner if option.role in OPTIONS)]
    if len(inner) > 1 or (inner and (is_stated_option(inner[0]) or not part.interactive)):
        return inner
    is_item = part.interactive or part.role == "listitem" or _ITEM.search(part.attrs.get("class", ""))
    return [part] if is_item and not part.flags & Flag.FIELD and text_of(page, part) else inner


def lines_of(page: Inventory, element: Element) -> list[str]:
    runs = text_runs(page.elements.__getitem__, element, lambda e: element.visible and not e.visible)
    lines = (squeeze(line).strip(f"{_TICKS} ") for line in "".join(islice(runs, 200)).split("\n"))
    return list(filter(None, lines))


def label_of(page: Inventory, option: Element) -> str:
    label = option.name or text_of(page, option) or guess_label(page, option)
    return label.strip(f"{_TICKS} ") or label


def short_label_of(page: Inventory, option: Element) -> str:
    """Without the description that an option may have on a line of its own."""
    label, lines = label_of(page, option), lines_of(page, option)
    return lines[0] if lines and label.startswith(f"{lines[0]} ") else label


def _other_labels(page: Inventory, option: Element) -> list[str]:
    labels = [*lines_of(page, option)[:1], text_of(page, option)]
    row = page.parent(option)
    if option.role == "gridcell" and row and row.child_ids[0] == option.id:
        labels.append(text_of(page, row))
    return labels


def key_of(label: str) -> str:
    """The form in which labels are compared."""
    return fold(squeeze(label))


def keys_of(page: Inventory, option: Element) -> set[str]:
    return {key_of(label) for label in (label_of(page, option), *_other_labels(page, option)) if label}


def matches_for(page: Inventory, options: list[Element], wanted: str) -> list[Element]:
    """By label, then by label in any case, then by value, then by first line."""
    key = key_of(wanted)
    return (
        [option for option in options if label_of(page, option) == squeeze(wanted)]
        or [option for option in options if key_of(label_of(page, option)) == key]
        or [option for option in options if option.attrs.get("value") == wanted]
        or [option for option in options if key in keys_of(page, option)]
    )


def with_note(page: Inventory, options: list[Element], wanted: str) -> str:
    """The whole label, if just one begins with `wanted` and only a note follows: "Default (five labels)"."""
    start = f"{key_of(wanted)} "
    begun = [label for option in options if fold(label := label_of(page, option)).startswith(start)]
    return begun[0] if len(begun) == 1 and fold(begun[0]).startswith((f"{start}(", f"{start}[")) else wanted


def is_disabled(option: Element) -> bool:
    return bool(option.flags & Flag.DISABLED or _DISABLED.search(option.attrs.get("class", "")))


def _own_parts(page: Inventory, option: Element) -> Iterator[Element]:
    """Up to the options that are nested in it."""
    for part in islice(page.walk(option), 1, _PARTS):
        if part.role in OPTIONS:
            return
        yield part


def _ticks_in(page: Inventory, option: Element) -> list[Element]:
    return [
        part
        for part in _own_parts(page, option)
        if (part.own_text and part.own_text in _TICKS)
        or (_TICK_ICON.search(part.attrs.get("class", "")) and not text_of(page, part).strip(_TICKS))
    ]


def tick_of(page: Inventory, option: Element) -> bool | None:
    """Whether it is ticked, or None if it has no place for a tick."""
    attrs = option.attrs
    if option.role in TOGGLES or "aria-checked" in attrs or "aria-pressed" in attrs:
        return bool(option.flags & (Flag.CHECKED | Flag.PRESSED | Flag.MIXED))
    if box := next((part for part in _own_parts(page, option) if part.role == "checkbox"), None):
        return bool(box.flags & Flag.CHECKED)
    if "aria-selected" in attrs:
        return None
    is_marked = attrs.get("data-checked", "false") != "false" or attrs.get("data-state") == "checked"
    if is_marked or _CHECKED.search(attrs.get("class", "")) or option.own_text.startswith(tuple(_TICKS)):
        return True
    ticks = _ticks_in(page, option)
    return all(t.visible and not t.flags & Flag.TRANSPARENT for t in ticks) if ticks else None


def is_selected(option: Element) -> bool:
    """A list that is filtered by typing may say this of the option that is merely highlighted."""
    if "aria-selected" in option.attrs:
        return bool(option.flags & Flag.SELECTED)
    return bool(_SELECTED.search(option.attrs.get("class", "")))


def is_chosen(page: Inventory, option: Element) -> bool:
    tick = tick_of(page, option)
    return is_selected(option) if tick is None else tick
