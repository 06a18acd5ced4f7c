"""Tells records from panels. A record is one of several like things, and its text says which.

A sidebar, a toolbar or a form may be built like its neighbour, but its text is only what it shows just now.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tabwarden.change_words import DESTRUCTIVE, OPENERS, change_words, is_about_the_view, split_words
from tabwarden.page.element import Element, Flag
from tabwarden.page.icons import SHAPES, hint_in_markup, icon_words
from tabwarden.page.inventory import Inventory
from tabwarden.page.roles import DIALOGS

ROW_KEYS = ("data-id", "data-key")
_ROW_HINT = re.compile(r"(?:^|[\s_-])(?:row|item|card|entry|tile|thread|result)(?:$|\s|[_-]?\d)", re.I)
_PANEL_WORD = re.compile(
    "pane|panel|a?side|(?:side|tool|status|nav|menu|top)?bar|tools|drawer|tray|dock|palette|inspector|editor|"
    "tabs|workspace|layout|split|column|console|terminal|header|footer"
)
_PANEL_ROLES = frozenset({"toolbar", "tabpanel", "application", "log", "status"})
_PANEL_PARTS = frozenset({"tablist", "tabpanel", "tree", "log", "main", "navigation", "complementary"})
_MESSAGE_ROLES = frozenset({"status", "log", "timer", "marquee", "tooltip", "progressbar"})
_MESSAGE_WORDS = frozenset({"tip", "tips", "statusbar", "counter", "clock", "ticker"})
_LIKELY_MESSAGE_WORDS = _MESSAGE_WORDS | {"hint", "status", "log"}
_MESSAGE_START = re.compile(r"\s*(?:tip|hint) ?:", re.IGNORECASE)
_TOGGLES = frozenset({"checkbox", "radio", "switch"})
_TIDYING = frozenset({"clear", "reset", "cancel", "dismiss", "flush", "logout", "logoff", "signout"})
_GRAVE = (DESTRUCTIVE - _TIDYING) | {
    "approve", "accept", "confirm", "publish", "pay", "buy", "purchase", "transfer", "merge", "grant",
}  # fmt: skip
_LOOKED_AT = 200
_NEIGHBOURS = 3
"""On each side."""
_FEW_CONTROLS, _MANY_CONTROLS = 4, 12
_NODE_SIZE = 60


class Standing(Enum):
    NONE = auto()
    PANEL = auto()
    LONE = auto()
    """It is called a row or a card, and stands among other things."""
    PAIRED = auto()
    """One other box is built like it, and has none of its controls."""
    SERIAL = auto()
    """Several are, and no two have the same control, as with the lines of a form."""
    RECORD = auto()


class _Contents(NamedTuple):
    controls: frozenset[tuple[str, str]]
    """Each by its role and what it is called."""
    fields: int
    has_panel_part: bool
    messages: list[Element]
    has_prose: bool
    """Words that are no control's."""


def _called(element: Element) -> list[str]:
    """The last word of each class and of its id, which says what it is: "item" for "sidebar-item"."""
    return _last_words(element.attrs.get("class", "")[:500]) + _last_words(element.attrs.get("id", "")[:100])


@lru_cache(maxsize=5000)
def _last_words(tokens: str) -> list[str]:
    return [words[-1].lower() for token in tokens.split() if (words := re.findall("[A-Z]?[a-z]+", token))]


def is_message(element: Element, *, surely: bool = False) -> bool:
    """A tip, a status line, a counter or a log. What is only called a hint or a status may name a record."""
    if element.role in _MESSAGE_ROLES:
        return True
    if element.interactive:
        return False
    first = element.content[0] if element.content else 0
    is_announced = isinstance(first, str) and _MESSAGE_START.match(first)
    words = _MESSAGE_WORDS if surely else _LIKELY_MESSAGE_WORDS
    return bool(is_announced) or (bool(element.attrs) and not words.isdisjoint(_called(element)))


def _control_key(page: Inventory, control: Element) -> tuple[str, str]:
    words = control.name or icon_words(page, control)
    return control.role, re.sub(r"\d+", "", words)


