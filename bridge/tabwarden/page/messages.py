"""The messages that a page has shown, as extension/page/messages.js saw them come and go."""

import re
from dataclasses import dataclass, field
from typing import Literal

_KEPT = 50
_BUSY = re.compile(r"\w+ing(?:(?: \w+){0,3} ?(?:…|\.\.\.))|loading|saving|please wait\W*", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Message:
    key: tuple[str, int]
    """Its document, and its number there."""
    addresses: tuple[str, ...]
    """Of its frame, and of those around that."""
    element_id: int
    """0 if it had gone before the inventory looked."""
    holder_id: int
    """The lasting element in which it appeared."""
    role: Literal["alert", "status", "spoken", "toast", "text"]
    """Only a screen reader says a `spoken` one. With no role, a `toast` floats and a `text` does not."""
    text: str
    state: Literal["showing", "over", "routine"]
    """A `routine` one turned out to be a clock's reading, or one of a rotation."""
    is_new: bool


def is_tick(before: str, after: str) -> bool:
    """Whether two texts differ in their numbers only."""
    return _DIGITS.sub("0", before) == _DIGITS.sub("0", after)


@dataclass
class MessageLog:
    """Those that appeared since the log began. One that was already showing has been told of."""

    messages: dict[tuple[str, int], Message] = field(default_factory=dict)
    dropped: int = 0
    """How many older ones came and went, and are not kept."""

    def note(self, message: Message) -> None:
        if message.is_new or message.key in self.messages:
            self.messages[message.key] = message
        if len(self.messages) > _KEPT:
            oldest = min(
                self.messages.values(), key=lambda m: (m.state != "routine", m.role not in ("text", "spoken"))
            )
            self.dropped += self.messages.pop(oldest.key).state == "over" and oldest.role != "spoken"

    def elements(self, state: str, *roles: str) -> set[int]:
        return {m.element_id for m in self.messages.values() if m.state == state and m.role in roles}

    def passed(self, documents: set[str]) -> list[Message]:
        """Those that have gone again, by themselves or with their document. The same words count once."""
        showing = [m for m in self.messages.values() if m.state == "showing" and m.key[0] in documents]
        said = {message.text for message in showing}
        # A widget narrates each key to a screen reader, and the last word says where it has got to.
        narration = [m.key for m in self.messages.values() if m.role == "spoken"][:-1]
        found: dict[str, Message] = {}
        for message in self.messages.values():
            is_over = message.state == "over" or (
                message.state == "showing" and message.key[0] not in documents and message.role != "text"
            )
            is_counting = any(
                (m.element_id, m.holder_id) == (message.element_id, message.holder_id)
                and is_tick(m.text, message.text)
                for m in showing
            )
            is_spinner = message.role != "alert" and _BUSY.fullmatch(message.text)
            if is_over and not (
                message.text in said or is_counting or is_spinner or message.key in narration
            ):
                found[message.text] = message
        return list(found.values())
