"""The card on show, and the commands that decide it."""

import json
from functools import partial
from typing import Any

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult

from tabwarden.errors import TabwardenError
from tabwarden.policy.cards import Card, Decision
from tabwarden.policy.grants import GrantChoice
from tabwarden.text import MASK, count
from tabwarden_console.tui.commands import COMMANDS
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.corrections import RowEditor, value_editor
from tabwarden_console.tui.grants import GrantPicker
from tabwarden_console.tui.modals import GuardedPicker, JsonEditor, MenuItem, TextModal
from tabwarden_console.tui.render import cards
from tabwarden_console.tui.render.steps import step_summary
from tabwarden_console.tui.render.text import minutes, spread, styled
from tabwarden_console.tui.widgets import Bar, Field, Framed, TextView, fit

_MAIN_ARGUMENTS = ("text", "value", "url", "query", "key")


def main_argument(card: Card) -> str | None:
    """The one argument that an edit is usually about, if a single line can hold it unharmed."""
    for name in _MAIN_ARGUMENTS:
        value = card.arguments.get(name)
        if isinstance(value, str):
            return name if styled(value).plain == value else None
    return None


def changes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """Only what differs; None drops an argument. A secret that was left alone stays as the agent sent it."""
    changed = {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
    for name, value in changed.items():
        if MASK in json.dumps(value, ensure_ascii=False):
            raise TabwardenError(
                f"{name} still holds {MASK}, which stands for a secret and would be sent as dots. "
                f"Type the real value, or leave {name} as it was."
            )
    return changed


MAX_NOTE = 1000
_SHORT_WORDS = {
    "deny_with_note": "note",
    "show_target": "show",
    "read_card": "all",
    "always_allow": "always…",
}


class CardPanel(Framed):
    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(id="card")
        self._ctx = ctx
        self.card: Card | None = None
        """The one drawn. Keys decide this one, never one that has arrived since."""
        self._body, self._field = TextView(), Field()
        self._keys = Bar(self._paint_keys)
        self.heights = 0, 0
        """A change that does not fit the first is packed, and may then cover the panes up to the second."""
        self._drawn: object = None
        self._covers = self.display = False

    def compose(self) -> ComposeResult:
        yield self._body
        yield self._field
        yield self._keys

    def draw(self) -> None:
        view, (height, at_most) = self._ctx.view, self.heights
        # While the operator types about a card it stays, even if it has expired: were the field to
        # vanish, the rest of their sentence would arrive as commands.
        if not self._field.is_open:
            self.card = view.card
        card = self.card
        self.display = card is not None
        self._ctx.guard.show(card.id if card and self.screen.is_active else None)
        if not card:
            return
        classed = cards.kind_of(card) in ("action", "write")
        self.set_classes("differs" if cards.differs(card) else card.call_class if classed else "")
        before = view.last_finished if (card.mode or view.state.mode) == "step" else None
        before = before if before and before.agent == card.agent else None
        earlier: list[cards.Line] = [("last result", step_summary(before))] if before else []
        edges, width = 3 + self._field.is_open, self.screen.size.width - 5
        if (subject := (card, before and before.id, height, at_most, width)) != self._drawn:
            self._drawn, spaced = subject, cards.labelled(cards.intent_lines(card) + earlier)
            is_packed = bool(card.changes) and self._height_of(spaced, width) > height - 3
            body = cards.packed(card, earlier) if is_packed else spaced
            self._covers = bool(is_packed and at_most) and self._height_of(body, width) > height - 3
            self._body.show(subject, lambda _: body)
        self.set_class(self._covers, "covering")
        self._body.styles.max_height = max(1, (at_most if self._covers else height) - edges)
        title = styled(cards.headline(card), f" · {card.call_class}" if classed else "")
        self.set_edges(title, styled(self._timing(card)))
        self._keys.update()

    def _height_of(self, body: RenderableType, width: int) -> int:
        console = self.app.console
        return len(console.render_lines(body, console.options.update(width=width, height=None), pad=False))

    def _timing(self, card: Card) -> str:
        waiting, now = [other.id for other in self._ctx.view.cards], self._ctx.now()
        if card.id not in waiting:
            return "no longer waiting"
        parts = [f"{waiting.index(card.id) + 1} of {len(waiting)}"] if len(waiting) > 1 else []
        if self._ctx.view.state.paused and cards.kind_of(card) == "action":
            parts.append("if approved, it runs when you resume")
        parts.append(f"waiting {minutes(now - card.opened_at)}")
        if card.expires_at and card.expires_at - now < 120:
            parts.append(f"expires in {minutes(card.expires_at - now)}")
        return " · ".join(parts)

    def _paint_keys(self, width: int) -> Text:
        if not self.card:
            return Text()
        keymap, below = self._ctx.keymap, self._body.lines_below
        if self._field.is_open:
            return styled(("enter", "key"), " send   ", ("esc", "key"), " back")
        rest = f"↓ {count(below, 'more line')}"
        more = keymap.hint("read_card", rest, "doubtful.badge") if below else Text()
        words = (_SHORT_WORDS if width < 125 else {}) | cards.KEY_WORDS[cards.kind_of(self.card)]
        words |= {"edit": "choose the profile"} if self.card.profiles else {}
        hints = []
        for command in COMMANDS:
            if command.scope == "card" and command.hint and self.can(command.name):
                word = words.get(command.name, command.hint)
                if command.guarded and not self._ctx.guard.settled:
                    hints.append(styled((f"{'·' * len(keymap.label(command.name))} {word}", "muted")))
                elif not (below and command.name == "read_card"):
                    hints.append(keymap.hint(command.name, word))
        return spread(fit(hints, width - more.cell_len - 1, "  " if width < 110 else "    "), more, width)

    def can(self, name: str) -> bool:
        if not (self.card and cards.suits(self.card, name)):
            return False
        return {
            "run_on": (self.card.mode or self._ctx.view.state.mode) == "step",
            "next_card": len(self._ctx.view.cards) > 1,
            "previous_card": len(self._ctx.view.cards) > 1,
        }.get(name, True)

    @property
    def _shown(self) -> Card:
        assert self.card, "`can` lets no command through without a card"
        return self.card

    def _decide(self, card: Card, decision: Decision) -> None:
        if card.id in self._ctx.view.state.cards:
            self._ctx.attempt(lambda controls: controls.decide(card.id, decision))
        else:
            self._ctx.say("That card no longer waits, so nothing was sent.", "doubtful")

    def do_approve(self) -> None:
        card = self._shown
        if card.dialog and card.dialog.type == "login":
            self._ask_for_login(card)
        else:
            self._decide(card, Decision(decision="approve"))

    def do_approve_all(self) -> None:
        self._decide(self._shown, Decision(decision="approve", grant=GrantChoice(scope="plan")))

    def do_deny(self) -> None:
        self._decide(self._shown, Decision(decision="deny"))

    def do_dismiss_rest(self) -> None:
        self._decide(self._shown, Decision(decision="deny", rest=True))

    def do_deny_with_note(self, draft: str = "") -> None:
        card = self._shown

        def submit(note: str) -> None:
            if len(note) > MAX_NOTE:
                self.do_deny_with_note(note)
                self._ctx.say(f"A note holds {MAX_NOTE:,} characters, and this has {len(note):,}.", "bad")
            else:
                self._decide(card, Decision(decision="deny", note=note.strip() or None))

        self._field.open("deny, and tell the agent:", value=draft, submit=submit)

    async def do_always_allow(self) -> None:
        await self.app.push_screen(GrantPicker(self._shown, partial(self._decide, self._shown), self._ctx))

    def do_run_on(self) -> None:
        self._decide(self._shown, Decision(decision="approve", run_on=True))

    def _answer(self, card: Card, value: str | None) -> None:
        self._decide(card, Decision(decision="approve", value=value))

    def _ask_for_login(self, card: Card) -> None:
        def with_user(user: str) -> None:
            def submit(password: str) -> None:
                self._answer(card, f"{user}:{password}")

            self._field.open("password:", secret=True, submit=submit)

        self._field.open("user name:", submit=with_user)

    async def do_edit(self) -> None:
        card = self._shown
        if card.dialog and card.dialog.type == "login":
            self._ask_for_login(card)
        elif card.dialog:
            default = card.dialog.default
            self._field.open(
                "accept with:", placeholder=default, submit=lambda text: self._answer(card, text)
            )
        elif card.kind == "question":
            self._field.open(
                "answer:",
                placeholder="the agent reads this, so never a password",
                submit=lambda text: self._answer(card, text.strip() or None),
            )
        elif card.profiles:
            await self.app.push_screen(self._profile_picker(card, card.profiles))
        elif card.correctable:
            await self.app.push_screen(value_editor(self._ctx, card, partial(self._decide, card)))
        elif card.kind == "plan" and card.arguments.get("rows"):
            await self.app.push_screen(RowEditor(self._ctx, card, partial(self._decide, card)))
        elif name := main_argument(card):
            self._edit_one(card, name)
        else:
            await self.do_edit_arguments()

    def _profile_picker(self, card: Card, profiles: list[str]) -> GuardedPicker:
        choices = [
            MenuItem(
                name,
                partial(self._decide, card, Decision(decision="approve", profile=name)),
                about=f"Approves the visit. {card.agent} goes on in {name}, signed in as you are there.",
            )
            for name in profiles
        ]
        return GuardedPicker("In which profile?", choices, self._ctx)

    def _edit_one(self, card: Card, name: str) -> None:
        def submit(text: str) -> None:
            with self._ctx.reporting():
                self._approve_edited(card, card.arguments | {name: text})

        secret = card.arguments[name] == MASK
        value = "" if secret else card.arguments[name]
        self._field.open(f"approve with {name}:", value=value, secret=secret, submit=submit)

    async def do_edit_arguments(self) -> None:
        card = self._shown
        editor = JsonEditor(cards.headline(card), card.arguments, partial(self._approve_edited, card))
        await self.app.push_screen(editor)

    def _approve_edited(self, card: Card, edited: dict[str, Any]) -> None:
        self._decide(card, Decision(decision="approve", arguments=changes(card.arguments, edited) or None))

    def do_show_target(self) -> None:
        tab_id, target = self._shown.tab_id, self._shown.target
        if tab_id is not None:
            self._ctx.attempt(lambda controls: controls.show(tab_id, target.ref if target else None))

    async def do_read_card(self) -> None:
        card = self._shown
        await self.app.push_screen(TextModal(cards.headline(card), cards.whole_intent(card)))

    def _cycle(self, places: int) -> None:
        waiting = [card.id for card in self._ctx.view.cards]
        here = waiting.index(self._shown.id) if self._shown.id in waiting else 0
        self._ctx.view.picked_card = waiting[(here + places) % len(waiting)]

    def do_next_card(self) -> None:
        self._cycle(1)

    def do_previous_card(self) -> None:
        self._cycle(-1)
