"""Tells a deliberate decision from a key that was meant for something else."""

import math
import time
from collections.abc import Callable

READING_SECONDS = 0.5
"""A card must have been on show for this long."""
REPEAT_SECONDS = 0.75
"""Terminals do not say that a key is held, and X11 waits 0.66 s before the first repeat."""
TYPING_SECONDS = 0.25
"""A letter this soon after another is part of a word."""


class KeyGuard:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._card_id: str | None = None
        self._shown_at = self._typed_at = -math.inf
        self._pressed_at: dict[str, float] = {}

    def show(self, card_id: str | None) -> None:
        """Says which card the operator can see now."""
        if card_id != self._card_id:
            self._card_id = card_id
            self.look_again()

    def look_again(self) -> None:
        self._shown_at = self.clock()

    @property
    def settled(self) -> bool:
        """Whether the card has been on show for long enough to have been seen."""
        return self._card_id is not None and self.clock() - self._shown_at >= READING_SECONDS

    def objection(self, key: str, *, to_card: bool = True, lag: float = 0) -> str | None:
        """Why `key`, pressed `lag` seconds ago, must not decide anything."""
        at = self.clock() - lag
        if self._repeats(key, at):
            return "the key was held or repeated"
        if to_card and (self._card_id is None or at - self._shown_at < READING_SECONDS):
            return "the card had only just appeared"
        if at - self._typed_at < TYPING_SECONDS:
            return "you were typing"
        return None

    def is_hasty(self, key: str, opened_at: float, lag: float = 0) -> bool:
        """Whether `key` came too soon to be a choice in a box that opened at `opened_at`."""
        at = self.clock() - lag
        return at - opened_at < READING_SECONDS or self._repeats(key, at)

    def _repeats(self, key: str, at: float) -> bool:
        return at - self._pressed_at.get(key, -math.inf) < REPEAT_SECONDS

    def pressed(self, key: str, *, typing: bool, lag: float = 0) -> None:
        """Every key is noted, refused or not, so that holding one down never gets through."""
        self._pressed_at[key] = self.clock() - lag
        if typing:
            self._typed_at = self._pressed_at[key]
