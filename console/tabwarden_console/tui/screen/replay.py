"""The commands about flows: save steps as one, start a replay, and steer it."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.flows.model import Flow
from tabwarden.flows.variables import entered, secrets_of
from tabwarden.home import write_private
from tabwarden.page.hits import hit_for, title_of
from tabwarden.replay.progress import ReplayCommand, ReplayRequest, State, StepReport
from tabwarden.reply import Hit
from tabwarden.session.library import locate
from tabwarden.text import count
from tabwarden_console.terminal import command_line
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import FormField, FormModal, GuardedPicker, MenuItem
from tabwarden_console.tui.panes.timeline import TimelinePane
from tabwarden_console.tui.render.text import styled
from tabwarden_console.tui.screen.command_line import path_of
from tabwarden_console.tui.screen.layout import Layout

REPLAY_USAGE = "replay FILE [NAME=VALUE…] [BASE-URL]"


def _load_flow(path: Path, steps: range | None) -> Flow:
    # It brings every tool of the bridge with it, which would slow each start of the console.
    from tabwarden.flows.loader import load_flow

    return load_flow(path, steps)


def _fields_for(flow: Flow) -> dict[str, FormField]:
    """One for each secret, and for each typed value, by the name that `--set` gives it."""
    fields = {}
    for step in flow.steps:
        for name in secrets_of(step):
            fields[name] = FormField(name, "", "a secret", "Empty takes the stored secret.", secret=True)
        if step.variable and (name := step.variable) not in fields:
            fields[name] = FormField(name, hint=str(entered(step)), about="Empty enters it as recorded.")
    return fields


class FlowCommands:
    """Turns a session, or a range of its steps, into a flow: to replay now, or to save as a file."""

    def __init__(
        self, ctx: ScreenContext, timeline: TimelinePane, to_live: Callable[[], Awaitable[object]]
    ) -> None:
        self._ctx, self._timeline, self._to_live = ctx, timeline, to_live
        self._live = ctx.live or ctx

    def can(self, name: str) -> bool:
        return bool(self._ctx.view.state.steps)

    @property
    def _own_file(self) -> Path:
        view = self._ctx.view
        return view.history.recording.path if view.history.recording else Path(view.state.recording)

    async def _load(self, path: Path, steps: range | None) -> Flow | None:
        with self._ctx.reporting():
            if (flow := await asyncio.to_thread(_load_flow, path, steps)).steps:
                return flow
            self._ctx.say("No step here went anywhere or did anything, so there is no flow.", "doubtful")
        return None

    def replay_typed(self, line: str) -> None:
        words = shlex.shlex(line, posix=True)
        # A backslash belongs to a path on Windows, and # may be part of a value.
        words.whitespace_split, words.escape, words.commenters = True, "", ""
        try:
            name, *rest = words
        except ValueError:
            raise TabwardenError(f"Write it as: {REPLAY_USAGE}, and close any quotes.") from None
        given: dict[str, str] = {}
        for word in rest:
            key, is_value, value = word.partition("=")
            given |= {key: value} if is_value and "/" not in key else {"": word}
        self._ctx.app.call_later(self.offer_replay, locate(self._ctx.home, path_of(name)), None, given)

    async def do_replay(self) -> None:
        await self.offer_replay(self._own_file, self._timeline.marked)

    async def offer_replay(
        self, path: Path, steps: range | None = None, given: dict[str, str] | None = None
    ) -> None:
        """`given` holds values by name, and the base URL under no name."""
        controls = self._live.controls
        if not controls:
            self._ctx.say(f"A replay needs a browser. Run: tabwarden replay {command_line(path)}", "doubtful")
            return
        if not (flow := await self._load(path, steps)):
            return
        base = FormField("base URL", hint="as recorded", about="Moves the flow to another host or port.")
        fields = {"": base} | _fields_for(flow)
        for name, value in (given or {}).items():
            fields.setdefault(name, FormField(name)).value = value

        async def submit() -> Callable[[], Awaitable[object]]:
            values = {name: field.value for name, field in fields.items() if name and field.value}
            base_url = base.value.strip() or None
            await controls.start_replay(ReplayRequest(flow=flow, base_url=base_url, values=values, held=True))
            self._live.view.go_live()
            return self._to_live

        about = f"{count(len(flow.steps), 'step')}, in {self._live.view.state.mode} mode."
        intro = styled(about, (" It waits for you before the first.", "muted"), lines=True)
        title = f"Replay {flow.title[:60]}"
        form = FormModal(self._ctx, title, list(fields.values()), submit, verb="start", intro=intro)
        await self._ctx.app.push_screen(form)

    async def do_save_flow(self) -> None:
        steps = self._timeline.marked
        if not (flow := await self._load(self._own_file, steps)):
            return
        name = FormField("file", time.strftime("flow-%Y-%m-%d-%H%M.json"), about=f"Relative to {Path.cwd()}")

        async def submit() -> Callable[[], Awaitable[object] | None]:
            from tabwarden.exports.recorder import export

            if not name.value.strip():
                raise TabwardenError("Give the file a name.")
            path, text = path_of(name.value).absolute(), export(flow)
            saved = partial(self._saved, path, flow)
            if _create(path, text):
                return saved
            if path.is_dir() or self._ctx.home.contains(path) or path.resolve() == self._own_file.resolve():
                raise TabwardenError(f"{path} is a folder, or one of Tabwarden's own files. Name another.")
            return partial(self._offer_to_replace, path, text, saved)

        which = f"Steps {steps[0]} to {steps[-1]}" if steps else "The whole session"
        intro = styled(f"{which}: {count(len(flow.steps), 'step')} to replay, as Chrome Recorder JSON.")
        form = FormModal(self._ctx, "Save as a flow", [name], submit, verb="save", intro=intro)
        await self._ctx.app.push_screen(form)

    def _saved(self, path: Path, flow: Flow) -> None:
        self._timeline.mark_from = None
        self._ctx.say(f"Saved {count(len(flow.steps), 'step')} to {path}")

    async def _offer_to_replace(self, path: Path, text: str, saved: Callable[[], None]) -> None:
        def replace() -> None:
            try:
                write_private(path, text)
            except OSError as error:
                self._ctx.say(_unwritable(path, error), "bad")
            else:
                saved()

        choices = [
            MenuItem("Keep it, and choose another name", self.do_save_flow),
            MenuItem("Replace it", replace),
        ]
        await self._ctx.app.push_screen(GuardedPicker(f"{path.name[:50]} exists", choices, self._ctx))


def _unwritable(path: Path, error: OSError) -> str:
    return f"{path} cannot be written: {error.strerror}. Choose another place."


def _create(path: Path, text: str) -> bool:
    """False if the file exists. Like a recording, it is its owner's alone."""
    try:
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(text, encoding="utf-8")
    except FileExistsError:
        return False
    except OSError as error:
        raise TabwardenError(_unwritable(path, error)) from None
    return True


