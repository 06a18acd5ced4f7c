"""The stored sessions: choosing one to look back through or replay, and the way back to live."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.session.library import Summary, locate, stored_sessions
from tabwarden.text import count
from tabwarden_console.desk import Desk
from tabwarden_console.ink import day_and_time, minutes, without_scheme
from tabwarden_console.screens.boxes import Choice, Picker
from tabwarden_console.screens.command_line import OwnCommand
from tabwarden_console.screens.layout import Layout
from tabwarden_console.typed.paths import path_of

Visit = Callable[[Path | None], Awaitable[object]]
"""Shows a recording or, for None, the session that the console was opened on."""

_STATUS_WORDS = {"live": "running", "ended": "", "interrupted": "interrupted", "unreadable": "unreadable"}


class Sessions:
    def __init__(
        self, desk: Desk, layout: Layout, visit: Visit, replay: Callable[[Path], Awaitable[None]]
    ) -> None:
        self._desk, self._layout, self._visit, self._replay = desk, layout, visit, replay

    def own_commands(self) -> dict[str, OwnCommand]:
        return {"open": OwnCommand((), self._open_named, "open FILE, a session's name, or last")}

    def can(self, name: str) -> bool:
        if name == "back":
            return bool(self._desk.live and not self._layout.focused.typed and not self._layout.zoomed)
        return True

    async def do_back(self) -> None:
        await self._visit(None)

    def _open_named(self, name: str) -> None:
        if not name:
            raise TabwardenError("Name a recording: open FILE, or open last.")
        self._desk.app.call_later(self._open, locate(self._desk.home, path_of(name)))

    async def _open(self, path: Path) -> None:
        try:
            await self._visit(path)
        except TabwardenError as error:
            self._desk.say(str(error), "bad")

    def _choice(self, summary: Summary) -> Choice:
        own = self._desk.live or self._desk
        status = _STATUS_WORDS[summary.status]
        if own.controls and summary.path == Path(own.view.state.recording):
            status = "this session"
        sites = ", ".join(map(without_scheme, summary.sites))
        agents = ", ".join(summary.agents) or "no agent"
        facts = f"{agents} · {minutes(summary.duration)} long · {sites or 'no site'}"
        return Choice(
            f"{day_and_time(summary.started)[:-3]}  {count(summary.steps, 'step'):>12}",
            partial(self._open, summary.path),
            " · ".join(filter(None, [status, ", ".join(summary.agents), sites])),
            about=summary.problem or f"{summary.path}\n{facts[:400]}",
            other_keys=dict.fromkeys(own.keymap.keys("replay"), partial(self._replay, summary.path)),
        )

    async def do_sessions(self) -> None:
        desk = self._desk
        summaries = await asyncio.to_thread(stored_sessions, desk.home)
        choices = [self._choice(summary) for summary in summaries if summary.steps or summary.problem]
        if desk.live:
            about = "The session that is running now."
            choices.insert(
                0, Choice("Back to live", self.do_back, about=about, key=desk.keymap.label("back"))
            )
        if choices:
            await desk.app.push_screen(
                Picker(
                    "Sessions",
                    choices,
                    keys=f"enter look back · {desk.keymap.label('replay')} replay · esc cancel",
                )
            )
        else:
            desk.say("No session has any steps yet. Each is recorded as it runs.", "doubtful")
