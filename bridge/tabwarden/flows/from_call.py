"""One recorded call as a step of a flow, with its refs turned into targets that outlast the page."""

from collections.abc import Collection, Mapping
from typing import Any

from tabwarden.flows.locators import hints_before, selectors_for
from tabwarden.flows.model import FlowStep, Target, ToolCall
from tabwarden.flows.signs import lookalikes_of
from tabwarden.flows.targets import describe
from tabwarden.page.element import Element, parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.policy.cards import COPIED_FROM, Intent
from tabwarden.text import MASK

_OF_THE_MOMENT = ("tabId", "frameId", "why", "fresh", "newTab", "fromTab", "toTab")
_NAMING_THE_TARGET = ("ref", "selector", "fromRef", "toSelector")
_SURFACES = frozenset({"canvas", "svg", "video", "img", "area", "html", "body"})


def is_worth_repeating(tool: str, arguments: Mapping[str, Any]) -> bool:
    """A call that only looks, or only arranges the person's screen, leaves nothing for a later step."""
    action = arguments.get("action")
    match tool:
        case "act":
            return action not in ("dialog", None)
        case "browse":
            return "url" in arguments or "history" in arguments
        case "tabs":
            return action in ("close", "transfer")
        case "wait":
            return not parse_ref(str(arguments.get("selector", "")))
        case "debug":
            return "func" in arguments or action in ("clear", "clear_all", "copy")
        case "page_tools":
            return action == "call"
        case "recorder":
            return "step" in arguments and arguments["step"]["do"].get("key") != MASK
        case _:
            return tool == "ask"


def element_in(page: Inventory | None, ref: object) -> Element | None:
    return page.elements.get(parse_ref(str(ref)) or 0) if page else None


def _target(page: Inventory, element: Element, typed: Collection[str], *, by_text: bool = True) -> Target:
    target = describe(page, element, typed, by_text=by_text)
    target.selectors, target.lookalikes = selectors_for(page, element), lookalikes_of(page, element)
    return target


def _is_about_the_point(element: Element) -> bool:
    """On a button any point will do. On a drawing or a slider, the point is what was meant."""
    return element.tag in _SURFACES or element.role == "slider" or not element.interactive


def draft_step(
    number: int, tool: str, intent: Intent, pages: Mapping[int, Inventory], typed: Collection[str]
) -> FlowStep:
    """One recorded call as a step, while its page is still as the call found it."""
    given = intent.arguments
    if tool == "recorder":
        return FlowStep.model_validate(given["step"] | {"number": number})
    arguments = {name: value for name, value in given.items() if name not in _OF_THE_MOMENT}
    page = pages.get(intent.tab_id or 0)
    step = FlowStep(number=number, do=ToolCall(tool=tool), url=page.url if page else intent.url or "")
    element = element_in(page, intent.target and intent.target.ref)
    drop = element_in(page, arguments.get("toRef"))
    is_aimed = arguments.get("action") == "type" or not arguments.keys().isdisjoint(_NAMING_THE_TARGET)
    if page and element and (is_aimed or ("x" in arguments and not _is_about_the_point(element))):
        step.target = _target(page, element, typed, by_text=arguments.get("action") != "scroll")
        arguments = {name: v for name, v in arguments.items() if name not in (*_NAMING_THE_TARGET, "x", "y")}
    elif page and given.get("frameId") and (frame := page.frames.get(given["frameId"])):
        step.target = describe(page, page.elements[frame.root], by_text=False)
    if page and drop:
        step.drop = _target(page, drop, typed)
        del arguments["toRef"]
    if "fromSelector" in arguments:
        source_page = pages.get(source_tab_of(intent, pages) or 0)
        if source_page and (source := element_in(source_page, arguments["fromSelector"])):
            step.source = _target(source_page, source, typed, by_text=False)
            del arguments["fromSelector"]
    step.do = ToolCall(tool=tool, arguments=arguments)
    if page:
        step.hints = hints_before(page, element if step.target else None, drop, arguments)
    return step


def source_tab_of(intent: Intent, pages: Mapping[int, Inventory]) -> int | None:
    """For a transfer. With no tab named, it was the agent's own, and the card gave its address."""
    copied_from = next((fact.text for fact in intent.facts if fact.label == COPIED_FROM), None)
    showing = (tab_id for tab_id, page in pages.items() if page.url == copied_from)
    return (intent.arguments.get("fromTab") or next(showing, None)) if copied_from else None