def _tells(page: Inventory, control: Element) -> bool:
    return control.role != "generic" or bool(control.name or icon_words(page, control))


def _contents(page: Inventory, box: Element) -> _Contents:
    cache = page.cache("contents")
    if box.id not in cache:
        parts = list(islice(page.walk(box), 1, _LOOKED_AT))
        controls = [part for part in parts if part.interactive and part.tag != "option"]
        spoken: set[int] = set()
        for part in parts:
            if part.interactive or page.parents[part.id] in spoken:
                spoken.add(part.id)
        prose = (part.own_text for part in (box, *parts) if part.id not in spoken and part.visible)
        cache[box.id] = _Contents(
            frozenset(_control_key(page, control) for control in controls if _tells(page, control)),
            sum(c.visible and bool(c.flags & Flag.FIELD) and c.role not in _TOGGLES for c in controls),
            any(part.role in _PANEL_PARTS and part.visible for part in parts),
            list(filter(is_message, parts)),
            any(map(str.isalnum, "".join(prose))),
        )
    contents: _Contents = cache[box.id]
    return contents


def _first_class(element: Element) -> list[str]:
    return element.attrs.get("class", "").split()[:1]


def _are_alike(page: Inventory, one: Element, other: Element) -> bool:
    """They start alike, or end alike, as two cards do of which one has a badge or a picture on top."""
    if one.tag != other.tag or _first_class(one) != _first_class(other):
        return False
    starts = [
        [page.elements[child].tag for child in islice((p for p in box.content if type(p) is int), 3)]
        for box in (one, other)
    ]
    if starts[0] == starts[1]:
        return True
    ends = [[(child.tag, child.role) for child in page.children(box)[-2:]] for box in (one, other)]
    return ends[0] == ends[1] and len(ends[0]) == 2


def neighbours_of(page: Inventory, box: Element) -> list[Element]:
    """The siblings nearest to it, and the first few."""
    if (parent := page.parent(box)) is None:
        return []
    cache = page.cache("child places")
    if parent.id not in cache:
        cache[parent.id] = (ids := parent.child_ids), {child: at for at, child in enumerate(ids)}
    ids, places = cache[parent.id]
    at = places.get(box.id, 0)
    near = [*ids[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1], *ids[: _NEIGHBOURS + 1]]
    return [page.elements[sibling] for sibling in dict.fromkeys(near) if sibling != box.id]


def is_repeated(page: Inventory, box: Element) -> bool:
    """Whether a sibling is built the same way, as the cards of a list made of divs are."""
    return page.derived(
        ("is repeated", box.id),
        lambda: any(_are_alike(page, box, other) for other in neighbours_of(page, box)),
    )


def has_row_class(box: Element) -> bool:
    return bool(_ROW_HINT.search(f"{box.attrs.get('class', '')} {box.attrs.get('id', '')}"))


def is_node(page: Inventory, box: Element) -> bool:
    """A group of shapes with a caption, as in a diagram."""
    if box.tag != "g":
        return False
    parts = list(islice(page.walk(box), _NODE_SIZE + 1))
    captions = {page.parents[part.id] for part in parts if part.tag == "text" and part.visible}
    has_shape = any(part.tag in SHAPES for part in parts)
    is_layer = sum(child.tag == "g" and is_node(page, child) for child in page.children(box)[:3]) > 1
    return len(parts) <= _NODE_SIZE and has_shape and bool(captions) and not is_layer


def is_boxed_like_a_row(page: Inventory, box: Element) -> bool:
    """By its markup alone, which a panel may share."""
    # A card may sit inline, and is then known by the blocks in it.
    parts = (page.elements[part] for part in box.content[:4] if type(part) is int)
    is_box = box.flags & Flag.BLOCK or any(part.flags & Flag.BLOCK for part in parts)
    if not is_box or box.role in ("cell", "gridcell", "rowgroup", "list"):
        return False
    return any(key in box.attrs for key in ROW_KEYS) or has_row_class(box) or is_repeated(page, box)


