"""The kinds of card: how each is headed, what can be done with it, and what its keys are called."""

from typing import Literal

from tabwarden.policy.cards import Card, CardKind, Intent
from tabwarden.session.events import OPERATOR, POLICY_FILE

Kind = CardKind | Literal["policy"]

KEY_WORDS: dict[Kind, dict[str, str]] = {
    "action": {},
    "dialog": {"approve": "accept", "deny": "dismiss", "deny_with_note": "note", "edit": "answer"},
    "write": {"approve": "send", "deny": "block", "deny_with_note": "note"},
    "question": {"approve": "done", "deny": "decline", "deny_with_note": "note", "edit": "type an answer"},
    "policy": {"approve": "put it in force", "deny": "refuse it"},
}


def kind_of(card: Card) -> Kind:
    return "policy" if card.tool == POLICY_FILE else card.kind


def is_batch(intent: Intent) -> bool:
    return "steps" in intent.arguments and intent.verb == "do"


def headline(card: Card) -> str:
    if card.dialog:
        return f"The page opened {'an' if card.dialog.type == 'alert' else 'a'} {card.dialog.type} dialog"
    match kind_of(card):
        case "write":
            page = "The page" if card.agent == OPERATOR else f"{card.agent}'s page"
            return f"{page} wants to SEND a request"
        case "question":
            return f"{card.agent} ASKS you"
        case "policy":
            return f"An edit LOOSENS {POLICY_FILE}"
        case _:
            return f"{card.agent} wants to {card.verb.upper()}" + (
                f" {card.subject}" if is_batch(card) else ""
            )


def suits(card: Card, command: str) -> bool:
    kind = kind_of(card)
    takes_text = kind == "question" or (card.dialog is not None and card.dialog.type in ("prompt", "login"))
    return {
        "edit": kind == "action" or takes_text,
        "edit_arguments": kind == "action",
        "run_on": kind == "action",
        "always_allow": bool(card.offers),
        "deny_with_note": kind != "policy",
        "dismiss_rest": kind == "dialog",
        "show_target": card.tab_id is not None,
    }.get(command, True)
