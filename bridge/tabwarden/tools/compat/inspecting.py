"""Aliases that read the inventory in ways of their own."""

from collections.abc import Iterator
from typing import Literal

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import Inventory
from tabwarden.reply import Reply
from tabwarden.text import count, quote, squeeze
from tabwarden.tools.compat.alias import Alias, Translation
from tabwarden.tools.debug.paging import page_of
from tabwarden.tools.filtering import Cursor
from tabwarden.tools.page_slice import PAGE_SLICE
from tabwarden.tools.read import READ
from tabwarden.tools.targets import resolve

_MAX_SECTION = 1500


def _all_text(page: Inventory, element: Element) -> str:
    """Hidden text too. It stops at frames."""
    runs: list[str] = []
    stack: list[int | str] = [element.id]
    while stack:
        part = stack.pop()
        if isinstance(part, str):
            runs.append(part)
        elif (inner := page.elements[part]).tag not in UNRENDERED_TAGS:
            stack += [" ", *inner.content[::-1], " "]
    return squeeze("".join(runs))


def _controlled_by(page: Inventory, element: Element) -> Iterator[Element]:
    ids = " ".join(element.attrs.get(name, "") for name in ("aria-controls", "aria-owns", "list")).split()
    frame = page.frame_of(element) if ids else None
    for other in page.elements.values() if frame else ():
        if other.attrs.get("id") in ids and page.frame_of(other) == frame:
            yield other


class Reveal(Alias):
    """Reads a dropdown's options, or the text of tab panels or folded sections, without opening them."""

    kind: Literal["dropdown", "tabs", "accordion"]
    ref: str | None = None
    cursor: Cursor = None

    def translate(self) -> Translation:
        subject = f"the hidden parts of {quote(self.ref) if self.ref else 'the page'}"
        return self.variant(READ, lambda call, given: call.plan_reading(given, "read", subject, given.reveal))

    def _is_part(self, element: Element) -> bool:
        if self.kind == "dropdown":
            return element.tag == "option" or element.role == "option" or element.role.startswith("menuitem")
        if self.kind == "tabs":
            return element.role == "tabpanel"
        folds = element.flags & (Flag.EXPANDED | Flag.COLLAPSED) and "aria-controls" in element.attrs
        return element.tag == "details" or bool(folds)

    async def reveal(self, view: View) -> Outcome:
        page, restricted = view.page, view.restricted
        root = await resolve(view, self.ref) if self.ref else view.root
        roots = [root, *(far for near in page.walk(root) for far in _controlled_by(page, near) if self.ref)]
        parts = {
            e.id: e for top in roots for e in page.walk(top) if e.id not in restricted and self._is_part(e)
        }
        lines = []
        for part in parts.values():
            text = " ".join(_all_text(page, body) for body in [*_controlled_by(page, part)] or [part])
            hit = hit_for(page, part)
            lines.append(
                line_for(hit, row=False, place=False)
                + ("" if text == hit.name else f": {quote(text, _MAX_SECTION)}")
            )
        summary = count(len(parts), "option" if self.kind == "dropdown" else "section")
        advice = "" if parts else ". The page may build them only on a click."
        reply, shown = page_of(summary + advice, lines, self.cursor)
        reply.hits, reply.matched = view.show(list(parts.values())[shown]), len(parts)
        return Outcome(reply, summary)


def _relation(one: list[float], other: list[float]) -> str:
    sides = []
    for axis, (before, after) in ((1, ("above", "below")), (0, ("left of", "right of"))):
        if one[axis] + one[axis + 2] <= other[axis]:
            sides.append(before)
        elif other[axis] + other[axis + 2] <= one[axis]:
            sides.append(after)
    return f"is {' and '.join(sides)}" if sides else "overlaps"


class Inspect(Alias):
    """Describes an element with its box in the tab's viewport, or says how `refA` lies to `refB`."""

    kind: Literal["element", "geometry", "relation"] = "element"
    ref: str | None = None
    selector: str | None = None
    ref_a: str | None = None
    ref_b: str | None = None

    @property
    def targets(self) -> list[str | None]:
        return [self.ref_a, self.ref_b] if self.kind == "relation" else [self.ref or self.selector]

    def translate(self) -> Translation:
        if not all(self.targets):
            needed = "`refA` and `refB`" if self.kind == "relation" else "`ref` or `selector`"
            raise Refused("invalid", f"To inspect {self.kind}, give {needed}.")
        return self.variant(PAGE_SLICE, _plan_inspect)

    async def measure(self, view: View) -> Outcome:
        elements = [await resolve(view, target or "") for target in self.targets]
        boxes = [await view.mirror.request("boxOf", **view.mirror.address(e)) for e in elements]
        hits = view.show(elements)
        lines = [
            "{}: x {:g}, y {:g}, {:g} wide, {:g} high".format(line_for(hit), *box)
            for hit, box in zip(hits, boxes, strict=True)
        ]
        if self.kind == "relation":
            lines.insert(0, f"{hits[0].ref} {_relation(*boxes)} {hits[1].ref}")
        records = [hit.to_json() | {"box": box} for hit, box in zip(hits, boxes, strict=True)]
        return Outcome(Reply(text="\n".join(lines), hits=hits, records=records), self.kind)


async def _plan_inspect(call: ToolContext, given: Inspect) -> PreparedCall:
    subject = " and ".join(quote(target or "") for target in given.targets)
    return await call.plan_reading(given, "inspect", subject, given.measure)
