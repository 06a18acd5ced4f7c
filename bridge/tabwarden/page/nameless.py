"""Describes what has no name: by what it is, what it belongs to, and where in that it lies."""

import re
from itertools import islice, takewhile

from tabwarden.page.cells import Place, places_of
from tabwarden.page.context import ROWS, row_of, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.icons import SHAPES, hint_in_markup, icon_words
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import gist
from tabwarden.page.records import is_message, is_node, is_surface, panel_word
from tabwarden.page.tables import controls_in
from tabwarden.page.target_context import context_of, lineage_of
from tabwarden.text import squeeze

_SHORT_LABEL = 50
_OWNER_REACH = 7
_SECTION_REACH, _SECTION_SIZE = 16, 400
_VAGUE = frozenset({"", "tabs", "pane", "panel", "layout", "split", "column"})
_SMALL, _OWNER_SIZE = 30, 80
"""Elements. A caption that lies further into a box is not that box's."""
_DRAWN = SHAPES | {"g", "use", "image"}
_NUMBER = r"-?\d{1,9}(?:\.\d{1,20})?"
_TRANSLATION = re.compile(rf"translate\(\s*({_NUMBER})(?:[\s,]+({_NUMBER}))?")
_SIDE = re.compile(r"\b(?:input|output|source|target|left|right|top|bottom)\b")


def _text_beside(page: Inventory, element: Element, *, after: bool) -> str:
    """The nearest text on one side, unless another control comes first."""
    current, cell = element, None
    # In what only looks like a table, the next box in the markup may be on another line.
    if any(up.tables for up in page.ancestors(element)):
        cell = next(places_of(page, lineage_of(page, element)), None)
    for parent in islice(page.ancestors(element), 3):
        if current.id not in parent.content:
            break
        if cell and current is cell.cell.element:
            return _text_on_line(page, cell, after=after)
        place = parent.content.index(current.id)
        nearby = parent.content[place + 1 : place + 5] if after else parent.content[max(place - 4, 0) : place]
        if not after and (label := _label_before_links(page, parent.content[max(place - 8, 0) : place])):
            return label
        for part in nearby if after else reversed(nearby):
            if isinstance(part, str):
                text = squeeze(part)
            elif page.elements[part].interactive:
                return ""
            else:
                text = text_of(page, page.elements[part]) if page.elements[part].visible else ""
            if text:
                return text
        if parent.role in ROWS or (parent is row_of(page, element) and parent.role == "generic"):
            break
        current = parent
    return ""


def _label_before_links(page: Inventory, before: list[int | str]) -> str:
    """A link to help may stand between a field and a label that is tied to nothing."""
    parts = [part for part in reversed(before) if isinstance(part, int) or part.strip()]
    elements = [page.elements[int(part)] for part in takewhile(lambda part: isinstance(part, int), parts)]
    label = next((element for element in elements if element.role != "link" and element.tag != "br"), None)
    is_free = label and label.tag == "label" and label.visible and "for" not in label.attrs
    return text_of(page, label) if label and is_free and not controls_in(page, label) else ""


def _text_on_line(page: Inventory, place: Place, *, after: bool) -> str:
    cells = place.line.cells
    at = cells.index(place.cell)
    for cell in cells[at + 1 : at + 5] if after else reversed(cells[max(at - 4, 0) : at]):
        if controls_in(page, cell.element):
            break
        if text := text_of(page, cell.element):
            return text
    above = [] if after else place.table.headers(place.number, place.cell)
    return text_of(page, above[-1]) if above and not context_of(page, place.cell.element).row else ""


def _caption(page: Inventory, box: Element) -> str:
    """Its name or its first words, unless those are a message or another control's."""
    cache = page.cache("caption")
    if box.id not in cache:
        given = "" if box.interactive and "aria-label" not in box.attrs else box.name
        cache[box.id] = gist(squeeze(given or _first_words(page, box))[:200])
    return str(cache[box.id])


def _first_words(page: Inventory, box: Element) -> str:
    stack = box.content[:_OWNER_SIZE][::-1]
    for _ in range(_OWNER_SIZE):
        if not stack:
            break
        if isinstance(part := stack.pop(), str):
            if any(map(str.isalpha, part)):
                return part
            continue
        child = page.elements[part]
        is_control = child.interactive and (child.role != "generic" or not child.flags & Flag.BLOCK)
        if child.visible and not is_message(child) and not (is_control and box.tag != "g"):
            stack += child.content[:_OWNER_SIZE][::-1]
    return ""


