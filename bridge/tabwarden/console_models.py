"""Bodies of the console's private routes, for the server and its clients alike."""

from typing import Any

from pydantic import Field

from tabwarden.model import Model

MAX_WORD = 1000


class ToolInfo(Model):
    name: str
    description: str
    input_schema: dict[str, Any]


class TabPicture(Model):
    data: str
    """A JPEG in base64."""
    width: int
    height: int
    box: tuple[float, float, float, float] | None = None
    """The target's x, y, width and height, in the units of `width` and `height`."""


class AgentOrder(Model):
    agent: str
    tell: str | None = Field(default=None, min_length=1, max_length=MAX_WORD)
    end_plan: bool | None = None
    share: int | None = None
    take_back: int | None = None
    cut_off: bool | None = None
