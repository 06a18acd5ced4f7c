"""A flow as a Playwright for Python test, which needs only pytest and playwright."""

import json
from collections.abc import Iterator
from typing import Any

from tabwarden.exports import playwright_source as source
from tabwarden.exports.playwright_source import frame_in, literal, locator, recorded_locator, with_secrets
from tabwarden.flows import model
from tabwarden.flows.markup import is_lasting
from tabwarden.flows.model import DialogAnswer, Flow, FlowStep, Hints, Target, ToolCall
from tabwarden.flows.recorder_format import keys_pressed, modifiers_held
from tabwarden.flows.variables import secrets_of
from tabwarden.policy.sites import origin_of
from tabwarden.tools.act.pointer import wheel_delta

_HISTORY = {"back": "go_back", "forward": "go_forward", "reload": "reload"}
_POINTING = {"click": "click", "doubleclick": "dblclick", "rightclick": "click", "hover": "hover"}
_MAX_TEXTS = 2


def _page_name(tab: int | None, url: str = "") -> str:
    if tab is None:
        return f"page_at(page, {literal(url)})"
    return f"page{tab + 1}" if tab > 0 else "page"


def _arguments(*positional: str, **named: object) -> str:
    return ", ".join([*positional, *(f"{name}={literal(value)}" for name, value in named.items() if value)])


def _leaves(properties: dict[str, Any], path: str = "") -> Iterator[tuple[str, object]]:
    for name, value in properties.items():
        yield from _leaves(value, f"{path}{name}.") if isinstance(value, dict) else [(path + name, value)]


