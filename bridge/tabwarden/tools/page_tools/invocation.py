"""One run of a page's tool: the secrets in its input, the run itself, and what came of it."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tabwarden.browser.page_tools import ToolOffer
from tabwarden.calls.observation import Observation
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.json_values import parse_json
from tabwarden.page.element import Element
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.page.verdict import ReadBack
from tabwarden.protocol.commands import CallTool, PageToolResult, ReadToolAnswer, ToolStart
from tabwarden.secrets.table import is_secret_name, is_secret_property
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK, quote
from tabwarden.tools.paging import fenced_start
from tabwarden.tools.placeholders import stored_secrets

_DIFF_BUDGET = 2000
_RESULT_BUDGET = 3000
_MAX_RESULT = 100_000
"""What the extension passes on."""
_READ_FIRST = "It may or may not have taken effect. Read the page's state before you call it again."


@dataclass(frozen=True)
class Input:
    shown: dict[str, Any]
    sent: dict[str, Any]
    secrets: list[str]


def _rewrite(value: Any, change: Callable[[Any, str], Any], name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _rewrite(inner, change, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [_rewrite(item, change, name) for item in value]
    return change(value, name)


def secret_properties(schema: dict[str, Any] | None) -> list[str]:
    properties = (schema or {}).get("properties")
    parts = properties.items() if isinstance(properties, dict) else ()
    described = ((name, part) for name, part in parts if isinstance(part, dict))
    return [name for name, part in described if is_secret_property(part)]


def _mask_secrets(given: dict[str, Any], fields: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """The input as it may be shown, and the values that were taken out of it."""
    secrets = []

    def mask(value: Any, name: str) -> Any:
        is_secret = name in fields or is_secret_name(name, "input")
        if not is_secret or value in (None, "", True, False) or PLACEHOLDER.fullmatch(str(value)):
            return value
        secrets.append(str(value))
        return MASK

    return _rewrite(given, mask), secrets


async def prepare_input(
    call: ToolContext, given: dict[str, Any], fields: Collection[str], address: str
) -> Input:
    shown, secrets = _mask_secrets(given, fields)
    call.arguments.update({"input": shown} if given else {})
    texts: list[Any] = []
    _rewrite(given, lambda value, _: texts.append(value))
    stored: dict[str, str] = {}
    for text in texts:
        stored |= await stored_secrets(call, text, address) if isinstance(text, str) else {}

    def fill(value: Any, _: str) -> Any:
        return PLACEHOLDER.sub(lambda match: stored[match[1]], value) if isinstance(value, str) else value

    secrets += stored.values()
    for secret in secrets:
        call.vault.keep(secret, call.tab_id or 0)
    shown = call.vault.hide(shown, call.tab_id, key="input")
    return Input(shown, _rewrite(given, fill), secrets)


async def run_tool(
    call: ToolContext,
    view: View,
    offer: ToolOffer,
    values: Input,
    timeout: int,
    submitter: Element | None,
    thrown_as_value: bool,
) -> Outcome:
    tool = offer.tool
    action = f"call page tool {quote(tool.name)}"
    async with call.observe(view, _DIFF_BUDGET) as observation:
        documents = set(view.documents)
        invocation = await _invoke(observation, offer, values, timeout)
        if invocation.fate == "changed":
            raise Refused(
                "changed", "The tool went or changed just before it would have run. List them again."
            )
        if tool.read_only:
            observation.evidence.noop_remark = "Nothing changed, as its readOnlyHint says."
        result = await observation.conclude(action, _verdict(invocation))
    reply = result.reply
    reply.tools, reply.mechanism = [tool], view.mirror.tools.mechanism
    if reply.status in ("denied", "refused"):
        return result
    if doubt := _doubt(invocation, observation, offer, timeout):
        reply.status, reply.effect, result.summary = "unknown", None, "unknown"
        reply.text = "\n".join([f"unknown: {action}. {doubt} {_READ_FIRST}", *result.details])
        result.approved = False
        return result
    if tool.read_only and (observation.evidence.moved or observation.evidence.writes):
        result.postscript.append("It claims to be read-only, yet the page changed or sent a write.")
    is_unanswered = invocation.fate in ("returned", "interrupted", "held") and _value_of(invocation) in (
        None,
        "",
    )
    if tool.autosubmit and is_unanswered and not observation.interrupted:
        invocation = await _answer_on_next_page(view, offer, documents) or invocation
    if invocation.fate == "returned":
        reply.value = _value_of(invocation)
        result.postscript.append(_returned(invocation))
    elif invocation.fate == "threw" and thrown_as_value:
        reply.value = invocation.thrown or invocation.text
    elif invocation.fate == "filled":
        reply.hits = view.show([submitter] if submitter and submitter.id in view.page.elements else [])
        button = f"click {reply.hits[0].ref}" if reply.hits else "press Enter in one of its fields"
        result.postscript.append(
            f"The form is filled in but not sent: it has no toolautosubmit. To send it, {button}."
        )
    elif invocation.fate == "interrupted":
        result.postscript.append("That came before it could return a result.")
    return result


async def _invoke(observation: Observation, offer: ToolOffer, values: Input, timeout: int) -> PageToolResult:
    tool, mirror = offer.tool, observation.view.mirror
    start = ToolStart(
        name=tool.name, stamp=offer.stamp, input=values.sent, waits_for_submit=tool.autosubmit is False
    )

    async def await_tool(command: CallTool) -> PageToolResult:
        return (await observation.absorb(mirror.send(command))).result

    invocation = await await_tool(
        CallTool(document=offer.document, timeout=timeout, start=start, secrets=values.secrets)
    )
    # The tool has started, so whatever stops the wait is no refusal.
    with suppress(Refused):
        while invocation.fate == "held" and not observation.interrupted:
            invocation = await await_tool(CallTool(document=offer.document, timeout=timeout))
    return invocation


async def _answer_on_next_page(
    view: View, offer: ToolOffer, earlier: Collection[str]
) -> PageToolResult | None:
    """A form that loads a page is answered by that page's JSON-LD. Its `target` may be another frame."""
    loaded = {frame.id: frame for frame in view.page.frames.values() if frame.document not in earlier}
    frame = loaded.get(offer.tool.frame_id) or loaded.get(TOP_FRAME) or next(iter(loaded.values()), None)
    if frame is None or not view.may_see(frame):
        return None
    with suppress(Refused):
        return (await view.mirror.send(ReadToolAnswer(document=frame.document))).result
    return None


