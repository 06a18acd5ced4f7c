"""The commands that concern the whole console: modes, themes, copying, help and quitting."""

from functools import partial

from rich.console import RenderableType
from rich.table import Table
from textual import events

from tabwarden.policy.modes import MODES, Mode
from tabwarden.text import count, inert, shorten, squeeze
from tabwarden_console.tui.commands import COMMANDS, SCOPE_TITLES
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grammar import verbs_of
from tabwarden_console.tui.modals import MenuItem, Picker, TextModal
from tabwarden_console.tui.panes.inventory import InventoryPane
from tabwarden_console.tui.render.text import styled
from tabwarden_console.tui.screen.command_line import OwnCommand
from tabwarden_console.tui.screen.layout import Layout
from tabwarden_console.tui.screen.replay import REPLAY_USAGE

_MODE_HELP: dict[Mode, str] = {
    "step": "Every call waits for you, even a read",
    "ask": "Reads pass; new sites, input and commits wait",
    "writes": "Input passes; new sites, commits and page writes wait",
    "auto": "Nothing waits: agents act unasked",
    "read-only": "Reads pass; input, commits and page writes are denied",
}
_OWN_USAGES = ("step NUMBER|TIME", "open FILE", REPLAY_USAGE, "mode MODE", "theme THEME")


class GeneralCommands:
    def __init__(self, ctx: ScreenContext, layout: Layout) -> None:
        self._ctx, self._view, self._layout = ctx, ctx.view, layout

    def own_commands(self) -> dict[str, OwnCommand]:
        app = self._ctx.app
        return {
            "mode": OwnCommand(MODES, lambda name: self._set_mode(next(m for m in MODES if m == name))),
            "theme": OwnCommand(list(self._ctx.themes), self._choose_theme),
            "help": OwnCommand((), lambda _: app.call_later(self.do_help)),
            "quit": OwnCommand((), lambda _: app.call_later(self.do_quit)),
            "q": OwnCommand((), lambda _: app.call_later(self.do_quit)),
        }

    def can(self, name: str) -> bool:
        view, can_act = self._view, self._ctx.can_act
        return {
            "mode": can_act,
            "go_live": not view.following,
            "copy": view.tab is not None or view.step is not None,
            "show_in_browser": can_act and view.tab is not None and view.tab.id in view.state.pages,
        }.get(name, True)

    async def _pick(self, title: str, choices: list[MenuItem], start: int = 0) -> None:
        await self._ctx.app.push_screen(Picker(title, choices, start))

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
        self._ctx.attempt(lambda controls: controls.set_mode(mode))

    async def do_mode(self) -> None:
        choices = [MenuItem(mode, partial(self._set_mode, mode), _MODE_HELP[mode]) for mode in MODES]
        await self._pick("Mode", choices, MODES.index(self._view.state.mode))

    def _choose_theme(self, name: str) -> None:
        self._ctx.themes[name].apply(self._ctx.app, name)
        with self._ctx.reporting("doubtful"):
            self._ctx.preferences.remember_theme(name)

    async def do_theme(self) -> None:
        themes = self._ctx.themes
        choices = [MenuItem(n, partial(self._choose_theme, n), t.description) for n, t in themes.items()]
        await self._pick("Theme", choices, list(themes).index(self._ctx.app.theme))

    def _copy(self, name: str, text: str) -> None:
        # The clipboard is often pasted into a terminal.
        self._ctx.app.copy_to_clipboard(inert(text))
        self._ctx.say(f"Copied the {name}: {shorten(squeeze(text), 60)}")

    async def do_copy(self) -> None:
        copies, tab, card = self._layout.focused.copies(), self._view.tab, self._view.card
        if tab and tab.url not in copies.values():
            copies["page URL"] = tab.url
        if card:
            copies["card"] = card.summary
        choices = [MenuItem(n, partial(self._copy, n, text), text) for n, text in copies.items() if text]
        if choices:
            await self._pick("Copy", choices)

    def do_show_in_browser(self) -> None:
        pane, tab = self._layout.focused, self._view.tab
        selected = pane.selected if isinstance(pane, InventoryPane) else None
        if tab:
            self._ctx.attempt(lambda controls: controls.show(tab.id, selected[1].ref if selected else None))

    def _help(self) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        table.add_column(justify="right", width=11)
        here = self._layout.focused.scope
        first = ["card"] * bool(self._view.card) + ["recording"] * self._view.recorded
        first += ["steering"] * bool(self._view.replay) + [here, "pane", "anywhere", "live"]
        for scope in sorted(SCOPE_TITLES, key=lambda s: first.index(s) if s in first else len(first)):
            table.add_row("", styled((SCOPE_TITLES[scope], "structure.strong")))
            for command in (command for command in COMMANDS if command.scope == scope):
                keys = " ".join(self._ctx.keymap.labels(command.name))
                name = command.name if self._ctx.app.size.width >= 100 else ""
                table.add_row(styled((keys, "key")), styled(command.help), styled((name, "muted")))
            table.add_row()
        table.add_row("", styled(("On the command line", "structure.strong")))
        for usage in (*(verb.usage for verb in verbs_of(self._ctx.tools).values()), *_OWN_USAGES):
            table.add_row(styled((self._ctx.keymap.label("command_line"), "key")), styled(usage))
        return table

    async def do_help(self) -> None:
        await self._ctx.app.push_screen(TextModal("Keys and commands", self._help()))

    async def do_quit(self) -> None:
        app, waiting = self._ctx.app, len(self._ctx.waiting)
        if not waiting or isinstance(app.screen, QuitQuestion):
            app.exit()
            return
        choices = [
            MenuItem("Stay", lambda: None),
            MenuItem("Quit", app.exit, "Nothing that waits is approved", self._ctx.keymap.label("quit")),
        ]
        await app.push_screen(QuitQuestion(f"{count(waiting, 'card')} still waiting. Quit?", choices))


class QuitQuestion(Picker):
    """The quit key, pressed again, answers it."""

    async def take(self, event: events.Key) -> bool:
        # Elsewhere ctrl+c cancels, so it never reaches the quit command from a box.
        if event.key == "ctrl+c":
            self.app.exit()
        return await super().take(event)
