"""What each kind of card says, and what can be done with it.

The bridge's measurements come first, and the agent's own words are set apart.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Literal

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, is_token_subtype
from pygments.util import ClassNotFound
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from tabwarden.page.hits import title_of
from tabwarden.policy import cards
from tabwarden.policy.cards import Card, CardKind, Fact, Intent
from tabwarden.session.events import OPERATOR, POLICY_FILE
from tabwarden.text import count, quote
from tabwarden_console.tui.render.changes import field_lines, rows_table
from tabwarden_console.tui.render.text import pretty_json, styled

Kind = CardKind | Literal["policy", "leaving"]

KEY_WORDS: dict[Kind, dict[str, str]] = {
    "action": {},
    "dialog": {"approve": "accept", "deny": "dismiss", "deny_with_note": "note", "edit": "answer"},
    "leaving": {"approve": "leave", "deny": "stay", "deny_with_note": "note"},
    "write": {"approve": "send", "deny": "block", "deny_with_note": "note", "edit": "edit a value"},
    "question": {"approve": "done", "deny": "decline", "deny_with_note": "note", "edit": "type an answer"},
    "plan": {"deny_with_note": "note", "edit": "edit rows"},
    "interruption": {"approve": "show it to me", "deny": "refuse", "deny_with_note": "note"},
    "policy": {"approve": "put it in force", "deny": "refuse it"},
}


def kind_of(card: Card) -> Kind:
    if card.dialog and card.dialog.type == "beforeunload":
        return "leaving"
    return "policy" if card.tool == POLICY_FILE else card.kind


def is_batch(intent: Intent) -> bool:
    return "steps" in intent.arguments and intent.verb == cards.BATCH_VERB


def differs(card: Card) -> bool:
    """Whether it is here because something is not as an earlier card showed it."""
    return any(fact.label in _DIFFERENCES for fact in card.facts)


def headline(card: Card, *, past: bool = False) -> str:
    labels = {fact.label for fact in card.facts}
    warning = "OUTSIDE THE PLAN: " if cards.OUTSIDE_PLAN in labels else "NOT AS APPROVED: "
    profile = f" in {quote(card.profile)}" if card.profile else ""
    return (warning if differs(card) else "") + _asking(card, past) + profile


def _change_verb(card: Card) -> str:
    """Empty for one press that sends values with no before: its control says more than that."""
    if edits := [change for change in card.changes if change.before is not None]:
        is_one = len({change.record for change in card.changes}) == 1
        named = edits if is_one else card.changes
        return "CHANGE" if any(change.field for change in named) else "DELETE"
    return "SEND" if card.changes and (card.kind == "write" or is_batch(card)) else ""


def _only_record(intent: Intent) -> str:
    """If a title has room for it."""
    records = {change.record for change in intent.changes}
    return records.pop() if len(records) == 1 and len(intent.changes[0].record) <= _TITLE_RECORD else ""


def _asking(card: Card, past: bool) -> str:
    wants, asks = ("wanted", "ASKED") if past else ("wants", "ASKS")
    if kind_of(card) == "leaving":
        return f"The page {asks.lower()} before it is left: LEAVE or STAY?"
    if card.dialog:
        return f"The page opened {'an' if card.dialog.type == 'alert' else 'a'} {card.dialog.type} dialog"
    if verb := _change_verb(card):
        total = count(len({change.record for change in card.changes}), "record")
        what = quote(_only_record(card)) if _only_record(card) else total
        return f"{'The page' if card.agent == OPERATOR else card.agent} {wants} to {verb} {what}"
    match kind_of(card):
        case "plan" if card.verb == cards.RUN_VERB:
            return f"{card.agent} {wants} to RUN {card.subject}"
        case "plan":
            return f"{card.agent} {'proposed' if past else 'proposes'} a PLAN"
        case "write":
            page = "The page" if card.agent == OPERATOR else f"{card.agent}'s page"
            what = "on a socket" if card.subject.startswith(_SOCKET) else "a request"
            return f"{page} {wants} to SEND {what}"
        case "interruption":
            return f"{card.agent}'s page {wants} to {card.verb.upper()} {card.subject}".rstrip()
        case "question":
            return f"{card.agent} {asks} you"
        case "policy":
            return f"An edit LOOSENS {POLICY_FILE}"
        case _:
            subject = f" {card.subject}" if is_batch(card) else ""
            return f"{card.agent} {wants} to {card.verb.upper()}{subject}"


def suits(card: Card, command: str) -> bool:
    kind = kind_of(card)
    takes_text = kind == "question" or (card.dialog is not None and card.dialog.type in ("prompt", "login"))
    return {
        "edit": kind in ("action", "plan") or takes_text or bool(card.correctable),
        "edit_arguments": kind in ("action", "plan"),
        "approve_all": any(offer.scope == "plan" for offer in card.offers),
        "run_on": kind == "action",
        "always_allow": any(offer.scope != "plan" for offer in card.offers),
        "deny_with_note": kind != "policy",
        "dismiss_rest": kind == "dialog",
        "show_target": card.tab_id is not None,
    }.get(command, True)


_ADDRESS = re.compile(r"((?:[A-Z]+ )?\w+://(?:[^/?#@\\\s]*@)*)([^/?#\\\s]*)(.*)", re.DOTALL)
_LABEL_WIDTH = 19
_DIFFERENCES = (cards.NOT_AS_APPROVED, cards.NOT_AS_SHOWN, cards.OUTSIDE_PLAN)
_TITLE_RECORD = 30
_ROWS_ON_CARD = 200
_SOCKET = "SEND "
"""How the address of a write begins if it is a message."""
_SYNTAX = (
    (Token.Keyword, "structure"),
    (Token.Literal.String, "added"),
    (Token.Literal, "changed"),
    (Token.Name.Tag, "accent"),
    (Token.Name.Builtin, "accent"),
    (Token.Comment, "italic"),
)
Line = tuple[str, RenderableType]


def address(url: str, otherwise: str = "") -> Text:
    """A URL with its true host standing out, whatever comes before an @."""
    if not (parts := _ADDRESS.fullmatch(url)):
        return styled((url, otherwise), lines=True)
    return styled(parts[1], (parts[2], "accent.strong"), parts[3], lines=True)


def labelled(lines: Sequence[Line]) -> Table:
    """Values wrap in their own column, so a newline in one cannot pass for another line."""
    table = Table.grid(padding=(0, 2), expand=True)
    table.add_column(justify="right", max_width=_LABEL_WIDTH, overflow="fold")
    table.add_column(ratio=1, overflow="fold")
    for label, value in lines:
        table.add_row(styled((label, "bad.strong" if label in _DIFFERENCES else "muted")), value)
    return table


def code(source: str, language: str) -> Text:
    """Highlighted in the theme's colours. Comments are not dimmed: they may only look like comments."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return styled(source, lines=True)
    parts = []
    for token, text in lexer.get_tokens(styled(source, lines=True).plain):
        parts.append((text, next((style for kind, style in _SYNTAX if is_token_subtype(token, kind)), "")))
    return styled(*parts, lines=True)


