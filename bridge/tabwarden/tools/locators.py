"""From a ref, a selector or a point to exactly one element, or to a refusal that offers candidates."""

from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element, parse_ref
from tabwarden.page.identity import Identity, lookalikes, what_became_of
from tabwarden.page.inventory import TOP_FRAME, Frame
from tabwarden.protocol.input import Point
from tabwarden.protocol.page import ElementAt, Focused
from tabwarden.reply import Hit
from tabwarden.text import quote

MAX_CANDIDATES = 10


async def resolve(view: View, ref_or_css: str) -> Element:
    element_id = parse_ref(ref_or_css)
    return await _by_selector(view, ref_or_css) if element_id is None else _by_ref(view, element_id)


def candidates_for(view: View, identity: Identity) -> list[Hit]:
    """What is now in the element's place, and what looks like it."""
    page, restricted = view.page, view.restricted
    found = [page.elements.get(identity.element_id), *lookalikes(page, identity)]
    unique = {element.id: element for element in found if element and element.id not in restricted}
    return view.show(list(unique.values())[:MAX_CANDIDATES])


def _by_ref(view: View, element_id: int) -> Element:
    page, memory = view.page, view.agent.memory
    identity = memory.identity(element_id)
    # The operator reads refs off a live inventory, so has always just seen what they mean.
    element = page.elements.get(element_id) if view.agent.is_operator else memory.resolve(page, element_id)
    if element and element.id not in view.restricted:
        return element
    if identity is None or element:
        raise Refused("not_found", f"There is no element e{element_id} in this tab. Use find to get a ref.")
    reason = what_became_of(page, identity)
    candidates = candidates_for(view, identity)
    advice = "Check which of these you mean:" if candidates else "Use find to get a new ref."
    raise Refused("stale", f"e{element_id} is not what you last saw: {reason}. {advice}", candidates)


async def _by_selector(view: View, selector: str) -> Element:
    found = await view.select(selector)
    matches = [element for element in found if element.visible] or found
    if not matches:
        raise Refused("not_found", f"Nothing matches {quote(selector)}. Use find to get a ref.")
    if len(matches) > 1:
        rest = (
            f" (find lists the other {len(matches) - MAX_CANDIDATES:,})" if matches[MAX_CANDIDATES:] else ""
        )
        message = f"{quote(selector)} matches {len(matches)} elements{rest}. Act on one by its ref:"
        raise Refused("ambiguous", message, view.show(matches[:MAX_CANDIDATES]))
    return matches[0]


def _into_frame(view: View, element: Element | None) -> Frame | None:
    """The frame that an iframe element shows, once the agent may use it."""
    frame = view.page.hosted.get(element.id) if element else None
    if frame and not view.may_see(frame):
        raise Refused(
            "unavailable", f"That is in a frame from {frame.origin}. Ask for it with frameId {frame.id}."
        )
    return frame


async def resolve_point(view: View, x: float, y: float) -> tuple[Element, Point]:
    """The element at a point of the tab's viewport, and that point in the element's own frame."""
    frame, point = view.page.frames[TOP_FRAME], Point(x=x, y=y)
    while True:
        found = await view.mirror.ask(frame, ElementAt(point=point))
        element = view.mirror.element(frame.document, found.node) if found else None
        if not (found and element):
            raise Refused("not_found", f"Nothing is at {x:g}, {y:g}. Points are CSS pixels in the viewport.")
        if (inner := _into_frame(view, element)) is None:
            return element, point
        frame, point = inner, found.point


async def resolve_focus(view: View) -> Element:
    frame = view.frame
    while True:
        element = view.mirror.element(frame.document, await view.mirror.ask(frame, Focused()))
        if (inner := _into_frame(view, element)) is None:
            return element or view.page.elements[frame.root]
        frame = inner
