"""The body of the test: each action, inside what waits for its dialogs and popups, and then its checks."""

from tabwarden.exports.playwright import locators
from tabwarden.exports.playwright.actions import Action, page_name
from tabwarden.exports.playwright.source import address_pattern, literal, text_pattern, with_secrets
from tabwarden.replay.chrome_recorder.markup import is_lasting
from tabwarden.replay.flow import AnswerDialog, Flow, FlowStep

_MAX_TEXTS = 2


def _inside(opening: str, lines: list[str]) -> list[str]:
    return [f"with {opening}:", *(f"    {line}" for line in lines), *["    pass"] * (not lines)]


def _answer(dialog: AnswerDialog) -> str:
    is_known = dialog.type != "beforeunload" and all(map(is_lasting, dialog.message.split()))
    answer = with_secrets(dialog.text) if dialog.accept and dialog.text is not None else str(dialog.accept)
    return f"({literal(dialog.message) if is_known else 'None'}, {answer})"


def _is_row_gone(step: FlowStep) -> bool:
    anchors = [one.value for one in step.hints.locator if one.by.startswith("having")] if step.hints else []
    changes = step.expect.diff.structure if step.expect.diff else []
    kinds = {change.kind for change in changes if anchors and anchors[-1] in change.name}
    return kinds == {"removed"} and not step.expect.navigation


def _checks(step: FlowStep, action: Action) -> list[str]:
    """`step` is the action's own, or the answer to its dialog."""
    arrival, texts, checks = step.expect.navigation, step.hints.shown if step.hints else [], []
    if arrival:
        if arrival.url and not (action.given.get("url") == arrival.url and step is action.step):
            checks.append(f"expect({action.page}).to_have_url({address_pattern(arrival.url, action.base)})")
        if arrival.title and arrival.troubles is None:
            checks.append(f"expect({action.page}).to_have_title({literal(arrival.title)})")
        starts = ([text for text in texts if line.startswith(text)] for line in arrival.lines)
        texts = [max(found, key=len) for found in starts if found]
    scope = locators.recorded(action.page, [] if arrival or not step.hints else step.hints.frame_locator)
    for text in list(dict.fromkeys(texts))[:_MAX_TEXTS]:
        checks.append(f"expect(text_in({scope}, {text_pattern(text)})).to_be_visible()")
    if _is_row_gone(action.step.model_copy(update={"expect": step.expect})):
        checks.append(f"expect({action.element}).to_have_count(0)")
    return checks


def _paragraph(step: FlowStep, answers: list[FlowStep], base: str) -> list[str]:
    action = Action(step, base)
    lines, group = action.lines(), [step, *answers]
    dialogs = [part.do for part in group if isinstance(part.do, AnswerDialog) and part.do.type != "login"]
    opening = [lines.pop(0)] if lines and lines[0].endswith("new_page()") else []
    if dialogs:
        lines = _inside(f"answering({action.page}, {', '.join(map(_answer, dialogs))})", lines)
    if any(part.expect.downloads for part in group) and not action.given.get("url"):
        lines = _inside(f"{action.page}.expect_download()", lines)
    if opened := [tab for part in group for tab in part.expect.opens]:
        lines = [
            *_inside("page.context.expect_page() as popup", lines),
            f"{page_name(opened[0])} = popup.value",
        ]
        lines += [f"{page_name(tab)} = page.context.wait_for_event('page')" for tab in opened[1:]]
    return [*opening, *lines, *(check for part in group for check in _checks(part, action))]


def body_of(flow: Flow, base: str) -> list[str]:
    groups: list[list[FlowStep]] = []
    for step in flow.steps:
        if isinstance(step.do, AnswerDialog) and groups and groups[-1][0].tab == step.tab:
            groups[-1].append(step)
        else:
            groups.append([step])
    lines: list[str] = []
    for step, *answers in groups:
        paragraph = _paragraph(step, answers, base)
        if (
            paragraph
            and lines[-len(paragraph) - 1 :] == [*paragraph, ""]
            and paragraph[0].startswith("expect(")
        ):
            continue
        ends_a_thought = paragraph and paragraph[-1].startswith("expect(")
        lines += [*paragraph, ""] if ends_a_thought else paragraph
    return lines
