"""How a step and its diff are put into words, wherever they appear."""

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from tabwarden.page.diff import GROUPS
from tabwarden.page.diff_text import SIGNS
from tabwarden.page_tool import ToolChanges
from tabwarden.reply import Change, Diff
from tabwarden.session.events import OPERATOR
from tabwarden.session.state import StepRecord
from tabwarden.session.wording import MARKS, verdict_of
from tabwarden.text import quote
from tabwarden_console.tui.render.cards import Line, whole_intent
from tabwarden_console.tui.render.changes import word_difference
from tabwarden_console.tui.render.text import clock_time, duration, styled, without_scheme


def diff_of(step: StepRecord | None) -> Diff | None:
    return (step.result.diff or step.result.reply.diff) if step and step.result else None


def marked_verdict(step: StepRecord, ended: bool = False) -> Text:
    words, style = verdict_of(step, ended)
    return styled((f"{MARKS[style]} {words}", style))


def authority_of(step: StepRecord) -> str:
    """Who or what allowed the step, or stopped it."""
    return ruled_by(step) or _decision(step)


def ruled_by(step: StepRecord) -> str | None:
    """What allowed or stopped the step, unless that was the operator's hand or their answer to a card."""
    allower = _allower(step) if step.decision != "approved" else None
    return _denier(step) or (None if allower == OPERATOR else allower)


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
    return styled(without_scheme(step.intent.subject)[:300], (row, "muted"))


def step_summary(step: StepRecord, ended: bool = False) -> Text:
    subject = subject_of(step)
    subject.truncate(50, overflow="ellipsis")
    return styled(marked_verdict(step, ended), "  ", (step.intent.verb, step.intent.call_class), " ", subject)


def reply_text(step: StepRecord) -> Text:
    """Exactly what the agent received."""
    text = styled(step.result.reply.text if step.result else "", lines=True)
    text.highlight_regex(r"(?m)^ *e[0-9]+\b|\(e[0-9]+\)", "accent")
    text.highlight_regex(r"(?m)^</?page-content>$", "muted")
    return text


def step_in_full(step: StepRecord, ended: bool) -> RenderableType:
    when = clock_time(step.at) + (f", took {duration(step.result.elapsed_ms)}" if step.result else "")
    more: list[Line] = [
        ("agent", styled(step.agent)),
        ("when", styled(when)),
        ("verdict", marked_verdict(step, ended)),
    ]
    authorities = {"decision": _decision(step), "allowed by": _allower(step), "denied by": _denier(step)}
    more += [(label, styled(words)) for label, words in authorities.items() if words]
    rule = Rule(styled(("what the agent received", "muted")), style="border")
    return Group(whole_intent(step.card or step.intent, more=more), "", rule, reply_text(step))


_STYLES = {"+": "added", "-": "removed", "~": "changed", "!": "changed"}
_VERBS = {"added": "", "removed": "", "changed": "", "flashed": " came and went"}


def change_lines(change: Change, width: int) -> list[Text]:
    """One line or, where both texts do not fit on it, a heading with one under the other."""
    line = change_line(change)
    if line.cell_len <= width or not (change.before or change.after):
        return [line]
    before, after = word_difference(change.before or "", change.after or "")
    heading = change_line(change.model_copy(update={"before": None, "after": None}))
    sides = (("-", "removed", before), ("+", "added", after))
    return [heading, *(styled((f"  {sign} ", style), text) for sign, style, text in sides if text)]


def change_line(change: Change, *, whole: bool = False) -> Text:
    sign = SIGNS.get(change.kind, "~")
    style, compares = _STYLES[sign], change.before is not None or change.after is not None
    limit = None if whole else 24 if compares else 200
    named = change.name and change.name not in (change.before, change.after)
    line = styled(
        (f"{sign} ", f"{style}.strong"),
        (change.role, "muted"),
        (f" {quote(change.name, limit)}" if named else "", "" if sign == "~" else style),
        (f" {change.field}" if change.field not in (None, "text", "value") else "", "muted"),
        (_VERBS.get(change.kind, f" {change.kind}"), "muted"),
    )
    if compares and sign != "~" and not (change.before and change.after):
        line = styled(line, (f" {quote(change.before or change.after or '', None if whole else 200)}", style))
    elif compares:
        before, after = word_difference(change.before or "", change.after or "", whole=whole)
        line = styled(line, ' "', before, '"', (" → ", "changed"), '"', after, '"')
    return styled(
        line, (f"  {change.ref}".rstrip(), "muted"), (f" in {change.where}" if change.where else "", "muted")
    )


def tool_lines(diff: Diff) -> list[Text]:
    """The page tools that came, went or were declared anew."""
    tools = diff.tools or ToolChanges()
    return [
        styled((f"{sign} ", f"{_STYLES[sign]}.strong"), ("tool ", "muted"), (name, _STYLES[sign]))
        for sign, names in (("+", tools.added), ("-", tools.removed), ("~", tools.changed))
        for name in names
    ]


def diff_as_text(diff: Diff) -> str:
    lines = ["tools", *(f"  {line.plain}" for line in tool_lines(diff))] if diff.tools else []
    for group in GROUPS:
        if changes := getattr(diff, group):
            lines += [group, *(f"  {change_line(change, whole=True).plain}" for change in changes)]
    return "\n".join(lines)
