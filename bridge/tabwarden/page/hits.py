"""Describes an element to an agent or to the operator."""

import re
from itertools import islice

from tabwarden.page.context import region_of, text_of
from tabwarden.page.element import Element
from tabwarden.page.icons import is_picture
from tabwarden.page.inventory import TOP_FRAME, Inventory
from tabwarden.page.nameless import guess_label
from tabwarden.page.records import is_surface
from tabwarden.page.states import active_name, states_of
from tabwarden.page.target_context import LEVEL_BREAK, context_of
from tabwarden.reply import Hit
from tabwarden.text import inert, quote, shorten

_ICON_GLYPH = re.compile("[\ue000-\uf8ff]")
"""Only the page's own font can draw one."""


def name_of(page: Inventory, element: Element) -> str:
    """The accessible name or, for what is no control, its text."""
    return element.name or ("" if element.interactive else text_of(page, element))


def hit_for(page: Inventory, element: Element, branch_depth: int = 0) -> Hit:
    name = name_of(page, element)
    is_nameless = element.interactive and not any(map(str.isalnum, name))
    needs_label = is_nameless or is_picture(element) or is_surface(page, element)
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


def readable(name: str) -> str:
    """Without its icons, and the spaces that set them off."""
    return _ICON_GLYPH.sub("", name).strip()


def title_of(hit: Hit, limit: int | None = 80) -> str:
    """Such as: button "Refund"."""
    kind = hit.role
    if kind in ("generic", "none"):
        kind = "clickable" if hit.interactive else inert(shorten(hit.tag, 40))
    if name := readable(hit.name):
        return f"{kind} {quote(name, limit)}"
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
    if readable(hit.name) and hit.label:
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
