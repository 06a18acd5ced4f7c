"""The commands that concern the whole console: modes, themes, copying, help and quitting."""

from collections.abc import Callable
from functools import partial

from rich.console import RenderableType
from rich.table import Table

from tabwarden.errors import TabwardenError
from tabwarden.policy.modes import MODES, Mode
from tabwarden.text import count, inert, shorten
from tabwarden_console.commands import COMMANDS, SCOPE_TITLES
from tabwarden_console.desk import Desk
from tabwarden_console.ink import ink
from tabwarden_console.panes.inventory import InventoryPane
from tabwarden_console.screens.boxes import Choice, Picker, Reader
from tabwarden_console.screens.command_line import OwnCommand
from tabwarden_console.screens.layout import Layout
from tabwarden_console.themes import Theme
from tabwarden_console.typed.grammar import verbs_of

_MODE_HELP: dict[Mode, str] = {
    "step": "Every call waits for you, even a read",
    "ask": "Reads pass; new sites, input and commits wait",
    "writes": "Input passes; new sites, commits and page writes wait",
    "auto": "Nothing waits: agents act unasked",
    "read-only": "Reads pass; input, commits and page writes are denied",
}


class Menus:
    def __init__(
        self, desk: Desk, layout: Layout, themes: dict[str, Theme], wear: Callable[[str], None]
    ) -> None:
        self._desk, self._view, self._layout = desk, desk.view, layout
        self._themes, self._wear = themes, wear

    def own_commands(self) -> dict[str, OwnCommand]:
        app = self._desk.app
        return {
            "mode": OwnCommand(MODES, lambda name: self._set_mode(next(m for m in MODES if m == name))),
            "theme": OwnCommand(list(self._themes), self._choose_theme),
            "help": OwnCommand((), lambda _: app.call_later(self.do_help)),
            "quit": OwnCommand((), lambda _: app.call_later(self.do_quit)),
            "q": OwnCommand((), lambda _: app.call_later(self.do_quit)),
        }

    def can(self, name: str) -> bool:
        view, can_act = self._view, self._desk.can_act
        return {
            "mode": can_act,
            "go_live": not view.following,
            "copy": view.tab is not None or view.step is not None,
            "show_in_browser": can_act and view.tab is not None and view.tab.id in view.state.pages,
        }.get(name, True)

    async def _pick(self, title: str, choices: list[Choice], start: int = 0) -> None:
        await self._desk.app.push_screen(Picker(title, choices, start))

    def do_go_live(self) -> None:
        self._view.go_live()

    def do_back(self) -> None:
        layout = self._layout
        if layout.focused.typed:
            layout.focused.set_filter("")
        elif layout.zoomed:
            layout.zoomed = False
        else:
            self._view.go_live()

    def _set_mode(self, mode: Mode) -> None:
        self._desk.attempt(lambda controls: controls.set_mode(mode))

    async def do_mode(self) -> None:
        choices = [Choice(mode, partial(self._set_mode, mode), _MODE_HELP[mode]) for mode in MODES]
        await self._pick("Mode", choices, MODES.index(self._view.state.mode))

    def _choose_theme(self, name: str) -> None:
        self._wear(name)
        try:
            self._desk.memory.remember_theme(name)
        except TabwardenError as error:
            self._desk.say(str(error), "doubtful")

    async def do_theme(self) -> None:
        choices = [Choice(n, partial(self._choose_theme, n), t.description) for n, t in self._themes.items()]
        await self._pick("Theme", choices, list(self._themes).index(self._desk.app.theme))

    def _copy(self, name: str, text: str) -> None:
        # The clipboard is often pasted into a terminal.
        self._desk.app.copy_to_clipboard(inert(text))
        self._desk.say(f"Copied the {name}: {shorten(' '.join(text.split()), 60)}")

    async def do_copy(self) -> None:
        copies, tab, card = self._layout.focused.copies(), self._view.tab, self._view.card
        if tab and tab.url not in copies.values():
            copies["page URL"] = tab.url
        if card:
            copies["card"] = card.summary
        if choices := [
            Choice(name, partial(self._copy, name, text), text) for name, text in copies.items() if text
        ]:
            await self._pick("Copy", choices)

    def do_show_in_browser(self) -> None:
        pane, tab = self._layout.focused, self._view.tab
        selected = pane.selected if isinstance(pane, InventoryPane) else None
        if tab:
            self._desk.attempt(lambda controls: controls.show(tab.id, selected[1].ref if selected else None))

    def _help(self) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        table.add_column(justify="right", width=11)
        here = self._layout.focused.scope
        first = ["card"] * bool(self._view.card) + ["recording"] * self._view.recorded
        first += ["steering"] * bool(self._view.replay) + [here, "pane", "anywhere", "live"]
        for scope in sorted(SCOPE_TITLES, key=lambda s: first.index(s) if s in first else len(first)):
            table.add_row("", ink((SCOPE_TITLES[scope], "structure.strong")))
            for command in (command for command in COMMANDS if command.scope == scope):
                keys = " ".join(self._desk.keymap.labels(command.name))
                name = command.name if self._desk.app.size.width >= 100 else ""
                table.add_row(ink((keys, "key")), ink(command.help), ink((name, "muted")))
            table.add_row()
        table.add_row("", ink(("On the command line", "structure.strong")))
        for usage in [verb.usage for verb in verbs_of(self._desk.tools).values()] + [
            "step NUMBER|TIME",
            "open FILE",
            "replay FILE [NAME=VALUE…] [BASE-URL]",
            "mode MODE",
            "theme THEME",
        ]:
            table.add_row(ink((self._desk.keymap.label("command_line"), "key")), ink(usage))
        return table

    async def do_help(self) -> None:
        await self._desk.app.push_screen(Reader("Keys and commands", self._help()))

    async def do_quit(self) -> None:
        app, waiting = self._desk.app, len(self._desk.waiting)
        if not waiting or isinstance(app.screen, QuitQuestion):
            app.exit()
            return
        choices = [
            Choice("Stay", lambda: None),
            Choice("Quit", app.exit, "Nothing that waits is approved", self._desk.keymap.label("quit")),
        ]
        await app.push_screen(QuitQuestion(f"{count(waiting, 'card')} still waiting. Quit?", choices))


class QuitQuestion(Picker):
    """The quit key, pressed again, answers it."""
