"""Describes an element to an agent or to the operator."""

import re
from itertools import islice

from tabwarden.page.context import region_of, row_of, row_text, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import TOP_FRAME, Inventory
from tabwarden.page.labels import guess_label, is_picture
from tabwarden.reply import Hit
from tabwarden.text import inert, quote, shorten


def name_of(page: Inventory, element: Element) -> str:
    """The accessible name or, for what is no control, its text."""
    return element.name or ("" if element.interactive else text_of(page, element))


def hit_for(page: Inventory, element: Element, branch_depth: int = 0) -> Hit:
    name = name_of(page, element)
    needs_label = is_picture(element) or (element.interactive and not any(map(str.isalnum, name)))
    row = row_of(page, element)
    frame = page.frame_of(element)
    branch = [f"{up.kind} ({up.ref})" for up in islice(page.ancestors(element), branch_depth)]
    return Hit(
        ref=element.ref,
        role=element.role,
        name=shorten(name, 300),
        tag=element.tag,
        label=(shorten(guess_label(page, element), 80) or None) if needs_label else None,
        value=shorten(element.value, 300) if element.value is not None else None,
        states=element.states + (["password"] if element.flags & Flag.SECRET else []),
        visible=element.visible,
        interactive=element.interactive,
        href=element.attrs.get("href") if element.role == "link" else None,
        row=shorten(row_text(page, row), 300) if row else None,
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


def line_for(hit: Hit, *, row: bool = True, place: bool = True) -> str:
    """One line that lets an agent choose this element and act on it."""
    parts = [hit.ref, title_of(hit)]
    if hit.name and hit.label:
        parts.append(f"near {quote(hit.label)}")
    if hit.value:
        parts.append(f"= {quote(hit.value, 60)}")
    if states := hit.states + ([] if hit.visible else ["hidden"]):
        parts.append(f"[{', '.join(states)}]")
    if place and hit.href:
        parts.append(f"-> {quote(hit.href, 80)}")
    if row and hit.row and words_of(hit.row) - words_of(f"{hit.name} {hit.label or ''}"):
        parts.append(f"in row {quote(hit.row, 100)}")
    if place and hit.region:
        parts.append(f"in {hit.region}")
    if place and hit.frame:
        parts.append(f"in frame {hit.frame_id} ({inert(hit.frame)})")
    if place and hit.ancestors:
        parts.append(f"under {inert(' < '.join(hit.ancestors))}")
    return " ".join(parts)
