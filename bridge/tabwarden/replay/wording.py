"""Steps and targets in words."""

from tabwarden.replay.finding import CELL_BREAK
from tabwarden.replay.flow import AnswerDialog, CustomStep, FlowStep, MoveKey, Target, ToolCall
from tabwarden.text import inert, quote, shorten

_OPERATIONS = {
    "viewport": "set the viewport",
    "network": "emulate a network",
    "scroll": "scroll",
    "element": "wait for",
    "expression": "wait for an expression",
}
_TELLING = ("url", "history", "name", "key", "selector", "question", "direction")


def target_in_words(target: Target, *, with_place: bool = False) -> str:
    if not target.role:
        return quote(" > ".join(target.selectors[0])) if target.selectors else "a frame"
    words = [inert(shorten(target.tag if target.role in ("generic", "none") else target.role, 40))]
    if target.name or target.label:
        words.append(quote(target.name) if target.name else f"near {quote(target.label)}")
    if target.row and target.row.key:
        words.append(f"in row {quote(CELL_BREAK.join(target.row.cells), 200 if with_place else 60)}")
    if with_place:
        words += [f"near {quote(target.near)}"] * ("near" in target.told_by)
        words += [f"in {inert(region.role)} {quote(region.name)}" for region in target.regions if region.name]
        words += [f"in frame {quote(host.title or host.url)}" for host in target.frames[-1:]]
        words += [f"(number {target.position + 1} of {target.alike})"] * (target.alike > 1)
    return " ".join(words)


def step_in_words(step: FlowStep) -> str:
    """Never with what it types: in a file from elsewhere, that may be a password."""
    do, target = step.do, step.target and target_in_words(step.target)
    match do:
        case ToolCall():
            verb = do.arguments.get("action") or do.arguments.get("op")
            heading = [verb] if do.tool == "act" else [do.tool, verb]
            names = (*_TELLING, "text") if do.tool == "wait" else _TELLING
            details = [quote(str(do.arguments[name]), 200) for name in names if name in do.arguments]
            drop = step.drop and f"to {target_in_words(step.drop)}"
            parts = [*heading, *details, target, drop]
        case AnswerDialog():
            parts = ["accept" if do.accept else "dismiss", f"the {do.type} dialog", quote(do.message)]
        case MoveKey():
            parts = ["press" if do.down else "release", "a key" if len(do.key) == 1 else quote(do.key)]
        case CustomStep():
            parts = ["custom step", quote(do.name)]
        case _:
            parts = [_OPERATIONS[do.kind], target]
    return inert(" ".join(map(str, filter(None, [*parts, step.variable and f"← {step.variable}"]))))