def _fact(fact: Fact) -> Text:
    if fact.label.startswith(cards.BATCH_STEP):
        return styled((fact.text, "bold"), lines=True)
    if fact.label in _DIFFERENCES:
        return styled((fact.text, "bad.strong"), lines=True)
    if fact.label == cards.SENDS:
        return address(fact.text.removeprefix(_SOCKET))
    if fact.language:
        return code(fact.text, fact.language)
    return address(fact.text)


def _unsaid(facts: list[Fact]) -> Iterator[Fact]:
    """Without the text that a batch's step has just given whole."""
    step = ""
    for fact in facts:
        if fact.label.startswith(cards.BATCH_STEP):
            step = fact.text
        if not (fact.label == cards.TYPES and f"← {fact.text}" in step):
            yield fact


def _subject(intent: Intent) -> list[Line]:
    dialog = intent.dialog if isinstance(intent, Card) else None
    if dialog and dialog.type == "beforeunload":
        return []
    if dialog:
        lines: list[Line] = [("message", styled((dialog.message, "bold"), lines=True))]
        return lines + ([("answer", styled(quote(dialog.default, None)))] if dialog.type == "prompt" else [])
    if isinstance(intent, Card) and kind_of(intent) in ("policy", "interruption"):
        return []
    if is_batch(intent) or (intent.call_class == "write" and intent.facts):
        return []
    if not (target := intent.target):
        # A long address is cut short in the subject, and whole among the facts.
        start = intent.subject.removesuffix("…")
        if not intent.subject or any(fact.text.startswith(start) for fact in intent.facts):
            return []
        return [(intent.verb, address(intent.subject, otherwise="bold"))]
    subject = intent.subject.replace(title_of(target), title_of(target, None), 1) or title_of(target, None)
    place = f"  in {target.region}" if target.region else ""
    return [(intent.verb, styled((subject, "bold"), (place, "muted")))]


