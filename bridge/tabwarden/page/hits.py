"""Describes an element to an agent or to the operator, guessing a label where it has no name."""

import re
from itertools import islice

from tabwarden.page.cells import Place, places_of
from tabwarden.page.context import ROWS, region_of, row_of, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import TOP_FRAME, Inventory
from tabwarden.page.states import active_name, states_of
from tabwarden.page.tables import controls_in
from tabwarden.page.target_context import LEVEL_BREAK, context_of, lineage_of
from tabwarden.reply import Hit
from tabwarden.text import inert, quote, shorten, squeeze

_SHORT_LABEL = 50
_SHAPES = frozenset({"circle", "ellipse", "rect", "polygon", "polyline", "line", "path"})
_PICTURES = _SHAPES | {"img", "svg", "canvas", "i", "span", "div", "a", "li"}
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_STYLING = re.compile(
    r"ui|fa[srlb]?|bi|mdi|js|ng|btn|button|icons?|glyphicon|svg|img|widget|corner|all|state|default|content|"
    r"helper|front|only|scope|binding|pristine|valid|xs|sm|md|lg|xl|solid|regular|outlined?|material|stroke|fill"
)
_COLOUR = re.compile(r"(?:^|;)\s*(?:background(?:-color)?|fill)\s*:\s*([a-z]+)\s*(?:;|$)")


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


def _clues(element: Element) -> list[str]:
    attrs = element.attrs
    source = attrs.get("src", "")
    file = "" if source.startswith("data:") else source.rpartition("/")[2].partition(".")[0][:30]
    symbol = (attrs.get("href") or attrs.get("xlink:href", "")) if element.tag == "use" else ""
    colours = [attrs.get("fill", ""), attrs.get("data-color", ""), *_COLOUR.findall(attrs.get("style", ""))]
    return [
        *(colour for colour in colours if colour.isalpha() and colour not in ("none", "currentColor")),
        element.tag if element.tag in _SHAPES - {"path"} else "",
        *(attrs.get(name, "") for name in ("name", "data-icon", "data-testid", "id", "class")),
        symbol.rpartition("#")[2],
        file,
    ]


def hint_in_markup(page: Inventory, element: Element) -> str:
    """An icon's meaning is often only in its class or file name: "fa-trash", "destroy", "star.png"."""
    parts = (part for part in islice(page.walk(element), 4) if part.visible == element.visible)
    clues = " ".join(clue for part in parts for clue in _clues(part))
    words = dict.fromkeys(word.lower() for word in _WORD.findall(clues[:500]))
    return " ".join([word for word in words if not _STYLING.fullmatch(word)][:6])


def is_picture(element: Element) -> bool:
    """Whether it shows, if anything, only what its style or its geometry draws."""
    return not element.content and bool(element.attrs) and element.tag in _PICTURES and not element.name


def guess_label(page: Inventory, element: Element) -> str:
    if stated := squeeze(element.attrs.get("placeholder") or element.attrs.get("title", "")):
        return stated
    hint = hint_in_markup(page, element)
    if not element.interactive:
        # The squares of a board differ in nothing but their numbers.
        return " ".join([hint, *re.findall(r"(?<!\d)\d{1,2}$", element.attrs.get("id", ""))]) if hint else ""
    if not element.flags & Flag.FIELD:
        return hint or _text_beside(page, element, after=False)
    follows = element.role in ("checkbox", "radio", "switch")
    beside = _text_beside(page, element, after=follows)
    if follows:
        return beside or _text_beside(page, element, after=False) or hint
    # A paragraph that happens to come before a field is no label.
    return beside if 0 < len(beside) <= _SHORT_LABEL else hint or beside


def name_of(page: Inventory, element: Element) -> str:
    """The accessible name or, for what is no control, its text."""
    return element.name or ("" if element.interactive else text_of(page, element))


def hit_for(page: Inventory, element: Element, branch_depth: int = 0) -> Hit:
    name = name_of(page, element)
    needs_label = is_picture(element) or (element.interactive and not any(map(str.isalnum, name)))
    context = context_of(page, element)
    frame = page.frame_of(element)
    branch = [f"{up.kind} ({up.ref})" for up in islice(page.ancestors(element), branch_depth)]
    return Hit(
        ref=element.ref,
        role=element.role,
        name=shorten(name, 300),
        tag=element.tag,
        label=(shorten(guess_label(page, element), 80) or None) if needs_label else None,
        value=element.spoken_value and shorten(element.spoken_value, 300),
        states=states_of(page, element),
        active=active_name(page, element),
        visible=element.visible,
        interactive=element.interactive,
        href=element.attrs.get("href") if element.role == "link" else None,
        row=shorten(context.row, 300) or None,
        column=shorten(context.column, 300) or None,
        group=LEVEL_BREAK.join(shorten(group, 80) for group in context.groups) or None,
        region=region_of(page, element) or None,
        ancestors=branch or None,
        frame_id=frame.id,
        frame=frame.origin if frame.id != TOP_FRAME else None,
    )


def title_of(hit: Hit, limit: int | None = 80) -> str:
    """Such as: button "Refund"."""
    kind = hit.role
    if kind in ("generic", "none"):
        kind = "clickable" if hit.interactive else inert(shorten(hit.tag, 40))
    if hit.name:
        return f"{kind} {quote(hit.name, limit)}"
    return f"{kind} near {quote(hit.label, limit)}" if hit.label else kind


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _telling_groups(hit: Hit) -> str:
    """The innermost two that the line does not give already. A link's address says as much as they do."""
    if not hit.group or not hit.interactive or (hit.href and not hit.href.startswith(("#", "javascript:"))):
        return ""
    groups = [group for group in hit.group.split(LEVEL_BREAK) if quote(group, 40) not in (hit.region or "")]
    return LEVEL_BREAK.join(shorten(group, 40) for group in groups[-2:])


def line_for(hit: Hit, *, row: bool = True, place: bool = True) -> str:
    """One line that lets an agent choose this element and act on it."""
    parts = [hit.ref, title_of(hit)]
    if hit.name and hit.label:
        parts.append(f"near {quote(hit.label)}")
    if hit.value:
        parts.append(f"= {quote(hit.value, 60)}")
    if states := hit.states + ([] if hit.visible else ["hidden"]):
        parts.append(f"[{', '.join(states)}]")
    if hit.active:
        parts.append(f"active option {quote(hit.active, 60)}")
    if place and hit.href:
        parts.append(f"-> {quote(hit.href, 80)}")
    if row and hit.row and words_of(hit.row) - words_of(f"{hit.name} {hit.label or ''}"):
        parts.append(f"in row {quote(hit.row, 100)}")
    if hit.column and hit.interactive and words_of(hit.column) - words_of(hit.name):
        parts.append(f"in column {quote(hit.column, 60)}")
    if row and (groups := _telling_groups(hit)):
        parts.append(f"under {quote(groups, None)}")
    if place and hit.region:
        parts.append(f"in {hit.region}")
    if place and hit.frame:
        parts.append(f"in frame {hit.frame_id} ({inert(hit.frame)})")
    if place and hit.ancestors:
        parts.append(f"under {inert(' < '.join(hit.ancestors))}")
    return " ".join(parts)
