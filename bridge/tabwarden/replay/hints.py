"""What the exports need to know of a step's page. Replay itself uses none of it."""

from typing import Literal

from pydantic import Field

from tabwarden.model import Model


class Lookup(Model):
    """One call in a Playwright locator's chain."""

    by: Literal["role", "text", "test_id", "css", "having_text", "having_exactly", "nth", "frame"]
    value: str = ""
    name: str = ""
    """With a role, the accessible name."""
    exact: bool = False
    place: int = 0


class Choice(Model):
    """The option or the radio that a step chose."""

    label: str
    value: str
    selectors: list[list[str]] = Field(default_factory=list)
    locator: list[Lookup] = Field(default_factory=list)
    """Only a radio has these two."""


class Hints(Model):
    locator: list[Lookup] = Field(default_factory=list)
    drop_locator: list[Lookup] = Field(default_factory=list)
    choices: list[Choice] = Field(default_factory=list)
    was_checked: bool = False
    checks: bool | None = None
    """The state that the step gave a checkbox or its like."""
    is_editable: bool = False
    is_visible: bool = True
    shown: list[str] = Field(default_factory=list)
    """Runs of text that the step brought into view in its own frame."""

    @property
    def frame_locator(self) -> list[Lookup]:
        """The part of the locator that leads into the element's frame."""
        ends = (place for place, lookup in enumerate(self.locator, 1) if lookup.by == "frame")
        return self.locator[: max(ends, default=0)]
