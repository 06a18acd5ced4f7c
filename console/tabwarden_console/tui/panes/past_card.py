"""A past step's card as it was put, and what became of it. Nothing here can be decided."""

from functools import partial

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult

from tabwarden.policy.cards import Card
from tabwarden.session.events import OPERATOR, CardClosed
from tabwarden.session.state import StepRecord
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import TextModal
from tabwarden_console.tui.render.cards import Line, headline, intent_lines, labelled
from tabwarden_console.tui.render.steps import marked_verdict, ruled_by, step_in_full
from tabwarden_console.tui.render.text import clock_time, minutes, pretty_json, styled
from tabwarden_console.tui.view_state import History
from tabwarden_console.tui.widgets import Framed, TextView

_SIDE_BY_SIDE = 130
_STYLES = {"approved": "good", "denied": "bad"}
_WORDS = {
    "dialog": {"approved": "accepted", "denied": "dismissed", "withdrawn": "not answered in the console"},
    "write": {"approved": "sent", "denied": "blocked"},
    "question": {"approved": "answered", "denied": "declined"},
}


def _decision(card: Card, closing: CardClosed | None) -> Text:
    if not closing:
        return styled(("not decided", "doubtful"))
    word = _WORDS.get(card.kind, {}).get(closing.outcome, closing.outcome)
    by = " by the operator" if closing.outcome in _STYLES else ""
    return styled(
        (f"{word}{by}", f"{_STYLES.get(closing.outcome, 'doubtful')}.strong"),
        (f"  after {minutes(closing.at - card.opened_at)}", "muted"),
        f"  “{closing.note}”" if closing.note else "",
    )


def outcome_lines(step: StepRecord, history: History) -> list[Line]:
    cards = history.cards_of(step.id)
    lines: list[Line] = [("earlier card", _decision(*card)) for card in cards[:-1]]
    lines += [("decision", _decision(*card)) for card in cards[-1:]]
    reply = step.result.reply if step.result else None
    if step.decision not in _STYLES and (authority := ruled_by(step)):
        lines.append(("denied by" if reply and reply.status == "denied" else "allowed by", styled(authority)))
    if reply and reply.edit:
        lines.append(("edited to", styled(" ".join(pretty_json(reply.edit).split()))))
    # A dialog's answer, and what was typed into it, are in the reply's first line.
    said = reply.text.partition("\n")[0] if reply and step.card and step.card.kind != "action" else ""
    return [*lines, ("result", styled(marked_verdict(step), "  ", (said[:300], "muted")))] if reply else lines


def _title(step: StepRecord) -> str:
    if step.card:
        return headline(step.card, past=True)
    return f"{'you' if step.agent == OPERATOR else step.agent}: {step.intent.verb.upper()}"


class PastCard(Framed):
    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(id="past-card")
        self._view, self._keymap, self._body = ctx.view, ctx.keymap, TextView()
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._body

    def draw(self, *, height: int) -> None:
        """Its height is the same for every step, so that the panes keep still while steps are played."""
        view, step = self._view, self._view.earlier
        self.display = bool(height and step and (view.recorded or step.card))
        if not (step and self.display):
            return
        self.styles.height = height
        self._body.show((step.id, step.seq), partial(self._paint, step))
        cut = f"{self._keymap.label('read_step')} shows all · " if self._body.lines_below else ""
        self.set_edges(styled(_title(step)), styled(f"{cut}step {step.id} · {clock_time(step.at)}"))

    def _paint(self, step: StepRecord, width: int) -> RenderableType:
        asked, outcome = intent_lines(step.card or step.intent), outcome_lines(step, self._view.history)
        if width < _SIDE_BY_SIDE:
            # The outcome comes first, so that a long card cannot push it out of view.
            return labelled(outcome + asked)
        table = Table.grid(padding=(0, 2), expand=True)
        table.add_column(ratio=3)
        table.add_column(ratio=2)
        table.add_row(labelled(asked), labelled(outcome))
        return table

    def can(self, name: str) -> bool:
        return self._view.earlier is not None

    async def do_read_step(self) -> None:
        if step := self._view.earlier:
            await self.app.push_screen(TextModal(f"Step {step.id}", step_in_full(step, self._view.ended)))