class _StepCode:
    """The Playwright calls that do what a step did."""

    def __init__(self, step: FlowStep, base: str) -> None:
        self.step, self.base = step, base
        self.hints = step.hints or Hints()
        self.target = step.target or Target()
        self.given = step.arguments
        self.page = _page_name(step.tab, step.url)
        self.frame = frame_in(self.page, step.target)
        self.element = locator(self.page, step.target, self.hints.locator)

    def lines(self) -> list[str]:
        operation = self.step.do
        if not isinstance(operation, ToolCall):
            return self._recorder_step(operation)
        calls = {"act": self._act, "browse": self._browse, "wait": self._wait, "tabs": self._tabs}
        calls |= {"debug": self._debug, "page_tools": self._page_tool, "ask": self._ask}
        return calls.get(operation.tool, self._impossible)()

    def _named(self, argument: str) -> Target | None:
        """An element that the step still names by a selector."""
        selector = self.given.get(argument)
        return Target(selectors=[[str(selector)]]) if selector else None

    def _impossible(self) -> list[str]:
        what = json.dumps(self.step.do.to_json(), ensure_ascii=False)[:200]
        return [f"pytest.fail({literal(f'Step {self.step.number} has to be written by hand: {what}')})"]

    def _ask(self) -> list[str]:
        return [f"{self.page}.pause()  # A person was asked: {literal(self.given.get('question'))}"]

    def _browse(self) -> list[str]:
        if history := _HISTORY.get(str(self.given.get("history"))):
            return [f"{self.page}.{history}()"]
        opens_tab = self.given.get("newTab") and self.step.tab
        opening = [f"{self.page} = page.context.new_page()"] if opens_tab else []
        url = str(self.given.get("url"))
        if "://" not in url and self.step.expect.navigation:
            url = self.step.expect.navigation.url or url
        return [*opening, f"{self.page}.goto({source.address(url, self.base)})"]

    def _wait(self) -> list[str]:
        given, timeout = self.given, _arguments(timeout=self.given.get("timeout"))
        check = f".filter(visible=True)).to_have_count(0{timeout and ', '}{timeout})"
        check = check if given.get("gone") else f".filter(visible=True).first).to_be_visible({timeout})"
        lines = []
        if url := given.get("url"):
            pattern = f"re.compile(fnmatch.translate({literal('*' + str(url).replace('?', '[?]') + '*')}))"
            lines.append(f"expect({self.page}).{'not_' if given.get('gone') else ''}to_have_url({pattern})")
        if text := given.get("text"):
            state = "hidden" if given.get("gone") else "visible"
            lines.append(f"expect(text_in({self.page}, {literal(text)})).to_be_{state}({timeout})")
        if target := self._named("selector"):
            lines.append(f"expect({source.imported_locator(self.page, target)}{check}")
        return lines or [f"{self.page}.wait_for_timeout({literal(given.get('timeout', 0))})"]

    def _tabs(self) -> list[str]:
        if self.given.get("action") == "close":
            return [f"{self.page}.close()"]
        origin = self.step.source or self._named("fromSelector")
        copied = locator(_page_name(self.step.source_tab or 0), origin, [])
        if not (copied and self.element):
            return self._impossible()
        reading = "input_value" if self.given.get("useValue") else "inner_text"
        return [f"{self.element}.fill({copied}.{reading}())"]

    def _debug(self) -> list[str]:
        if (script := self.given.get("func")) and not self.given.get("args"):
            return [f"{self.frame}.evaluate({literal(script)})"]
        if self.given.get("op") == "cookies":
            return [f"page.context.clear_cookies({_arguments(name=self.given.get('name'))})"]
        return self._impossible()

    def _page_tool(self) -> list[str]:
        name, given = literal(self.given.get("name")), with_secrets(self.given.get("input") or {})
        return [f"call_page_tool({self.frame}, {name}, {given})"]

    def _act(self) -> list[str]:
        action = str(self.given.get("action"))
        if action in _POINTING:
            return self._point(action)
        actions = {"key": self._key, "scroll": self._scroll, "drag": self._drag}
        if self.element:
            actions |= {"type": self._type, "form": self._set, "upload": self._upload}
        return actions.get(action, self._impossible)()

    def _point(self, action: str) -> list[str]:
        button = "right" if action == "rightclick" else None
        if self.element is None:
            x, y = literal(self.given.get("x")), literal(self.given.get("y"))
            method = "move" if action == "hover" else _POINTING[action]
            return [f"{self.page}.mouse.{method}({_arguments(x, y, button=button)})"]
        held = modifiers_held(self.given)
        position = self.target.offset and dict(zip("xy", self.target.offset, strict=True))
        options = _arguments(button=button, modifiers=held, position=position)
        return [f"{self.element}.{_POINTING[action]}({options})"]

    def _key(self) -> list[str]:
        keys = keys_pressed(self.given)
        keyboard = self.element if self.element and self.target.tag != "body" else f"{self.page}.keyboard"
        return [f"{keyboard}.press({literal('+'.join(keys))})"] if keys else self._impossible()

    def _scroll(self) -> list[str]:
        across, down = wheel_delta(self.given.get("direction", "down"), self.given.get("amount", 5))
        over = [f"{self.element}.hover()"] if self.element and self.target.tag not in ("html", "body") else []
        return [*over, f"{self.page}.mouse.wheel({literal(across)}, {literal(down)})"]

    def _drag(self) -> list[str]:
        given, mouse = self.given, f"{self.page}.mouse"
        drop = locator(self.page, self.step.drop or self._named("toRef"), self.hints.drop_locator)
        if self.element and drop:
            return [f"{self.element}.drag_to({drop}, steps=8)"]
        start = f"{mouse}.move({literal(given.get('x'))}, {literal(given.get('y'))})"
        end = f"{mouse}.move({literal(given.get('toX'))}, {literal(given.get('toY'))}, steps=8)"
        first, last = f"{self.element}.hover()" if self.element else start, f"{drop}.hover()" if drop else end
        return [first, f"{mouse}.down()", last, f"{mouse}.up()"]

    def _type(self) -> list[str]:
        given = self.given.get("text", self.given.get("value", ""))
        text = with_secrets(str(given))
        if self.given.get("append"):
            return [f'{self.element}.press("ControlOrMeta+End")', f"{self.page}.keyboard.insert_text({text})"]
        if not self.target.role:
            return [f"change({self.element}, {text})"]
        # Suggestions and input masks listen for keys.
        is_rewritten = self.step.expect.value not in (None, given) and text == literal(given)
        if self.hints.is_editable and "\n" not in str(given) and (self.hints.shown or is_rewritten):
            return [f"{self.element}.clear()", f"{self.element}.press_sequentially({text})"]
        return [f"{self.element}.fill({text})"]

    def _set(self) -> list[str]:
        hints, target, value = self.hints, self.target, self.given.get("value")
        if hints.choices and hints.choices[0].locator:
            return [f"{recorded_locator(self.page, hints.choices[0].locator)}.check()"]
        if target.tag == "select":
            labels = [choice.label for choice in hints.choices] or value
            chosen = literal(labels[0] if isinstance(labels, list) and len(labels) == 1 else labels)
            force = "" if hints.is_visible else ", force=True"
            return [f"{self.element}.select_option(label={chosen}{force})"]
        if hints.checks is not None and target.role == "button":
            return [f"{self.element}.click()"] * (hints.checks != hints.was_checked)
        if hints.checks is not None:
            return [f"{self.element}.{'check' if hints.checks else 'uncheck'}()"]
        if target.role in ("slider", "spinbutton") and target.tag != "input":
            return [f"slide({self.element}, {literal(str(value))})"]
        if target.role not in ("combobox", "listbox", "button") or "list" in target.attrs:
            return self._type()
        lines, frame = [], recorded_locator(self.page, hints.frame_locator)
        for label in map(literal, value if isinstance(value, list) else [str(value)]):
            opening = f"{self.element}.fill({label})" if hints.is_editable else f"{self.element}.click()"
            lines += [opening] * (target.role != "listbox")
            lines.append(f'{frame}.get_by_role("option", name={label}, exact=True).click()')
        return lines

    def _upload(self) -> list[str]:
        files = literal(self.given.get("filePath"))
        if self.target.attrs.get("type") == "file":
            return [f"{self.element}.set_input_files({files})"]
        waiting = f"with {self.page}.expect_file_chooser() as chooser:"
        return [waiting, f"    {self.element}.click()", f"chooser.value.set_files({files})"]

    def _recorder_step(self, operation: model.Operation) -> list[str]:
        page, frame = self.page, self.frame
        match operation:
            case model.SetViewport():
                size = operation.model_dump(include={"width", "height"})
                return [f"{page}.set_viewport_size({literal(size)})"]
            case model.EmulateNetwork():
                return [f"throttle({page}, **{literal(operation.model_dump(exclude={'kind'}))})"]
            case model.MoveKey():
                return [f"{page}.keyboard.{'down' if operation.down else 'up'}({literal(operation.key)})"]
            case model.ScrollTo():
                x, y = literal(operation.x), literal(operation.y)
                script = f"box => box.scrollTo({x}, {y})" if self.element else f"scrollTo({x}, {y})"
                return [f"{self.element or frame}.evaluate({literal(script)})"]
            case model.WaitForExpression():
                return [f"{frame}.wait_for_function({literal(operation.expression)})"]
            case model.WaitForElement():
                return self._wait_for_element(operation)
            case model.CustomStep():
                return [f"# Left out: the custom step {literal(operation.name)}"]
        return []

    def _wait_for_element(self, wait: model.WaitForElement) -> list[str]:
        element, to = self.element, "to" if wait.visible else "not_to"
        details: list[tuple[str, object]] = [("attribute", entry) for entry in wait.attributes.items()]
        details += [("js_property", entry) for entry in _leaves(wait.properties)]
        checks = [
            f"expect({element}.first).{to}_have_{kind}({literal(entry)[1:-1]})" for kind, entry in details
        ]
        if checks and not wait.visible:
            return checks[:1]
        if wait.operator == "==":
            return [f"expect({element}).{to}_have_count({wait.count})", *checks]
        is_least = wait.operator == ">="
        last = wait.count - 1 if is_least else wait.count
        nth, to = f"nth({last})" if last else "first", "to" if wait.visible == is_least else "not_to"
        return [f"expect({element}.{nth}).{to}_be_attached()", *checks] if last >= 0 else checks


