"""A picture of a tab's viewport, as one viewer may see it."""

from tabwarden.calls.view import View
from tabwarden.page.element import Element
from tabwarden.protocol.commands import Picture

LONGEST_EDGE = 1280
"""Models shrink larger pictures themselves, which would spoil the stated scale."""


async def take_picture(
    view: View, target: Element | None = None, *, mime_type: str = "image/jpeg", quality: int = 80
) -> Picture:
    restricted = view.restricted
    taken = await view.mirror.request(
        "picture",
        open=[frame.document for frame in view.page.frames.values() if frame.root not in restricted],
        target=view.mirror.address(target) if target else None,
        longest_edge=LONGEST_EDGE,
        mime_type=mime_type,
        quality=quality,
    )
    return Picture.model_validate(taken)
