"""Putting a card's values right before approving it: those of a change, or a plan's rows."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from tabwarden.errors import TabwardenError
from tabwarden.policy.cards import Card, Decision
from tabwarden.text import count
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import FormField, FormModal, Modal
from tabwarden_console.tui.render.text import column, styled
from tabwarden_console.tui.widgets import RowList, TextView

Decide = Callable[[Decision], None]

_MAX_CELL = 24
_MEASURED = 200


def _form(
    ctx: ScreenContext,
    title: str,
    values: dict[str, str],
    verb: str,
    intro: str,
    use: Callable[[dict[str, str]], None],
) -> FormModal:
    """`use` gets only the values that were edited. One line cannot hold a line break unharmed."""
    fields = [FormField(name, styled(value).plain) for name, value in values.items()]

    async def submit() -> Callable[[], None]:
        edited = {f.label: f.value for f in fields if f.value != styled(values[f.label]).plain}
        if not edited:
            raise TabwardenError("Nothing is edited yet. Change a value, or go back with esc.")
        return partial(use, edited)

    return FormModal(ctx, title, fields, submit, verb=verb, intro=styled((intro, "muted")))


def value_editor(ctx: ScreenContext, card: Card, decide: Decide) -> FormModal:
    values = {change.field: change.after or "" for change in card.changes if change.field in card.correctable}
    return _form(
        ctx,
        "Correct a value",
        values,
        "approve as corrected",
        "It is entered in the page before anything is sent, and the agent is told.",
        lambda edited: decide(Decision(decision="approve", values=edited)),
    )


class RowEditor(Modal):
    def __init__(self, ctx: ScreenContext, card: Card, decide: Decide) -> None:
        super().__init__()
        self._ctx, self._decide = ctx, decide
        self._rows: list[dict[str, str]] = [dict(row) for row in card.arguments["rows"]]
        self._struck: set[int] = set()
        self._edited: set[tuple[int, str]] = set()
        self._widths = {
            name: min(_MAX_CELL, max(len(name), *(len(row.get(name, "")) for row in self._rows[:_MEASURED])))
            + 2
            for name in dict.fromkeys(name for row in self._rows for name in row)
        }
        self._list, self._header, self._about = RowList[int](self._paint), TextView(), TextView(id="about")
        self._list.active = True

    def compose(self) -> ComposeResult:
        with self.frame("The plan's rows", "space strike · enter edit · ctrl+s approve · esc cancel"):
            yield from (self._header, self._list, self._about)

    def on_mount(self) -> None:
        self._list.styles.height = min(len(self._rows), 14)
        names = styled(" " * 8, *(column((name, "accent"), width) for name, width in self._widths.items()))
        self._header.show(names, lambda width: column(names, width))
        self._draw()

    def on_click(self, event: events.Click) -> None:
        # A stray click must not throw the edit away.
        event.prevent_default()

    def _draw(self, complaint: str = "") -> None:
        self._list.show(range(len(self._rows)))
        kept = f"{len(self._rows) - len(self._struck):,} of {count(len(self._rows), 'row')} kept"
        self._about.say(
            [(complaint, "bad"), (f"{kept}, {count(len(self._edited), 'value')} edited.", "muted")]
        )

    def _paint(self, number: int, width: int) -> Text:
        is_struck = number in self._struck
        cells = (
            column((self._rows[number].get(name, ""), self._style_of(number, name)), width)
            for name, width in self._widths.items()
        )
        return styled((f"{number + 1:>4} ", "muted"), ("✗ " if is_struck else "  ", "bad"), *cells)

    def _style_of(self, number: int, name: str) -> str:
        return "muted" if number in self._struck else "added.strong" if (number, name) in self._edited else ""

    def _update(self, number: int, edited: dict[str, str]) -> None:
        self._rows[number] |= edited
        self._edited |= {(number, name) for name in edited}
        self._draw()

    def _approve(self) -> None:
        if not (kept := [row for number, row in enumerate(self._rows) if number not in self._struck]):
            self._draw("That leaves no row. Deny the plan instead.")
            return
        self.close()
        self._decide(
            Decision(decision="approve", arguments={"rows": kept} if self._struck or self._edited else None)
        )

    async def take(self, event: events.Key) -> bool:
        moves, number = (
            {"down": 1, "j": 1, "up": -1, "k": -1, "pagedown": 10, "pageup": -10},
            self._list.cursor,
        )
        if event.key in ("escape", "ctrl+c"):
            self.close()
        elif event.key == "ctrl+s":
            self._approve()
        elif event.key == "space":
            self._struck ^= {number}
            self._draw()
        elif event.key == "enter":
            cells = {name: self._rows[number].get(name, "") for name in self._widths}
            update = partial(self._update, number)
            await self.app.push_screen(_form(self._ctx, f"Row {number + 1}", cells, "keep", "", update))
        else:
            self._list.move(moves.get(event.key, 0))
        return True