def _inside(opening: str, lines: list[str]) -> list[str]:
    return [f"with {opening}:", *(f"    {line}" for line in lines), *["    pass"] * (not lines)]


def _answer(dialog: DialogAnswer) -> str:
    is_known = dialog.type != "beforeunload" and all(map(is_lasting, dialog.message.split()))
    answer = with_secrets(dialog.text) if dialog.accept and dialog.text is not None else str(dialog.accept)
    return f"({literal(dialog.message) if is_known else 'None'}, {answer})"


def _is_row_gone(step: FlowStep) -> bool:
    anchors = [one.value for one in step.hints.locator if one.by.startswith("having")] if step.hints else []
    changes = step.expect.diff.structure if step.expect.diff else []
    kinds = {change.kind for change in changes if anchors and anchors[-1] in change.name}
    return kinds == {"removed"} and not step.expect.navigation


def _checks(step: FlowStep, action: _StepCode) -> list[str]:
    """`step` is the action's own, or the answer to its dialog."""
    navigation, texts, checks = step.expect.navigation, step.hints.shown if step.hints else [], []
    if navigation:
        if navigation.url and not (action.given.get("url") == navigation.url and step is action.step):
            pattern = source.address_pattern(navigation.url, action.base)
            checks.append(f"expect({action.page}).to_have_url({pattern})")
        if navigation.title and navigation.troubles is None:
            checks.append(f"expect({action.page}).to_have_title({literal(navigation.title)})")
        starts = ([text for text in texts if line.startswith(text)] for line in navigation.lines)
        texts = [max(found, key=len) for found in starts if found]
    scope = recorded_locator(action.page, [] if navigation or not step.hints else step.hints.frame_locator)
    for text in list(dict.fromkeys(texts))[:_MAX_TEXTS]:
        checks.append(f"expect(text_in({scope}, {source.text_pattern(text)})).to_be_visible()")
    if _is_row_gone(action.step.model_copy(update={"expect": step.expect})):
        checks.append(f"expect({action.element}).to_have_count(0)")
    return checks


