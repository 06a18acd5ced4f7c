"""What a Recorder step's selectors and frame match in the live page."""

from collections.abc import AsyncIterator

from tabwarden.calls.view import View
from tabwarden.page.element import Element
from tabwarden.page.inventory import Frame, Inventory
from tabwarden.page.selectors import chain_of
from tabwarden.replay.flow import Target

_DRAWN = ("canvas", "svg", "video", "img")


def frame_for(page: Inventory, target: Target | None, url: str) -> Frame | None:
    """`url` names the frame from which the target's indices count, if that is not the top one."""
    frame = next((frame for frame in page.frames.values() if frame.url == url), page.top)
    for host in target.frames if target else ():
        inside = [f for f in page.frames.values() if f.host and page.frame_of(page.elements[f.host]) is frame]
        inside.sort(key=lambda child: page.positions[child.root])
        frame = inside[host.index] if host.index < len(inside) else None
    return frame


async def alternatives(view: View, target: Target, url: str) -> AsyncIterator[list[Element]]:
    """What each of the target's chains matches, for those that match anything."""
    frame = frame_for(view.page, target, url)
    if frame is None or frame not in view.frames:
        return
    if not target.selectors:
        yield [view.page.elements[frame.root]]
    for chain in target.selectors:
        links = [link for part in chain for link in chain_of(part, plain="css")]
        if found := await view.follow(links, [frame]):
            yield found


async def select(view: View, target: Target, url: str = "") -> list[Element]:
    """The one element that an alternative names, preferring what shows. Several if none is that exact."""
    best: list[Element] = []
    async for found in alternatives(view, target, url):
        shown = [element for element in found if element.visible]
        if len(shown) == 1:
            return shown
        best = best or shown or found
    return best


def _depends_on_the_point(page: Inventory, element: Element) -> bool:
    if element.tag == "canvas" or element.role == "slider" or "usemap" in element.attrs:
        return True
    # The middle of a backdrop or of a card may well be a button that nobody pressed.
    is_container = any(part.interactive and part is not element for part in page.walk(element))
    return is_container and element.tag != "select" if element.tag not in _DRAWN else not element.name


async def point_of(
    view: View, element: Element, offset: tuple[float, float] | None
) -> tuple[float, float] | None:
    """Where in the tab to press, or None if any point of the element is as good as another."""
    if offset is None or not element.visible or not _depends_on_the_point(view.page, element):
        return None
    await view.mirror.ask_about(element, "reveal", x=offset[0], y=offset[1])
    left, top, width, height = await view.mirror.request("boxOf", **view.mirror.address(element))
    return (left + offset[0], top + offset[1]) if 0 <= offset[0] < width and 0 <= offset[1] < height else None
