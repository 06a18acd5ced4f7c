"""Turns a session, or a range of its steps, into a flow: to replay now, or to save as a file."""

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
from tabwarden.replay.progress import ReplayRequest
from tabwarden.session.library import locate
from tabwarden.text import count
from tabwarden_console.desk import Desk
from tabwarden_console.ink import ink
from tabwarden_console.panes.timeline import TimelinePane
from tabwarden_console.screens.boxes import CarefulPicker, Choice
from tabwarden_console.screens.command_line import OwnCommand
from tabwarden_console.screens.form import Blank, Form
from tabwarden_console.shell import command_line
from tabwarden_console.typed.paths import path_of

_USAGE = "replay FILE [NAME=VALUE…] [BASE-URL]"


def _load_flow(path: Path, steps: range | None) -> Flow:
    # It brings every tool of the bridge with it, which would slow each start of the console.
    from tabwarden.flows.loader import load_flow

    return load_flow(path, steps)


def _as_recorder_json(flow: Flow) -> str:
    from tabwarden.exports.recorder import export

    return export(flow)


def _blanks_for(flow: Flow) -> dict[str, Blank]:
    """One for each secret, and for each typed value, by the name that `--set` gives it."""
    blanks = {}
    for step in flow.steps:
        for name in secrets_of(step):
            blanks[name] = Blank(name, hint="a secret", about="Empty takes the stored secret.", secret=True)
        if name := step.variable or "":
            blanks.setdefault(
                name, Blank(name, hint=str(entered(step)), about="Empty enters it as recorded.")
            )
    return blanks


class Flows:
    def __init__(self, desk: Desk, timeline: TimelinePane, to_live: Callable[[], Awaitable[object]]) -> None:
        self._desk, self._timeline, self._to_live = desk, timeline, to_live
        self._live = desk.live or desk

    def own_commands(self) -> dict[str, OwnCommand]:
        return {"replay": OwnCommand((), self._replay_typed, _USAGE, private=True)}

    def can(self, name: str) -> bool:
        return bool(self._desk.view.state.steps)

    @property
    def _own_file(self) -> Path:
        view = self._desk.view
        return view.history.recording.path if view.history.recording else Path(view.state.recording)

    async def _load(self, path: Path, steps: range | None) -> Flow | None:
        try:
            flow = await asyncio.to_thread(_load_flow, path, steps)
        except TabwardenError as error:
            self._desk.say(str(error), "bad")
            return None
        if not flow.steps:
            self._desk.say("No step here went anywhere or did anything, so there is no flow.", "doubtful")
        return flow if flow.steps else None

    def _replay_typed(self, line: str) -> None:
        words = shlex.shlex(line, posix=True)
        # A backslash belongs to a path on Windows, and # may be part of a value.
        words.whitespace_split, words.escape, words.commenters = True, "", ""
        try:
            name, *rest = words
        except ValueError:
            raise TabwardenError(f"Write it as: {_USAGE}, and close any quotes.") from None
        given: dict[str, str] = {}
        for word in rest:
            key, is_value, value = word.partition("=")
            given |= {key: value} if is_value and "/" not in key else {"": word}
        self._desk.app.call_later(self.offer_replay, locate(self._desk.home, path_of(name)), None, given)

    async def do_replay(self) -> None:
        await self.offer_replay(self._own_file, self._timeline.marked)

    async def offer_replay(
        self, path: Path, steps: range | None = None, given: dict[str, str] | None = None
    ) -> None:
        """`given` holds values by name, and the base URL under no name."""
        controls = self._live.controls
        if not controls:
            self._desk.say(
                f"A replay needs a browser. Run: tabwarden replay {command_line(path)}", "doubtful"
            )
            return
        if not (flow := await self._load(path, steps)):
            return
        base = Blank("base URL", hint="as recorded", about="Moves the flow to another host or port.")
        blanks = {"": base} | _blanks_for(flow)
        for name, value in (given or {}).items():
            blanks.setdefault(name, Blank(name)).value = value

        async def submit() -> Callable[[], Awaitable[object]]:
            values = {name: blank.value for name, blank in blanks.items() if name and blank.value}
            order = ReplayRequest(flow=flow, base_url=base.value.strip() or None, values=values, held=True)
            await controls.replay.start(order)
            self._live.view.go_live()
            return self._to_live

        about = f"{count(len(flow.steps), 'step')}, in {self._live.view.state.mode} mode."
        intro = ink(about, (" It waits for you before the first.", "muted"), lines=True)
        title = f"Replay {flow.title[:60]}"
        await self._desk.app.push_screen(
            Form(self._desk, title, list(blanks.values()), submit, verb="start", intro=intro)
        )

    async def do_save_flow(self) -> None:
        steps = self._timeline.marked
        if not (flow := await self._load(self._own_file, steps)):
            return
        name = Blank("file", time.strftime("flow-%Y-%m-%d-%H%M.json"), about=f"Relative to {Path.cwd()}")

        async def submit() -> Callable[[], Awaitable[object] | None]:
            if not name.value.strip():
                raise TabwardenError("Give the file a name.")
            path, text = path_of(name.value).absolute(), _as_recorder_json(flow)
            saved = partial(self._saved, path, flow)
            if _create(path, text):
                return saved
            if path.is_dir() or self._desk.home.contains(path) or path.resolve() == self._own_file.resolve():
                raise TabwardenError(f"{path} is a folder, or one of Tabwarden's own files. Name another.")
            return partial(self._offer_to_replace, path, text, saved)

        which = f"Steps {steps[0]} to {steps[-1]}" if steps else "The whole session"
        intro = ink(
            f"{which}: {count(len(flow.steps), 'step')} to replay, as Chrome Recorder JSON.", lines=True
        )
        await self._desk.app.push_screen(
            Form(self._desk, "Save as a flow", [name], submit, verb="save", intro=intro)
        )

    def _saved(self, path: Path, flow: Flow) -> None:
        self._timeline.mark_from = None
        self._desk.say(f"Saved {count(len(flow.steps), 'step')} to {path}")

    async def _offer_to_replace(self, path: Path, text: str, saved: Callable[[], None]) -> None:
        def replace() -> None:
            try:
                write_private(path, text)
            except OSError as error:
                self._desk.say(_unwritable(path, error), "bad")
            else:
                saved()

        choices = [
            Choice("Keep it, and choose another name", self.do_save_flow),
            Choice("Replace it", replace),
        ]
        await self._desk.app.push_screen(CarefulPicker(f"{path.name[:50]} exists", choices, self._desk))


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