def _paragraph(step: FlowStep, answers: list[FlowStep], base: str) -> list[str]:
    action = _StepCode(step, base)
    lines, group = action.lines(), [step, *answers]
    dialogs = [part.do for part in group if isinstance(part.do, DialogAnswer) and part.do.type != "login"]
    opening = [lines.pop(0)] if lines and lines[0].endswith("new_page()") else []
    if dialogs:
        lines = _inside(f"answering({action.page}, {', '.join(map(_answer, dialogs))})", lines)
    if any(part.expect.downloads for part in group) and not action.given.get("url"):
        lines = _inside(f"{action.page}.expect_download()", lines)
    if opened := [tab for part in group for tab in part.expect.opens]:
        lines = _inside("page.context.expect_page() as popup", lines)
        lines.append(f"{_page_name(opened[0])} = popup.value")
        lines += [f"{_page_name(tab)} = page.context.wait_for_event('page')" for tab in opened[1:]]
    return [*opening, *lines, *(check for part in group for check in _checks(part, action))]


def _body_of(flow: Flow, base: str) -> list[str]:
    groups: list[list[FlowStep]] = []
    for step in flow.steps:
        if isinstance(step.do, DialogAnswer) and groups and groups[-1][0].tab == step.tab:
            groups[-1].append(step)
        else:
            groups.append([step])
    lines: list[str] = []
    for step, *answers in groups:
        paragraph = _paragraph(step, answers, base)
        is_repeated = lines[-len(paragraph) - 1 :] == [*paragraph, ""]
        if paragraph and is_repeated and paragraph[0].startswith("expect("):
            continue
        ends_a_thought = paragraph and paragraph[-1].startswith("expect(")
        lines += [*paragraph, ""] if ends_a_thought else paragraph
    return lines


def _base_url(flow: Flow) -> str:
    """The first site that it visits."""
    for step in (step for step in flow.steps if step.tool == "browse"):
        arrival = step.expect.navigation.url if step.expect.navigation else ""
        if origin := origin_of(str(step.arguments.get("url"))) or origin_of(arrival):
            return origin
    return ""


def export(flow: Flow) -> str:
    base = _base_url(flow)
    secrets = [name for step in flow.steps for name in secrets_of(step)]
    answers = (step.do for step in flow.steps if isinstance(step.do, DialogAnswer))
    login = next((answer.text for answer in answers if answer.type == "login" and answer.text), None)
    return source.whole_file(flow.title, _body_of(flow, base), base, secrets, login)
