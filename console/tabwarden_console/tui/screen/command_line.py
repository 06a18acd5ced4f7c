"""The line on which the operator drives by hand, with history and completion."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from tabwarden.console_models import ToolInfo
from tabwarden.errors import TabwardenError
from tabwarden.session.events import OPERATOR
from tabwarden.text import quote
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grammar import Completion, complete, parse_call, properties_of, verbs_of
from tabwarden_console.tui.render.text import styled
from tabwarden_console.tui.widgets import Bar, Field, fit

_SAFE_TO_KEEP = frozenset({"browse", "find", "read", "page_slice", "tabs", "guide"})
"""Lines for any other tool may hold a password."""


class OwnCommand(NamedTuple):
    """One that the console runs itself."""

    choices: Sequence[str]
    run: Callable[[str], object]
    usage: str = ""
    private: bool = False
    """Its line may hold a password."""


class CommandLine(Vertical):
    def __init__(self, ctx: ScreenContext, own: dict[str, OwnCommand]) -> None:
        super().__init__(id="command-line")
        self._ctx, self._own = ctx, own
        self.field, self._help = Field(), Bar(self._paint_help)
        self.field.special_keys = {
            "tab": partial(self._complete, 1),
            "shift+tab": partial(self._complete, -1),
            "up": partial(self._recall, 1),
            "down": partial(self._recall, -1),
        }
        self._draft = ""
        """What was typed, as opposed to completed or recalled."""
        self._completions: list[Completion] = []
        self._completion: int | None = None
        self._recalled = 0
        self._tab_id: int | None = None

    def compose(self) -> ComposeResult:
        yield self._help
        yield self.field

    def draw(self) -> None:
        self.display = self.field.is_open
        self._help.update()

    def open(self, beginning: str = "") -> None:
        # The agent may move to another tab while the line is typed; the command must not follow it.
        tab = self._ctx.view.tab
        self._tab_id = tab.id if tab and tab.holder else None
        self.display = True
        self.field.open(":", value=beginning, change=self._typed, submit=self._run)
        self._typed(beginning)

    def _typed(self, line: str) -> None:
        self._draft, self._completion, self._recalled = line, None, 0
        own = {name: command.choices for name, command in self._own.items()}
        self._completions = complete(line, verbs_of(self._ctx.tools), own, self._ctx.view.page)

    def _complete(self, places: int) -> None:
        if not self._completions:
            return
        place = min(places, 0) if self._completion is None else self._completion + places
        self._completion = place % len(self._completions)
        word = self._completions[self._completion].text
        self.field.value = self._draft[: self._draft.rfind(" ") + 1] + word
        if len(self._completions) == 1:
            self.field.value += "" if word.endswith("=") else " "
            self._typed(self.field.value)

    def _recall(self, places: int) -> None:
        """Earlier lines that begin as the draft does."""
        earlier = (old for old in reversed(self._ctx.preferences.history) if old.startswith(self._draft))
        lines = [self._draft, *earlier]
        self._recalled = max(0, min(len(lines) - 1, self._recalled + places))
        self.field.value, self._completions = lines[self._recalled], []

    def _paint_help(self, width: int) -> Text:
        name = self.field.value.lstrip().partition(" ")[0].lower()
        verb = verbs_of(self._ctx.tools).get(name)
        command = verb or self._own.get(name)
        usage = styled(" ", (f"{command.usage}   ", "accent") if command and command.usage else "")
        if not self._completions:
            about = verb.tool.description.partition(". ")[0] if verb and not verb.fixed else ""
            return styled(usage, (about, "muted"))
        offers = [
            styled(
                (offer.text, "accent.badge" if place == self._completion else ""),
                (f" {offer.about}".rstrip(), "muted"),
            )
            for place, offer in enumerate(self._completions)
        ]
        shown = offers[max(0, (self._completion or 0) - 1) :]
        return styled(usage, ("tab ", "key"), fit(shown, width - usage.cell_len - 5, "  "))

    def _run(self, line: str) -> None:
        if not line.strip():
            return
        name, _, rest = line.strip().partition(" ")
        private = True
        with self._ctx.reporting():
            if name in self._own:
                private = self._own[name].private
                self._run_own(name, rest.strip())
            elif name.isdecimal():
                self._run_own("step", name)
            elif self._ctx.view.recorded:
                raise TabwardenError(f"A recording takes no calls, only: {', '.join(self._own)}.")
            elif not self._ctx.tools:
                raise TabwardenError("No bridge is connected, so there are no tools to call.")
            else:
                tool, arguments = parse_call(line, verbs_of(self._ctx.tools))
                private = tool.name not in _SAFE_TO_KEEP
                self._ctx.call(tool.name, self._aim(tool, arguments))
        with self._ctx.reporting("doubtful"):
            self._ctx.preferences.remember_command(line, private=private)

    def _run_own(self, name: str, word: str) -> None:
        command = self._own[name]
        if command.choices and word not in command.choices:
            raise TabwardenError(f"{name} takes one of: {', '.join(command.choices)}.")
        command.run(word)

    def _aim(self, tool: ToolInfo, arguments: dict[str, Any]) -> dict[str, Any]:
        """A command is for the tab on show. But an address never replaces an agent's page."""
        tab = self._ctx.view.state.tabs.get(self._tab_id or 0)
        if not tab or "tabId" not in properties_of(tool) or arguments.get("newTab"):
            return arguments
        if "url" in arguments and tool.name == "browse" and tab.holder != OPERATOR:
            return arguments if "tabId" in arguments else {"newTab": True} | arguments
        return {"tabId": tab.id} | arguments


def path_of(typed: str) -> Path:
    """Quotes, which a file manager adds when it copies a path, are dropped."""
    try:
        path = Path(typed.strip().strip("\"'")).expanduser()
        path.exists()
    except (RuntimeError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else "there is no such user"
        raise TabwardenError(f"{quote(typed)} cannot be a file's name: {reason}. Type another.") from None
    return path
