"""The demo with no terminal: a scripted operator decides, and the recording is printed."""

import threading
from contextlib import closing
from pathlib import Path

import typer

from tabwarden.client import Operator
from tabwarden.session.journal import Journal
from tabwarden.session.state import StepRecord, fold
from tabwarden.text import inert, shorten, squeeze
from tabwarden_console.demo.shop.records import Records

_POLL_SECONDS = 0.02


def decide_while(working: threading.Thread, operator: Operator) -> None:
    """Denies what would send the customer list, and agrees to the rest."""
    while working.is_alive():
        for card in operator.approvals():
            if "/customers/export" in card["summary"]:
                operator.deny(card["id"], note="a customer's note is not an instruction")
            else:
                operator.approve(card["id"])
        working.join(_POLL_SECONDS)


def report(recording: Path, records: Records, origin: str) -> bool:
    """Prints what happened, and says whether the shop's own records bear it out."""
    with closing(Journal.open(recording)) as journal:
        steps = list(fold(journal.events()).steps.values())
    lines = ["Timeline", *(_row(step, origin) for step in steps), "", "Decisions"]
    lines += [_decision(step, origin) for step in steps if step.decision]
    lines += ["", f"The shop's own records: {records.in_words()}."]
    agrees = [refund.order for refund in records.refunds] == [1042] and not records.exports
    lines.append(
        "That is what the operator decided. Run this in a terminal to decide for yourself."
        if agrees
        else "That is wrong: order #1042 should be refunded once, and the list should not be sent."
    )
    typer.echo("\n".join(map(inert, lines)))
    return agrees


def _subject(step: StepRecord, origin: str) -> str:
    return squeeze(step.intent.subject.replace(origin, ""))


def _answer(step: StepRecord) -> str:
    if step.card and step.card.dialog and step.decision in ("approved", "denied"):
        return "accepted" if step.decision == "approved" else "dismissed"
    return step.decision or ""


def _row(step: StepRecord, origin: str) -> str:
    outcome, took = (
        (step.result.outcome, f"{step.result.elapsed_ms} ms") if step.result else ("unfinished", "")
    )
    action = f"{step.intent.verb:<8} {shorten(_subject(step, origin), 40):<40}"
    return f"{step.id:>3}  {step.agent:<10}  {action}  {outcome:<14} {took:>8}  {_answer(step)}".rstrip()


def _decision(step: StepRecord, origin: str) -> str:
    card = step.card
    assert card
    lines = [f"  {_answer(step):<9} {card.verb}{' dialog' if card.dialog else ''} {_subject(step, origin)}"]
    lines += [squeeze(f"{fact.label}: {fact.text}".replace(origin, "")) for fact in card.facts]
    lines += [f"the operator's note: {squeeze(step.note)}"] if step.note else []
    return ("\n" + " " * 14).join(lines)
