"""A picture of a tab's viewport, as one viewer may see it."""

from tabwarden.calls.view import View
from tabwarden.model import Model
from tabwarden.page.element import Element

LONGEST_EDGE = 1280
"""Models shrink larger pictures themselves, which would spoil the stated scale."""


class Picture(Model):
    data: str
    width: int
    height: int
    scale: float
    """Picture pixels for each CSS pixel."""
    left: float
    top: float
    """Where the picture starts in the viewport: not at 0, 0 once the person has pinched to zoom."""
    blanked: int
    box: list[int] | None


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
