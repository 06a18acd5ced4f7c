"""Moving through time from any pane: step, jump, and play at a chosen speed."""

import asyncio
import re
from bisect import bisect_right

from tabwarden.errors import TabwardenError
from tabwarden.session.state import StepRecord
from tabwarden_console.desk import Desk
from tabwarden_console.ink import clock_time
from tabwarden_console.panes.timeline import TimelinePane
from tabwarden_console.screens.command_line import OwnCommand

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
_SHORTEST_GAP, _LONGEST_GAP = 0.5, 3.0
"""At normal speed: an agent's burst can still be followed, and a coffee break is skipped."""
_PLACE = re.compile(r"#?([0-9]{1,9})|([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?")


class Player:
    def __init__(self, desk: Desk, timeline: TimelinePane) -> None:
        self._desk, self._view, self._timeline = desk, desk.view, timeline

    def own_commands(self) -> dict[str, OwnCommand]:
        return {"step": OwnCommand((), self._jump, "step NUMBER, or a time such as 14:05")}

    def can(self, name: str) -> bool:
        return bool(self._view.state.steps)

    def _after(self, step: StepRecord | None) -> StepRecord | None:
        """The timeline's filter applies, so that stepping visits what a search found."""
        steps = self._timeline.steps
        place = bisect_right(steps, step.id, key=lambda other: other.id) if step else len(steps)
        return steps[place] if place < len(steps) else None

    def do_next_step(self) -> None:
        self._view.playing = False
        following = self._after(self._view.past)
        if following or not self._view.recorded:
            self._view.go_to(following)

    def do_previous_step(self) -> None:
        self._view.playing = False
        steps, here = self._timeline.steps, self._view.past or self._view.leading_step
        if here and (place := bisect_right(steps, here.id - 1, key=lambda other: other.id)):
            self._view.go_to(steps[place - 1])
        elif steps and not self._view.past:
            self._view.go_to(steps[0])

    def do_jump(self) -> None:
        self._desk.prompt("step ")

    def _jump(self, place: str) -> None:
        steps = self._view.state.steps
        if not steps:
            raise TabwardenError("There are no steps yet.")
        if not (parts := _PLACE.fullmatch(place.replace(",", ""))):
            raise TabwardenError("Give a step's number, as in step 42, or a time, as in step 14:05.")
        if parts[1]:
            step = steps.get(int(parts[1]))
            missing = f"There is no step {parts[1]}. They run from {min(steps)} to {max(steps)}."
        else:
            wanted = f"{parts[2]:0>2}:{parts[3]}:{parts[4] or '00'}"
            later = (step for step in steps.values() if clock_time(step.at) >= wanted)
            # The nearest, rather than the first, since a session may run past midnight.
            step = min(later, key=lambda step: clock_time(step.at), default=None)
            missing = (
                f"No step came at or after {wanted}. The last was at {clock_time(steps[max(steps)].at)}."
            )
        if not step:
            raise TabwardenError(missing)
        if all(step is not listed for listed in self._timeline.steps):
            self._timeline.set_filter("")
        self._view.playing = False
        self._view.go_to(step)

    def do_play(self) -> None:
        view = self._view
        view.playing = not view.playing and bool(self._timeline.steps)
        if view.playing and not self._after(view.past):
            view.go_to(self._timeline.steps[0])
        self._desk.start("play", self._play)

    async def _play(self) -> None:
        view = self._view
        while view.playing and (here := view.past) and (following := self._after(here)):
            gap = min(max(following.at - here.at, _SHORTEST_GAP), _LONGEST_GAP)
            await asyncio.sleep(gap / view.speed)
            if view.playing and view.past is here:
                view.go_to(following)
                self._desk.redraw()
        view.playing = False
        self._desk.redraw()

    def do_faster(self, places: int = 1) -> None:
        place = SPEEDS.index(self._view.speed) + places
        self._view.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, place))]
        self._desk.start("play", self._play)

    def do_slower(self) -> None:
        self.do_faster(-1)
