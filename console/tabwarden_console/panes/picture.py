"""Draws a screenshot with characters, so it needs no graphics protocol and works through tmux and ssh."""

import base64
import io

from PIL import Image, ImageDraw, ImageOps
from rich.color import Color
from rich.segment import Segment, Segments
from rich.style import Style

from tabwarden.errors import TabwardenError
from tabwarden_console.source import Picture

_SHADES = " .:-=+*%"
_OUTLINE = "#"
_MAGNIFIED_PIXELS = 3
"""Of the page to a cell's width: about where text can be read."""
Box = tuple[float, float, float, float]
Rgb = tuple[int, int, int]


def decode(picture: Picture) -> Image.Image:
    try:
        return Image.open(io.BytesIO(base64.b64decode(picture.data))).convert("RGB")
    except (OSError, ValueError):
        raise TabwardenError("The browser sent a picture that cannot be read. Take it again.") from None


def _window(picture: Picture, columns: int, rows: int, magnified: bool) -> Box:
    """The part of the page to show, as x, y, width and height."""
    if not magnified:
        return 0, 0, picture.width, picture.height
    x, y, width, height = picture.box or (0, 0, 0, 0)
    scale = max(_MAGNIFIED_PIXELS, 1.2 * width / columns, 1.2 * height / (2 * rows))
    across, down = min(picture.width, scale * columns), min(picture.height, scale * 2 * rows)
    left = min(max(0, x + (width - across) / 2), picture.width - across)
    top = min(max(0, y + (height - down) / 2), picture.height - down)
    return left, top, across, down


def draw(
    picture: Picture, image: Image.Image, columns: int, rows: int, *, outline: Rgb | None, magnified: bool
) -> Segments:
    """Two pixels to a cell. With no `outline` colour the terminal has none, and shades stand in."""
    left, top, across, down = _window(picture, columns, rows, magnified)
    scale = min(columns / across, 2 * rows / down)
    width, lines = max(1, round(across * scale)), max(1, round(down * scale / 2))
    height = 2 * lines if outline else lines
    ratio = image.width / picture.width
    crop = [round(edge * ratio) for edge in (left, top, left + across, top + down)]
    small = image.crop((crop[0], crop[1], crop[2], crop[3])).resize((width, height), Image.Resampling.LANCZOS)
    frame = Image.new("1", small.size)
    if picture.box:
        x, y, box_width, box_height = picture.box
        xs = [(edge - left) * width / across for edge in (x, x + box_width)]
        ys = [(edge - top) * height / down for edge in (y, y + box_height)]
        ImageDraw.Draw(frame).rectangle((xs[0] - 1, ys[0] - 1, xs[1] + 1, ys[1] + 1), outline=1)
    cells = _coloured(small, frame, outline) if outline else _shaded(small, frame)
    margin = Segment(" " * ((columns - width) // 2))
    return Segments([segment for line in cells for segment in (margin, *line, Segment.line())])


def _coloured(image: Image.Image, frame: Image.Image, outline: Rgb) -> list[list[Segment]]:
    image.paste(outline, mask=frame)
    data, width = image.tobytes(), image.width
    pixels = [Color.from_rgb(*data[start : start + 3]) for start in range(0, len(data), 3)]
    return [
        [Segment("▀", Style.from_color(pixels[at], pixels[at + width])) for at in range(start, start + width)]
        for start in range(0, len(pixels), 2 * width)
    ]


def _shaded(image: Image.Image, frame: Image.Image) -> list[list[Segment]]:
    greys, marks = ImageOps.autocontrast(image.convert("L")).tobytes(), frame.convert("L").tobytes()
    text = "".join(
        _OUTLINE if marked else _SHADES[(255 - grey) * len(_SHADES) // 256]
        for grey, marked in zip(greys, marks, strict=True)
    )
    return [[Segment(text[start : start + image.width])] for start in range(0, len(text), image.width)]
