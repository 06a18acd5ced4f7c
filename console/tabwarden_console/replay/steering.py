"""The commands that steer a replay: step, run on, skip, point a lost step elsewhere, and stop."""

from functools import partial
from typing import Literal

from tabwarden.page.hits import hit_for, title_of
from tabwarden.replay.progress import ReplayCommand, ReplayProgress, StepReport
from tabwarden.reply import Hit
from tabwarden_console.desk import Desk
from tabwarden_console.screens.boxes import CarefulPicker, Choice
from tabwarden_console.screens.layout import Layout


class Steering:
    def __init__(self, desk: Desk, layout: Layout) -> None:
        self._desk, self._view, self._layout = desk, desk.view, layout

    @property
    def _progress(self) -> ReplayProgress | None:
        """That of a replay that can be steered."""
        progress = self._view.replay
        return progress if progress and not progress.is_over and self._desk.can_act else None

    @property
    def _lost(self) -> StepReport | None:
        progress = self._progress
        report = progress.steps[progress.position] if progress and progress.state == "stuck" else None
        return report if report and report.divergence and report.divergence.is_lost else None

    def can(self, name: str) -> bool:
        if not (progress := self._progress):
            return False
        if name in ("replay_step", "replay_skip"):
            return progress.state != "running"
        return name != "replay_point" or self._lost is not None

    def is_risky(self, name: str) -> bool:
        """Whether a held key, or a letter of a word, could carry the replay past something unread."""
        state = self._progress.state if self._progress else None
        if name == "replay_step":
            return state == "stuck"
        return name in ("replay_run", "replay_skip") and state != "running"

    def _send(self, do: Literal["step", "run", "hold", "skip", "stop"]) -> None:
        self._view.go_live()
        self._desk.attempt(lambda controls: controls.replay.command(ReplayCommand(do=do)))

    def do_replay_step(self) -> None:
        self._send("step")

    def do_replay_run(self) -> None:
        self._send("hold" if self._progress and self._progress.state == "running" else "run")

    def do_replay_skip(self) -> None:
        self._send("skip")

    async def do_replay_stop(self) -> None:
        choices = [
            Choice("Stop it", partial(self._send, "stop"), "The steps that are left do not run"),
            Choice("Go on", lambda: None),
        ]
        await self._desk.app.push_screen(CarefulPicker("Stop the replay?", choices, self._desk))

    def _retarget(self, report: StepReport, ref: str) -> None:
        if self._lost and self._lost.index == report.index:
            self._view.go_live()
            self._desk.attempt(
                lambda controls: controls.replay.command(ReplayCommand(do="retarget", ref=ref))
            )
        else:
            self._desk.say("The replay has moved on, so nothing was sent.", "doubtful")

    def _choice(self, report: StepReport, hit: Hit) -> Choice:
        place = " · ".join(filter(None, [hit.row, hit.region]))
        about = f"Runs the step now: {report.summary[:200]}\non {title_of(hit)} ({hit.ref}) {place[:200]}"
        run = partial(self._retarget, report, hit.ref)
        return Choice(f"{hit.ref} {title_of(hit, 40)}", run, place, about=about)

    def _look_for_it(self, report: StepReport) -> None:
        self._view.go_live()
        self._view.picked_tab = report.tab_id
        self._layout.focus(self._layout.inventory)
        key = self._desk.keymap.label("replay_point")
        self._desk.say(f"Put the cursor on the element, and press {key} again.", "accent")

    async def do_replay_point(self) -> None:
        report, layout, tab = self._lost, self._layout, self._view.tab
        if not report or not report.divergence:
            return
        hits = list(report.divergence.candidates)
        on_its_page = tab and tab.id == report.tab_id and not self._view.past
        if layout.focused is layout.inventory and on_its_page and layout.inventory.selected:
            pointed = hit_for(*layout.inventory.selected)
            hits = [pointed, *(hit for hit in hits if hit.ref != pointed.ref)]
        if not hits:
            self._look_for_it(report)
            return
        choices = [self._choice(report, hit) for hit in hits]
        choices.append(Choice("Another element…", partial(self._look_for_it, report), "from the inventory"))
        await self._desk.app.push_screen(CarefulPicker("Point the step at", choices, self._desk))
