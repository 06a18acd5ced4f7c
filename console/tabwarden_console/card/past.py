"""A past step's card as it was put, and what became of it. Nothing here can be decided."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from tabwarden.gate.cards import Card
from tabwarden.session.events import CardClosed
from tabwarden.session.state import Step
from tabwarden_console.card.content import Line, intent_lines, labelled
from tabwarden_console.card.kinds import headline
from tabwarden_console.desk import Desk
from tabwarden_console.history import History
from tabwarden_console.ink import clock_time, ink, minutes
from tabwarden_console.panes.steps import authority_of, marked_verdict
from tabwarden_console.typed.json_text import pretty_json
from tabwarden_console.viewpoint import OPERATOR
from tabwarden_console.widgets.sheet import Sheet

_STYLES = {"approved": "good", "denied": "bad"}
_WORDS = {
    "dialog": {"approved": "accepted", "denied": "dismissed"},
    "write": {"approved": "sent", "denied": "blocked"},
    "question": {"approved": "answered", "denied": "declined"},
}


def _decision(card: Card, closing: CardClosed | None) -> Text:
    if not closing:
        return ink(("not decided", "doubtful"))
    word = _WORDS.get(card.kind, {}).get(closing.outcome, closing.outcome)
    by = " by the operator" if closing.outcome in _STYLES else ""
    return ink(
        (f"{word}{by}", f"{_STYLES.get(closing.outcome, 'doubtful')}.strong"),
        (f"  after {minutes(closing.at - card.opened_at)}", "muted"),
        f"  “{closing.note}”" if closing.note else "",
    )


def outcome_lines(step: Step, history: History) -> list[Line]:
    cards = history.cards_of(step.id)
    lines: list[Line] = [("earlier card", _decision(*card)) for card in cards[:-1]]
    lines += [("decision", _decision(*card)) for card in cards[-1:]]
    reply = step.result.reply if step.result else None
    if step.decision not in _STYLES and (authority := authority_of(step)) not in ("", step.decision):
        lines.append(("denied by" if reply and reply.status == "denied" else "allowed by", ink(authority)))
    if reply and reply.edit:
        lines.append(("edited to", ink(" ".join(pretty_json(reply.edit).split()))))
    # A dialog's answer, and what was typed into it, are in the reply's first line.
    said = reply.text.partition("\n")[0] if reply and step.card and step.card.kind != "action" else ""
    return [*lines, ("result", ink(marked_verdict(step), "  ", (said[:300], "muted")))] if reply else lines


def _title(step: Step) -> str:
    if step.card:
        return headline(step.card).replace(" wants to ", " wanted to ", 1).replace(" ASKS ", " ASKED ", 1)
    return f"{'you' if step.agent == OPERATOR else step.agent}: {step.intent.verb.upper()}"


class PastCard(Vertical):
    def __init__(self, desk: Desk) -> None:
        super().__init__(id="past-card")
        self._view, self._body = desk.view, Sheet()
        self._edges = Text(), Text()
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._body

    def draw(self, *, room: int) -> None:
        """With no `room`, it stays away: a card that waits comes first."""
        view = self._view
        step = view.earlier
        self.display = bool(room and step and (view.recorded or step.card))
        if not (step and self.display):
            return
        self._body.styles.max_height = max(1, room - 2)
        # The outcome comes first, so that a long card cannot push it out of view.
        self._body.show(
            (step.id, step.seq),
            lambda width: labelled(
                outcome_lines(step, view.history) + intent_lines(step.card or step.intent)
            ),
        )
        edges = ink(_title(step)), ink(f"step {step.id} · {clock_time(step.at)}")
        if edges != self._edges:
            self._edges = self.border_title, self.border_subtitle = edges
