"""Which of a recording's steps are one agent's, so that its history is read a page at a time."""

from array import array
from bisect import bisect_right, insort
from collections.abc import Sequence

from tabwarden.reply import Reply


class StepIndex:
    def __init__(self) -> None:
        self._finished, self._moving = array("I"), array("I")
        self._places: dict[int | None, str] = {}

    def note(self, step: int, reply: Reply) -> None:
        insort(self._finished, step)
        here = reply.navigation.to if reply.navigation else reply.url
        if (
            reply.navigation
            or (reply.effect and reply.tabs)
            or here not in (None, self._places.get(reply.tab_id))
        ):
            insort(self._moving, step)
        if here:
            self._places[reply.tab_id] = here

    def __contains__(self, step: int) -> bool:
        place = bisect_right(self._finished, step)
        return place > 0 and self._finished[place - 1] == step

    @property
    def latest(self) -> int:
        return self._finished[-1] if self._finished else 0

    def after(self, step: int) -> Sequence[int]:
        return self._finished[bisect_right(self._finished, step) :]

    def moving_after(self, step: int) -> Sequence[int]:
        """Those that led to another page, or found a tab at one."""
        return self._moving[bisect_right(self._moving, step) :]