def _shared_controls(page: Inventory, box: Element, others: list[Element]) -> float:
    """The share of its controls that the most alike of the others has too."""
    own = _contents(page, box).controls
    theirs = (_contents(page, other).controls for other in others)
    return max((len(own & other) / len(own | other) for other in theirs if own), default=0)


def shows_news(page: Inventory, box: Element) -> bool:
    return any(is_message(message, surely=True) for message in _contents(page, box).messages)


def has_counterpart(page: Inventory, box: Element, control: Element) -> bool:
    """Whether a box beside this one has such a control too."""
    key = _control_key(page, control)
    return any(key in _contents(page, other).controls for other in neighbours_of(page, box))


def panel_word(box: Element) -> str:
    """Such as "sidebar", if its markup calls it a panel of some kind."""
    if box.role in _PANEL_ROLES or box.tag == "aside":
        return "sidebar" if box.tag == "aside" else box.role
    return next(filter(_PANEL_WORD.fullmatch, _called(box)), "")


def is_surface(page: Inventory, control: Element) -> bool:
    """A canvas or a scrolling box that takes input, and is named only by all that it holds."""
    if control.role != "generic" or not control.interactive or "aria-label" in control.attrs:
        return False
    parts = list(islice(page.walk(control), 1, _NODE_SIZE + 2))
    is_full = sum(part.interactive for part in parts) > 2 or len(parts) > _NODE_SIZE
    return is_full and control.tag != "g" and not is_boxed_like_a_row(page, control)


def editor_around(page: Inventory, element: Element) -> Element | None:
    """For a field of many lines: the box in which it draws its text, which may be the field itself."""
    if not element.flags & Flag.EDITABLE or element.tag == "input":
        return None
    near = (
        up for up in islice(page.ancestors(element), 4) if up.role == "code" or panel_word(up) == "editor"
    )
    return next((up for up in near if _contents(page, up).fields < 2), element)


def _is_alone(page: Inventory, box: Element) -> bool:
    """As the last record of a list is, with at most a title or a header."""
    parent = page.parent(box)
    others = (other for other in neighbours_of(page, box) if other.visible)
    has_company = any(other.interactive or _contents(page, other).controls for other in others)
    is_list = parent and not {"list", "items", "rows", "cards", "results"}.isdisjoint(_called(parent))
    return bool(is_list or (parent and parent.tag not in ("body", "main", "form") and not has_company))


def is_dialog(box: Element) -> bool:
    """By its role, or by what its markup calls it."""
    return box.role in DIALOGS or not {"modal", "dialog"}.isdisjoint(_called(box))


def _is_a_dialogs_box(page: Inventory, box: Element) -> bool:
    """It is one or only wraps one. The closed ones beside it are built alike, and are no records."""
    if box.role != "generic" or any(key in box.attrs for key in ROW_KEYS):
        return False
    inner = page.children(box) if len(box.child_ids) == 1 and not box.own_text else []
    return any(map(is_dialog, [box, *inner]))


def standing_of(page: Inventory, box: Element) -> Standing:
    """Of a box that is marked as a row, a list item, an article or a dialog, or is boxed like one."""
    if box.role in ("row", "alertdialog") or box.tag == "g":
        return Standing.RECORD
    contents = _contents(page, box)
    is_furnished = contents.has_panel_part or contents.fields > 1
    if box.role == "dialog":
        return Standing.PANEL if is_furnished else Standing.RECORD
    if is_furnished and _is_a_dialogs_box(page, box):
        return Standing.PANEL
    is_item = box.role == "listitem"
    is_marked = is_item or box.role == "article" or any(key in box.attrs for key in ROW_KEYS)
    is_called_a_row = has_row_class(box) and "flex-row" not in box.attrs.get("class", "")

    def is_kin(other: Element) -> bool:
        is_like = is_marked or (is_called_a_row and has_row_class(other)) or _are_alike(page, box, other)
        return is_like and other.tag == box.tag and other.visible == box.visible

    kin = list(islice(filter(is_kin, neighbours_of(page, box)), _NEIGHBOURS + 1))
    shared = _shared_controls(page, box, kin)
    if contents.has_panel_part or (panel_word(box) and not (is_called_a_row or is_item)):
        # Panels may each have the same button to close them, and little else in common.
        return Standing.RECORD if shared > 0.5 and _are_not_just_closed(contents) else Standing.PANEL
    if shared:
        return Standing.RECORD
    if len(kin) > 1 or (kin and is_marked):
        return Standing.SERIAL
    if box.tag == "form" or (is_furnished and not is_item) or len(contents.controls) > _MANY_CONTROLS:
        return Standing.PANEL
    # "Row" and "card" are also words of layout.
    is_marked = is_marked or not {"item", "entry", "thread", "result"}.isdisjoint(_called(box))
    if not kin and (is_marked or (is_called_a_row and _is_alone(page, box))):
        return Standing.LONE if not is_item and shows_news(page, box) else Standing.RECORD
    return Standing.PANEL if contents.messages else Standing.PAIRED if kin else Standing.LONE