def _question(card: Card) -> list[Line]:
    lines: list[Line] = [("agent asks", styled((card.why or card.subject, "bold"), lines=True))]
    if card.tab_id is not None:
        lines.append(("on", address(card.url or "")))
        lines.append(("meanwhile", styled("The tab is yours. Nothing is read from it until you answer.")))
    return lines


def _plan(intent: Intent, *, whole: bool) -> list[Line]:
    terms = (f for f in intent.facts if not f.label.startswith(cards.PLAN_ROW) and (whole or not f.is_detail))
    is_run = intent.verb == cards.RUN_VERB
    lines: list[Line] = [] if is_run else [("goal", styled((intent.subject, "said")))]
    lines += [(fact.label, _fact(fact)) for fact in terms]
    if rows := intent.arguments.get("rows"):
        return [*lines, ("rows", rows_table(rows, None if whole else _ROWS_ON_CARD))]
    return lines if is_run else [*lines, ("rows", styled("none, so each change gets a card"))]


def intent_lines(intent: Intent, *, whole: bool = False) -> list[Line]:
    """`whole` adds the details that its changes stand for."""
    if isinstance(intent, Card) and intent.kind == "plan":
        return _plan(intent, whole=whole)
    if isinstance(intent, Card) and intent.kind == "question":
        return _question(intent)
    lines = _subject(intent)
    url = (intent.dialog.url if isinstance(intent, Card) and intent.dialog else None) or intent.url
    groups = groupby(
        _unsaid([fact for fact in intent.facts if whole or not fact.is_detail]), key=lambda fact: fact.label
    )
    facts: list[Line] = [(label, Group(*map(_fact, group))) for label, group in groups]
    named = _only_record(intent) if isinstance(intent, Card) and _change_verb(intent) and not whole else ""
    lines[:0] = [
        *(line for line in facts if line[0] in _DIFFERENCES),
        *field_lines(intent.changes, named=named),
    ]
    facts = [line for line in facts if line[0] not in _DIFFERENCES]
    # What the thing is comes before the page, and a long body must not push its cause out of view.
    leading = (
        (cards.SENDS, cards.CAUSED_BY)
        if intent.call_class == "write"
        else (cards.IN_ROW, cards.IN_COLUMN, cards.UNDER)
    )
    facts.sort(key=lambda line: line[0] not in leading and intent.call_class == "write")
    place = len(list(takewhile(lambda line: line[0] in leading, facts)))
    lines += [*facts[:place], *([("on", address(url))] if url else []), *facts[place:]]
    if isinstance(intent, Card) and intent.profiles:
        others = "".join(f"   {name}" for name in intent.profiles if name != intent.profile)
        lines.insert(0, ("profile", styled((intent.profile or "", "bold"), (others, "muted"))))
    if intent.why:
        lines.append(("agent says", styled((f"“{intent.why}”", "said"), ("  unverified", "doubtful"))))
    return lines


def packed(card: Card, more: list[Line]) -> RenderableType:
    """For a change that would not fit with its labels in a column. It says the same in fewer lines."""
    unsaid = [fact for fact in card.facts if fact.label in cards.UNSAID and not fact.is_detail]
    rest = card.model_copy(update={"facts": [fact for fact in card.facts if fact not in unsaid]})
    lines = intent_lines(rest) + more
    if unsaid:
        runs = (styled((f"{fact.label} ", "muted"), fact.text) for fact in unsaid)
        lines.append(("", styled((" · ", "muted")).join(runs)))
    return Group(*(_Hanging(label, value) for label, value in lines))


@dataclass
class _Hanging:
    """Only a line's start is at the margin, so a newline in a value cannot pass for another line."""

    label: str
    value: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        label = styled(
            (self.label and f"{self.label}  ", "bad.strong" if self.label in _DIFFERENCES else "muted")
        )
        parts = self.value.renderables if isinstance(self.value, Group) else [self.value]
        texts = Text("\n").join(part for part in parts if isinstance(part, Text))
        for place, line in enumerate((label + texts).wrap(console, options.max_width - 2, overflow="fold")):
            yield Text("  " if place else "") + line


def whole_intent(intent: Intent, more: list[Line] | None = None) -> RenderableType:
    lines = intent_lines(intent, whole=True)
    if intent.arguments and not (isinstance(intent, Card) and intent.kind == "plan"):
        lines.append(("arguments", code(pretty_json(intent.arguments), "json")))
    return labelled(lines + (more or []))
