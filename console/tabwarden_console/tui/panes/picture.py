"""Fits a screenshot to a pane: as characters, which any terminal shows, or as pixels."""

import base64
import io
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageOps
from rich.color import Color
from rich.segment import Segment, Segments
from rich.style import Style
from textual.geometry import Region

from tabwarden.console_models import TabPicture
from tabwarden.errors import TabwardenError

_SHADES = " .:-=+*%"
_OUTLINE = "#"
_CELL_PIXELS = 10
Box = tuple[float, float, float, float]
Rgb = tuple[int, int, int]


def decode(picture: TabPicture) -> Image.Image:
    try:
        return Image.open(io.BytesIO(base64.b64decode(picture.data))).convert("RGB")
    except (OSError, ValueError):
        raise TabwardenError("The browser sent a picture that cannot be read. Take it again.") from None


@dataclass(frozen=True)
class Framing:
    """How a picture fits into so many cells, each twice as high as it is wide."""

    picture: TabPicture
    columns: int
    rows: int
    magnified_to: int | None
    """Pixels of the page to a cell's width. None shows the whole page."""

    @property
    def window(self) -> Box:
        """The part of the page to show, as x, y, width and height."""
        picture, columns, rows = self.picture, self.columns, self.rows
        if not self.magnified_to:
            return 0, 0, picture.width, picture.height
        x, y, width, height = picture.box or (0, 0, 0, 0)
        scale = max(self.magnified_to, 1.2 * width / columns, 1.2 * height / (2 * rows))
        across, down = min(picture.width, scale * columns), min(picture.height, scale * 2 * rows)
        left = min(max(0, x + (width - across) / 2), picture.width - across)
        top = min(max(0, y + (height - down) / 2), picture.height - down)
        return left, top, across, down

    @property
    def cells(self) -> Region:
        *_, across, down = self.window
        scale = min(self.columns / across, 2 * self.rows / down)
        width = max(1, round(across * scale))
        return Region((self.columns - width) // 2, 0, width, max(1, round(down * scale / 2)))

    def _resample(
        self, image: Image.Image, size: tuple[int, int], pen: int
    ) -> tuple[Image.Image, Image.Image]:
        """The window at `size`, and a mask of the target's outline."""
        left, top, across, down = self.window
        ratio = image.width / self.picture.width
        crop = image.crop((left * ratio, top * ratio, (left + across) * ratio, (top + down) * ratio))
        frame = Image.new("1", size)
        if self.picture.box:
            x, y, width, height = self.picture.box
            xs = [(edge - left) * size[0] / across for edge in (x, x + width)]
            ys = [(edge - top) * size[1] / down for edge in (y, y + height)]
            corners = xs[0] - pen, ys[0] - pen, xs[1] + pen, ys[1] + pen
            ImageDraw.Draw(frame).rectangle(corners, outline=1, width=pen)
        return crop.resize(size, Image.Resampling.LANCZOS), frame

    def as_pixels(self, image: Image.Image, outline: Rgb) -> Image.Image:
        size = self.cells.width * _CELL_PIXELS, self.cells.height * 2 * _CELL_PIXELS
        sharp, frame = self._resample(image, size, pen=3)
        sharp.paste(outline, mask=frame)
        return sharp

    def as_characters(self, image: Image.Image, outline: Rgb | None) -> Segments:
        """Two pixels to a cell. With no `outline` colour the terminal has none, and shades stand in."""
        cells = self.cells
        small, frame = self._resample(image, (cells.width, cells.height * (2 if outline else 1)), pen=1)
        lines = _coloured(small, frame, outline) if outline else _shaded(small, frame)
        margin = Segment(" " * cells.x)
        return Segments([segment for line in lines for segment in (margin, *line, Segment.line())])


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
