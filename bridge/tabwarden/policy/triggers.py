"""What an agent did to set a write off, as a request grant is bound to it."""

import re
from dataclasses import dataclass

from pydantic import ConfigDict

from tabwarden.change_words import OPENERS, change_words
from tabwarden.model import Model
from tabwarden.page.labels import timeless
from tabwarden.text import quote

_LATE_SECONDS = 5
"""How long after its press a control may still send its request, as behind a countdown to undo it."""
_NUMBER = re.compile(r"\d+")


class Trigger(Model):
    model_config = ConfigDict(frozen=True)

    action: str
    role: str = ""
    name: str = ""

    @classmethod
    def of(cls, action: str, role: str = "", name: str = "") -> "Trigger":
        """As in a path, numbers do not count: "Refund order 7" is the same control as "Refund order 8"."""
        return cls(action=action, role=role, name=_NUMBER.sub("*", timeless(name)))

    @property
    def text(self) -> str:
        if self == TYPING:
            return "typing"
        if self == HOUSEKEEPING:
            return "any input, if it has nothing that was entered and is not a Save's or a Delete's first"
        return " ".join(filter(None, [self.action, self.role, self.name and quote(self.name, 40)]))


TYPING = Trigger(action="type")
"""In any text field, since a page saves its draft whichever of them was edited."""
HOUSEKEEPING = Trigger(action="housekeeping")
"""For what a page sends beside a change, or to keep its layout, whichever control was used."""


@dataclass
class TriggerTrail:
    """A tab's latest trigger, and whether an earlier one may be the true one."""

    latest: Trigger | None = None
    has_written: bool = False
    """Since the latest."""
    _owing_since: float = -_LATE_SECONDS
    """When a control that is named for a change was pressed, if it has sent nothing since."""

    def note(self, trigger: Trigger, now: float) -> None:
        self.latest, self.has_written = trigger, False
        if self.owes_change:
            self._owing_since = now

    @property
    def owes_change(self) -> bool:
        """Whether the latest control is named for a change, and has sent nothing yet."""
        return bool(self.latest and change_words(self.latest.name) - OPENERS) and not self.has_written

    def of_write(self, now: float) -> Trigger | None:
        """None when it is in doubt. Otherwise typing at once would pass a slow Publish off as an autosave."""
        return None if self.latest == TYPING and now - self._owing_since < _LATE_SECONDS else self.latest

    def note_write(self) -> None:
        self.has_written = True
        if self.latest != TYPING:
            self._owing_since = -_LATE_SECONDS