class SteeringCommands:
    """Steers a replay: step, run on, skip, point a lost step elsewhere, and stop."""

    def __init__(self, ctx: ScreenContext, layout: Layout) -> None:
        self._ctx, self._view, self._layout = ctx, ctx.view, layout

    @property
    def _state(self) -> State | None:
        """That of a replay that can be steered."""
        progress = self._view.replay
        return progress.state if progress and not progress.is_over and self._ctx.can_act else None

    @property
    def _lost(self) -> StepReport | None:
        progress = self._view.replay
        report = progress.steps[progress.position] if progress and self._state == "stuck" else None
        return report if report and report.divergence and report.divergence.is_lost else None

    def can(self, name: str) -> bool:
        if name in ("replay_step", "replay_skip"):
            return self._state not in (None, "running")
        return (self._lost if name == "replay_point" else self._state) is not None

    def is_risky(self, name: str) -> bool:
        """Whether a held key, or a letter of a word, could carry the replay past something unread."""
        if name == "replay_step":
            return self._state == "stuck"
        return name in ("replay_run", "replay_skip") and self._state != "running"

    def _send(self, command: ReplayCommand) -> None:
        self._view.go_live()
        self._ctx.attempt(lambda controls: controls.steer_replay(command))

    def do_replay_step(self) -> None:
        self._send(ReplayCommand(do="step"))

    def do_replay_run(self) -> None:
        self._send(ReplayCommand(do="hold" if self._state == "running" else "run"))

    def do_replay_skip(self) -> None:
        self._send(ReplayCommand(do="skip"))

    async def do_replay_stop(self) -> None:
        stop = partial(self._send, ReplayCommand(do="stop"))
        choices = [
            MenuItem("Stop it", stop, "The steps that are left do not run"),
            MenuItem("Go on", lambda: None),
        ]
        await self._ctx.app.push_screen(GuardedPicker("Stop the replay?", choices, self._ctx))

    def _retarget(self, report: StepReport, ref: str) -> None:
        if self._lost and self._lost.index == report.index:
            self._send(ReplayCommand(do="retarget", ref=ref))
        else:
            self._ctx.say("The replay has moved on, so nothing was sent.", "doubtful")

    def _choice(self, report: StepReport, hit: Hit) -> MenuItem:
        place = " · ".join(filter(None, [hit.row, hit.region]))
        about = f"Runs the step now: {report.summary[:200]}\non {title_of(hit)} ({hit.ref}) {place[:200]}"
        run = partial(self._retarget, report, hit.ref)
        return MenuItem(f"{hit.ref} {title_of(hit, 40)}", run, place, about=about)

    def _look_for_it(self, report: StepReport) -> None:
        self._view.go_live()
        self._view.picked_tab = report.tab_id
        self._layout.focus(self._layout.inventory)
        key = self._ctx.keymap.label("replay_point")
        self._ctx.say(f"Put the cursor on the element, and press {key} again.", "accent")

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
        choices.append(MenuItem("Another element…", partial(self._look_for_it, report), "from the inventory"))
        await self._ctx.app.push_screen(GuardedPicker("Point the step at", choices, self._ctx))