def _value_of(invocation: PageToolResult) -> Any:
    with suppress(ValueError):
        return None if invocation.text == "undefined" else parse_json(invocation.text)
    return invocation.text


def _verdict(invocation: PageToolResult) -> ReadBack | None:
    """Where its fate settles it. Otherwise the page's changes do."""
    if invocation.fate in ("timeout", "cancelled", "held", "lost"):
        return ReadBack("unverifiable")
    if invocation.fate == "threw":
        return ReadBack("failed", f"It threw {quote(invocation.thrown or invocation.text, 500)}.")
    value = _value_of(invocation)
    if invocation.fate == "returned" and isinstance(value, dict) and value.get("isError") is True:
        return ReadBack("failed", "It reported an error.")
    return None


def _doubt(invocation: PageToolResult, observation: Observation, offer: ToolOffer, timeout: int) -> str:
    """Why nobody can say whether the tool took effect."""
    view, evidence = observation.view, observation.evidence
    if invocation.fate == "timeout":
        stopped = view.mirror.tools.mechanism.cancellation
        fate = "was told to stop" if stopped else "cannot be cancelled here, so it may still be running"
        return f"It gave no result in {timeout / 1000:g} seconds, and {fate}."
    if invocation.fate == "cancelled" or invocation.thrown.startswith("AbortError"):
        return "The call was cancelled."
    is_explained = evidence.new_document or evidence.opened
    if invocation.fate == "lost" or (invocation.fate in ("interrupted", "held") and not is_explained):
        return "Its page went away, or was taken over, before it returned."
    # Some browsers and polyfills report failure for a tool that unregistered itself after taking effect.
    is_gone = all(other.tool.key != offer.tool.key for other in view.offers)
    if invocation.fate == "threw" and not invocation.thrown and is_gone:
        return "The tool went away during the call, which then reported an error."
    return ""


def _returned(invocation: PageToolResult) -> str:
    if _value_of(invocation) is None:
        return "It returned nothing."
    shown = fenced_start(invocation.text, _RESULT_BUDGET, "ask the tool for less")
    if invocation.length > _MAX_RESULT:
        return f"It returned {invocation.length:,} characters, of which {_MAX_RESULT:,} were kept:\n{shown}"
    return f"It returned:\n{shown}"
