"""How a step is put into words, wherever it appears."""

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from tabwarden.reply import Diff
from tabwarden.session.events import OPERATOR
from tabwarden.session.state import StepRecord
from tabwarden.session.wording import MARKS, verdict_of
from tabwarden_console.card.content import Line, whole_intent
from tabwarden_console.ink import clock_time, duration, ink, without_scheme


def diff_of(step: StepRecord | None) -> Diff | None:
    return (step.result.diff or step.result.reply.diff) if step and step.result else None


def marked_verdict(step: StepRecord, ended: bool = False) -> Text:
    words, style = verdict_of(step, ended)
    return ink((f"{MARKS[style]} {words}", style))


def authority_of(step: StepRecord) -> str:
    """Who or what allowed the step, or stopped it."""
    if denier := _denier(step):
        return denier
    if step.decision != "approved" and (allower := _allower(step)) and allower != OPERATOR:
        return allower
    return _decision(step)


def _denier(step: StepRecord) -> str | None:
    denier = step.result.denied_by if step.result else None
    return "you: cut off" if denier == OPERATOR else denier


def _allower(step: StepRecord) -> str | None:
    """Any agent may put a question, so what counts is the answer."""
    return None if step.card and step.card.kind == "question" else step.allowed_by


def _decision(step: StepRecord) -> str:
    if step.decision == "approved" and step.result and step.result.reply.edit:
        return "approved, edited"
    decision = step.decision or ("by hand" if step.agent == OPERATOR else "")
    return f"{decision}: {step.note}" if step.note else decision


def subject_of(step: StepRecord) -> Text:
    target = step.intent.target
    row = f"  {target.row}" if target and target.row else ""
    return ink(without_scheme(step.intent.subject)[:300], (row, "muted"))


def step_summary(step: StepRecord, ended: bool = False) -> Text:
    subject = subject_of(step)
    subject.truncate(50, overflow="ellipsis")
    return ink(marked_verdict(step, ended), "  ", (step.intent.verb, step.intent.call_class), " ", subject)


def reply_text(step: StepRecord) -> Text:
    """Exactly what the agent received."""
    text = ink(step.result.reply.text if step.result else "", lines=True)
    text.highlight_regex(r"(?m)^ *e[0-9]+\b|\(e[0-9]+\)", "accent")
    text.highlight_regex(r"(?m)^</?page-content>$", "muted")
    return text


def step_in_full(step: StepRecord, ended: bool) -> RenderableType:
    when = clock_time(step.at) + (f", took {duration(step.result.elapsed_ms)}" if step.result else "")
    more: list[Line] = [
        ("agent", ink(step.agent)),
        ("when", ink(when)),
        ("verdict", marked_verdict(step, ended)),
    ]
    authorities = {"decision": _decision(step), "allowed by": _allower(step), "denied by": _denier(step)}
    more += [(label, ink(words)) for label, words in authorities.items() if words]
    rule = Rule(ink(("what the agent received", "muted")), style="border")
    return Group(whole_intent(step.card or step.intent, more=more), "", rule, reply_text(step))