def _is_small(page: Inventory, box: Element) -> bool:
    cache = page.cache("is small")
    if box.id not in cache:
        cache[box.id] = next(islice(page.walk(box), _SMALL, None), None) is None
    return bool(cache[box.id])


def _owner(page: Inventory, element: Element) -> tuple[Element, str] | None:
    """The nearest box that can be called something, and what. A shape belongs to the node that it is in."""
    if element.tag in _DRAWN:
        groups = takewhile(lambda up: up.tag in ("g", "a"), page.ancestors(element))
        node = next((up for up in groups if is_node(page, up) or (up.name and not up.interactive)), None)
        return (node, _caption(page, node)) if node and _caption(page, node) else None
    for box in islice(page.ancestors(element), _OWNER_REACH):
        if box.tag in ("body", "html"):
            break
        is_named = box.name and (not box.interactive or "aria-label" in box.attrs)
        has_caption = is_named or (_is_small(page, box) and not is_message(box))
        if has_caption and 0 < len(caption := _caption(page, box)) <= _SHORT_LABEL:
            return box, caption
        if (word := panel_word(box)) not in _VAGUE and not _is_small(page, box):
            return box, word
    near = ((box, panel_word(box)) for box in islice(page.ancestors(element), 3))
    return next((owner for owner in near if owner[1] not in _VAGUE), None)


def _number(element: Element, *names: str) -> float:
    given = next((element.attrs[name] for name in names if name in element.attrs), "")
    return float(given) if re.fullmatch(_NUMBER, given) else 0


def _centre(page: Inventory, shape: Element, owner: Element) -> tuple[float, float]:
    """In its owner's units, as far as its attributes tell."""
    x = _number(shape, "cx", "x") + _number(shape, "width") / 2
    y = _number(shape, "cy", "y") + _number(shape, "height") / 2
    for up in (shape, *page.ancestors(shape)):
        if up is owner:
            break
        if moved := _TRANSLATION.search(up.attrs.get("transform", "")):
            x, y = x + float(moved[1]), y + float(moved[2] or 0)
    return x, y


def _side(page: Inventory, shape: Element, owner: Element) -> str:
    """The edge of its owner's body on which it lies."""
    bodies = (part for part in islice(page.walk(owner), _OWNER_SIZE) if part.tag in SHAPES and part.visible)

    def size(part: Element) -> tuple[float, float]:
        return (
            _number(part, "width") or 2 * _number(part, "r", "rx"),
            _number(part, "height") or 2 * _number(part, "r", "ry"),
        )

    body = max(bodies, key=lambda part: size(part)[0] * size(part)[1], default=shape)
    if body is shape or not all(size(body)) or shape.tag not in ("rect", "circle", "ellipse"):
        return ""
    (x, y), (middle_x, middle_y) = _centre(page, shape, owner), _centre(page, body, owner)
    across, down = (x - middle_x) / size(body)[0], (y - middle_y) / size(body)[1]
    if max(abs(across), abs(down)) < 0.45:
        return ""
    return ("left", "right")[across > 0] if abs(across) > abs(down) else ("top", "bottom")[down > 0]


def _what(page: Inventory, element: Element, owner: Element) -> str:
    words = icon_words(page, element)
    is_sideless = element.tag in SHAPES and not _SIDE.search(words)
    return f"{_side(page, element, owner)} {words}".strip() if is_sideless else words


def _numbered(page: Inventory, element: Element, owner: Element) -> str:
    """With a number if its owner has others of the same description: "output port 2"."""
    cache = page.cache("nameless parts")
    if owner.id not in cache:
        parts = islice(page.walk(owner), 1, _OWNER_SIZE)
        alike: dict[tuple[str, str], list[int]] = {}
        for part in parts:
            if part.visible and not part.name and (part.interactive or part.tag in SHAPES):
                alike.setdefault((_what(page, part, owner), part.kind), []).append(part.id)
        cache[owner.id] = alike
    what = _what(page, element, owner)
    twins = cache[owner.id].get((what, element.kind), [])
    return f"{what} {twins.index(element.id) + 1}".strip() if twins[1:] and element.id in twins else what


