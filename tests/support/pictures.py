"""Reading the colours of a picture that the bridge sent."""

import base64
import io

from PIL import Image

RED, GREEN = (255, 0, 0), (0, 255, 0)


def decode(data):
    return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")


def is_near(pixel, colour):
    """JPEG shifts colours a little."""
    return all(abs(got - wanted) < 24 for got, wanted in zip(pixel, colour, strict=True))


def shows(image, colour):
    return any(is_near(pixel, colour) for _, pixel in image.getcolors(image.width * image.height))