def _are_not_just_closed(contents: _Contents) -> bool:
    framing = {"close", "collapse", "expand", "minimize", "maximize", "hide", "toggle", "resize", "times"}
    return any(framing.isdisjoint(split_words(words)) and words != "×" for _, words in contents.controls)


@lru_cache(maxsize=500)
def _verbs_of(label: str) -> frozenset[str]:
    words = split_words(label)
    if words[:1] in (["yes"], ["ok"]):
        return frozenset({"confirm"})
    return frozenset(() if is_about_the_view(words) else change_words(label) - OPENERS)


def changes_named(page: Inventory, control: Element) -> frozenset[str]:
    if not control.interactive or control.flags & Flag.FIELD:
        return frozenset()
    words = control.name[:80] if any(map(str.isalnum, control.name)) else hint_in_markup(page, control)
    if any(sign in control.name for sign in "🗑❌"):
        words += " delete"
    verbs = _verbs_of(words)
    # "Start" may be the title of a tab.
    opens_a_part = control.role == "tab" or re.match("#.", control.attrs.get("href", ""))
    return verbs & _GRAVE if opens_a_part else verbs


def is_grave(page: Inventory, control: Element) -> bool:
    """Whether it names a change that must not reach the wrong record, as Delete and Pay do."""
    return not _GRAVE.isdisjoint(changes_named(page, control))


def _is_a_sections_own(page: Inventory, box: Element, element: Element) -> bool:
    """A button that none of the like boxes around has, as each section of a sidebar has its own."""
    is_button = element.role == "button" or element.attrs.get("href") == "#"
    if box.role == "listitem" or not is_button or not _control_key(page, element)[1]:
        return False
    return bool(_contents(page, box).messages) or not changes_named(page, element)


def is_row_for(page: Inventory, box: Element, standing: Standing, element: Element) -> bool:
    """Where it is in doubt whether a box is a record, that depends on what the element would lose."""
    # What stands beside a search box is what it has found just now.
    if element.role == "searchbox" and box.role == "generic":
        is_marked = has_row_class(box) or any(key in box.attrs for key in ROW_KEYS)
        if not (is_marked or has_counterpart(page, box, element)):
            return False
    match standing:
        case Standing.RECORD:
            return True
        case Standing.PAIRED | Standing.LONE if not element.interactive:
            return True
        case Standing.SERIAL if _is_a_sections_own(page, box, element):
            return False
        case Standing.SERIAL:
            if not any(map(str.isalnum, element.name)) or element.role in _TOGGLES:
                return True
            # A box of nothing but named controls is a menu or a palette.
            contents = _contents(page, box)
            is_one_line = len(contents.controls) <= _FEW_CONTROLS and changes_named(page, element)
            return not element.flags & Flag.FIELD and bool(contents.has_prose or is_one_line)
        case Standing.PAIRED:
            # Two records may be in two states, one with Enable and one with Disable.
            leads_away = element.attrs.get("href", "#")[:1] not in ("#", "")
            return leads_away or element.role in _TOGGLES or bool(changes_named(page, element))
        case Standing.LONE:
            return is_grave(page, element)
    return False