def _by_owner(page: Inventory, element: Element) -> str:
    """Such as "output port of Filter". A row is given with every control, so only a shape repeats it."""
    is_drawn = element.tag in _DRAWN
    row = None if is_drawn else row_of(page, element)
    if row:
        return _numbered(page, element, row) if icon_words(page, element) else ""
    is_in_grid = not is_drawn and any(up.tables for up in page.ancestors(element))
    has_row = is_in_grid and context_of(page, element).row
    owner, caption = (None if has_row else _owner(page, element)) or (None, "")
    if not owner:
        return icon_words(page, element)
    what = _numbered(page, element, owner)
    if not any(map(str.isalpha, what)):
        return f"{caption} {what}".strip()
    if is_drawn:
        return f"{what} of {caption}"
    return what if caption in what.split() else f"{what} in {caption}"


def _stated(element: Element) -> str:
    return squeeze(element.attrs.get("placeholder") or element.attrs.get("title", ""))


def _square_number(element: Element) -> list[str]:
    """The squares of a board differ in nothing but their numbers."""
    return re.findall(r"(?<!\d)\d{1,2}$", element.attrs.get("id", ""))


def picture_label(page: Inventory, picture: Element) -> str:
    """What it says of itself, which no change around it can outdate."""
    words = icon_words(page, picture)
    return _stated(picture) or (" ".join([words, *_square_number(picture)]) if words else "")


def _field_label(page: Inventory, field: Element, otherwise: str) -> str:
    follows = field.role in ("checkbox", "radio", "switch")
    beside = _text_beside(page, field, after=follows)
    if follows:
        return beside or _text_beside(page, field, after=False) or otherwise
    # A paragraph that happens to come before a field is no label.
    return beside if 0 < len(beside) <= _SHORT_LABEL else otherwise or beside


def _own_section(page: Inventory, field: Element) -> Element | None:
    """The section that shows its name and holds no other field. No text outside it labels the field."""
    around = islice(page.ancestors(field), _SECTION_REACH)
    section = next((up for up in around if up.role in ("region", "group") and up.name), None)
    if not section or section.name not in text_of(page, section):
        return None
    parts = list(islice(page.walk(section), _SECTION_SIZE))
    has_others = any(part.flags & Flag.FIELD and part.visible and part is not field for part in parts)
    return None if has_others or len(parts) == _SECTION_SIZE else section


def _face(page: Inventory, control: Element) -> str:
    """The words on a control that opens a list. Its role takes no name from them."""
    opens = control.role in ("combobox", "menu") and "aria-expanded" in control.attrs
    is_drawn = opens and control.tag != "select" and not control.flags & (Flag.EDITABLE | Flag.SECRET)
    return caption if is_drawn and len(caption := _caption(page, control)) <= _SHORT_LABEL else ""


def guess_label(page: Inventory, element: Element) -> str:
    if stated := _stated(element):
        return stated
    if not element.interactive:
        is_owned = element.tag in SHAPES and _owner(page, element)
        return _by_owner(page, element) if is_owned else picture_label(page, element)
    if element.flags & Flag.FIELD:
        beside, section = _field_label(page, element, ""), _own_section(page, element)
        if section and not (beside and beside in text_of(page, section)):
            return section.name
        is_label = beside and (len(beside) <= _SHORT_LABEL or element.role in ("checkbox", "radio", "switch"))
        return beside if is_label else _face(page, element) or _by_owner(page, element) or beside
    if face := _face(page, element):
        return face
    if is_surface(page, element):
        return icon_words(page, element)
    text = "" if element.name or element.tag in _DRAWN else text_of(page, element)
    if any(map(str.isalpha, text)) and (element.role == "row" or len(text) <= _SHORT_LABEL):
        return text
    if element.tag in _DRAWN or icon_words(page, element):
        return _by_owner(page, element)
    return _text_beside(page, element, after=False) or _by_owner(page, element)


def markup_label(page: Inventory, element: Element) -> str:
    """A label with every word of its markup. Stored flows and rules may name an element by this."""
    if stated := _stated(element):
        return stated
    hint = hint_in_markup(page, element)
    if not element.interactive:
        return " ".join([hint, *_square_number(element)]) if hint else ""
    if element.flags & Flag.FIELD:
        return _field_label(page, element, hint)
    return hint or _text_beside(page, element, after=False)
