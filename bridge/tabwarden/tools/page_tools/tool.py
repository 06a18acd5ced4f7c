"""page_tools: lists a page's tools, and binds a call of one to what its card showed."""

import difflib
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticKnownError

from tabwarden.browser.page_tools import ToolOffer
from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.json_values import parse_json, to_text
from tabwarden.page.element import Element
from tabwarden.page.hits import hit_for
from tabwarden.page.identity import Identity, differences, identity_of, relocate
from tabwarden.page.panes import Pane, pane_of
from tabwarden.page_tool import PageTool
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.bodies import json_fields
from tabwarden.policy.cards import Fact, Intent
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.shown_values import shown_values
from tabwarden.protocol.commands import ProbeTools
from tabwarden.protocol.page import ToolForm, ToolFormDetails
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import count, fence, fitting, quote
from tabwarden.tools.act.details import TargetDetails, context_facts, requests_of
from tabwarden.tools.act.expectation import expectation_of
from tabwarden.tools.act.twins import filling
from tabwarden.tools.page_tools.invocation import Input, prepare_input, run_tool, secret_properties
from tabwarden.webmcp.declarations import problems_with
from tabwarden.webmcp.wording import entry, is_cut_short, names

MAX_INPUT = 100_000
_BUDGET = BODY_BUDGET - 800
_ROOM_IN_A_LIST = 900


class PageToolsArguments(PageArguments):
    action: Literal["list", "call"] = Field("list", description="Which to do.")
    name: str | None = Field(None, max_length=200, description="The tool's; list shows it in full.")
    input: dict[str, Any] | None = Field(None, description="Must fit the tool's schema.")
    timeout: int = Field(15_000, ge=100, le=40_000, description="Milliseconds.")
    why: str | None = Field(None, max_length=500, description="Shown to the operator.")
    cursor: SkipJsonSchema[int] = Field(0, ge=0)
    unchecked: SkipJsonSchema[bool] = False
    """Skips the check against the schema, to test that the page itself rejects a bad input."""
    thrown_as_value: SkipJsonSchema[bool] = Field(False, exclude=True)
    """Private to the verifier, which must not pick an exception's message out of the reply's text."""

    @field_validator("input", mode="before")
    @classmethod
    def _bounded(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("give a JSON object")
        if len(text := to_text(given)) > MAX_INPUT:
            raise PydanticKnownError("string_too_long", {"max_length": MAX_INPUT})
        return parse_json(text)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.action == "call" and not self.name:
            raise ValueError("`call` needs the tool's `name`")
        if self.action == "list" and self.input is not None:
            raise ValueError('`input` goes with action "call"')
        return self


def _named(view: View, name: str) -> list[ToolOffer]:
    """A tool that a rule denies gets the same answer as one that never existed."""
    offers = view.offers
    if found := [offer for offer in offers if offer.tool.name == name]:
        return found
    offered = [offer.tool.name for offer in offers]
    mechanism = view.mirror.tools.mechanism
    if close := difflib.get_close_matches(name[:128], [other[:128] for other in offered], n=1, cutoff=0.8):
        advice = f"Did you mean {quote(close[0])}?"
    elif offered:
        advice = f"It offers: {names(offered, 1000)}."
    else:
        advice = "It offers none." if mechanism.lists else mechanism.text
    raise Refused("not_found", f"The page offers no tool {quote(name)} now. {advice}")


async def _list_tools(call: ToolContext, view: View, arguments: PageToolsArguments) -> Outcome:
    await view.mirror.send(ProbeTools())
    view = await call.view(view.tab_id, view.frame_id)
    listed = _named(view, arguments.name) if arguments.name else view.offers
    policy, tab = call.permissions.policy, call.browser.tab(view.tab_id)
    tools = [offer.for_operator(policy, tab) if call.agent.is_operator else offer.tool for offer in listed]
    mechanism = listed[0].mechanism if listed else view.mirror.tools.mechanism
    if mechanism.lists:
        lines = [f"{count(len(tools), 'page tool')}, through {mechanism.text}"]
    else:
        lines = [f"No page tools: {mechanism.text}"]
    if mechanism.problem:
        lines.append(f"The list is incomplete: {quote(mechanism.problem, 200)}")
    if unseen := list(view.closed_frames):
        lines.append(f"Frames from sites not allowed yet are left out. Ask by frameId: {unseen[:10]}")
    wanted = tools[arguments.cursor :]
    entries, room = _entries(wanted, _BUDGET // 2 if arguments.name else _ROOM_IN_A_LIST)
    lines += [fence("\n".join(entries))] if entries else []
    if not arguments.name and any(is_cut_short(tool, room) for tool in wanted[: len(entries)]):
        lines.append("(Some are cut short: list with a `name` shows more.)")
    end = arguments.cursor + len(entries)
    if rest := tools[end:]:
        lines.append(f'({len(rest):,} more: page_tools {{"cursor": {end}}})')
    reply = Reply(text="\n".join(lines), tools=tools, mechanism=mechanism, url=view.page.url)
    reply.cursor = str(end) if rest else None
    return Outcome(reply, count(len(tools), "tool"))


def _entries(tools: list[PageTool], room: int) -> tuple[list[str], int]:
    """As many as fit once they are escaped, and at least one; and the room that each was given."""
    entries = [entry(tool, room) for tool in tools]
    kept = len(fitting([fence(text)[len(fence("")) :] for text in entries], _BUDGET))
    return (entries[:kept], room) if kept or not tools or room < 50 else _entries(tools[:1], room * 3 // 4)


def _callable(offers: list[ToolOffer]) -> ToolOffer:
    offer, *others = offers
    if any(other.document != offer.document for other in others):
        places = ", ".join(f"{o.tool.frame_id} ({quote(o.address, 80)})" for o in offers[:10])
        raise Refused("ambiguous", f"Several frames offer this tool. Give a frameId: {places}.")
    errors = [fault.text for fault in offer.tool.faults if fault.severity == "error"]
    if not offer.mechanism.calls:
        errors.append("the page's modelContext has no executeTool")
    if errors:
        advice = "Use the page's controls instead."
        raise Refused("unavailable", f"{quote(offer.tool.name)} cannot be called: {errors[0]}. {advice}")
    return offer


async def _form_of(view: View, offer: ToolOffer) -> ToolFormDetails:
    if offer.tool.kind != "form":
        return ToolFormDetails()
    return await view.mirror.send(ToolForm(document=offer.document, name=offer.tool.name))


async def _check(schema: dict[str, object], values: Input) -> None:
    # A message quotes the value at fault, in a spelling that no mask would know.
    if problems := await problems_with(schema, values.sent, quoting=not values.secrets):
        listed = fence("\n".join(problems))
        raise Refused("invalid", f"The input does not fit the tool's schema, so it was not called.\n{listed}")


def _change_in(offer: ToolOffer, view: View) -> str:
    if offer.document not in view.documents:
        return "its page was left or reloaded meanwhile"
    now = next(
        (o for o in view.offers if o.document == offer.document and o.tool.name == offer.tool.name), None
    )
    if now is None:
        return "the page no longer offers it"
    if now.address != offer.address and offer.tool.frame_id:
        return f"its frame moved to {quote(now.address, 200)}"
    before, after = offer.tool.to_json(), now.tool.to_json()
    changed = [key for key in before | after if before.get(key) != after.get(key) and key != "faults"]
    return f"the page changed its {', '.join(changed)} meanwhile" if changed else ""


def _place_of(view: View, offer: ToolOffer, report: ToolFormDetails) -> Element | None:
    """What stands for a tool in its page: its form's button or last field, or else its frame."""
    fields = [field.node for field in report.form.fields if not field.hidden] if report.form else []
    nodes = (report.form and report.form.submitter, *fields[-1:], report.node)
    in_form = (view.mirror.element(offer.document, node) for node in nodes if node)
    frame = view.page.frames.get(offer.tool.frame_id)
    return next(filter(None, in_form), None) or view.page.elements.get(frame.host or 0 if frame else 0)


def _pane_of(view: View, offer: ToolOffer, report: ToolFormDetails) -> Pane:
    form, place = report.form, _place_of(view, offer, report)
    if not (form and place and offer.tool.autosubmit) or form.has_action:
        return Pane()
    fields = (view.mirror.element(offer.document, field.node) for field in form.fields)
    return pane_of(view.page, place, {field.id for field in fields if field})


def _move_of(shown: Identity | None, view: View, place: Element | None) -> str:
    """Another record's form may come to bear the tool's name, or the same form be used for another record."""
    if shown is None or place is None:
        return "its form went" if shown else ""
    found = relocate(view.page, shown, ignoring=("state",))
    if found and found.id == place.id:
        return ""
    return "; ".join(differences(shown, identity_of(view.page, place))) or "another form took its name"


def _filled_by(values: Input, details: TargetDetails) -> set[int]:
    """The nodes of the form's fields that the input sets."""
    return (
        {field.node for field in details.form.fields if field.name in values.sent} if details.form else set()
    )


def _facts(tool: PageTool, values: Input, details: TargetDetails, *, unchecked: bool) -> list[Fact]:
    compact = to_text(values.shown)
    facts = [
        Fact(label="input", text=compact if len(compact) < 70 else to_text(values.shown, 2), language="json")
    ]
    if unchecked:
        facts.append(Fact(label="beware", text="the input was not checked against the tool's schema"))
    if tool.frame_id:
        facts.append(Fact(label="in a frame from", text=tool.origin))
    if tool.autosubmit:
        facts += details.facts(_filled_by(values, details))
    elif details.form:
        facts.append(Fact(label="fills in", text="a form, and does not submit it"))
    facts.append(Fact(label="the page says", text=quote(tool.description, 500)))
    if tool.annotations:
        facts.append(Fact(label="the page hints", text=f"{names(list(tool.annotations))} (its own claim)"))
    return facts


def _details_in(report: ToolFormDetails) -> TargetDetails:
    return TargetDetails(form=report.form, masked=tuple(report.masked))


def _expectation(view: View, offer: ToolOffer, values: Input, details: TargetDetails) -> Expectation | None:
    """The card shows the input, and the rest of a form that the tool submits."""
    given, tool = shown_values(json_fields(to_text(values.shown)) or ()), offer.tool
    if not details.form:
        # Some of a script's input may be for the page alone.
        optional = tuple(replace(value, is_optional=True) for value in given)
        return Expectation(offer.address, optional, words=tool.name) if given else None
    if not (tool.autosubmit and (form := expectation_of(details, offer.address, tool.name))):
        return None
    # A ticked box sends its own value, and an unticked one nothing.
    controls: dict[object, Element | None] = {
        (f.name,): view.mirror.element(offer.document, f.node) for f in details.form.fields
    }
    given = tuple(
        replace(value, value=control.attrs.get("value", "on") if value.ticked else "")
        if value.ticked is not None and (control := controls.get(value.path))
        else value
        for value in given
    )
    rest = (value for value in form.values if not value.path or value.path[0] not in values.shown)
    return replace(form, values=(*rest, *given))


def _set_off(main: AccessRequest, details: TargetDetails, submitter: Element | None) -> list[AccessRequest]:
    """A rule about a form's button or its request is not escaped by calling the form as a tool."""
    requests = requests_of(details.form) if details.form else []
    if submitter:
        requests.append(
            replace(main, action="click", role=submitter.role, name=submitter.name, incidental=True)
        )
    return requests


async def _prepare_call(call: ToolContext, arguments: PageToolsArguments) -> PreparedCall:
    view = await call.view(arguments.tab_id, arguments.frame_id)
    offer = _callable(_named(view, arguments.name or ""))
    tool, page_url = offer.tool, view.page.url
    report = await _form_of(view, offer)
    details = _details_in(report)
    secret_fields = [*(report.secrets or ()), *secret_properties(tool.input_schema)]
    values = await prepare_input(call, arguments.input or {}, secret_fields, offer.address)
    if tool.input_schema and not arguments.unchecked:
        await _check(tool.input_schema, values)
    submitter = view.mirror.element(offer.document, details.form.submitter if details.form else None)
    # Chrome announces such a call as begun, and only then rejects it.
    if tool.autosubmit is False and not submitter and offer.mechanism.kind == "native":
        cause = "its form has neither a submit button nor toolautosubmit"
        raise Refused("unavailable", f"{quote(tool.name)} cannot be called: {cause}. Use its fields instead.")

    place = _place_of(view, offer, report)
    shown = identity_of(view.page, place) if place else None
    details.pane = _pane_of(view, offer, report)

    async def recheck() -> None:
        now = await call.view(view.tab_id)
        change = _change_in(offer, now)
        if not change and call.approved and now.page.url != page_url:
            change = f"the page moved to {quote(now.page.url, 200)}"
        if not change and call.approved:
            present = await _form_of(now, offer)
            standing = replace(_details_in(present), pane=_pane_of(now, offer, present))
            edits = details.differences(standing, _filled_by(values, details))
            change = "; ".join(edits[:5]) or _move_of(shown, now, _place_of(now, offer, present))
        if change:
            raise Refused("changed", f"The tool was not called, since {change}. List the tools again.")

    async def renew() -> PreparedCall | None:
        now = await call.view(view.tab_id)
        if _change_in(offer, now) or now.page.url != page_url:
            return None
        present = await _form_of(now, offer)
        if _move_of(shown, now, _place_of(now, offer, present)):
            return None
        is_edited = details.differences(_details_in(present), _filled_by(values, details))
        return await _prepare_call(call, arguments) if is_edited else None

    intent = Intent(
        verb="call",
        subject=f"page tool {quote(tool.name)}",
        call_class="commit",
        tab_id=view.tab_id,
        url=page_url,
        facts=(context_facts(hit_for(view.page, place)) if place else [])
        + _facts(tool, values, details, unchecked=arguments.unchecked),
        why=arguments.why,
    )
    requests = offer.requests(page_url, call.agent.name)
    requests += _set_off(requests[0], details, submitter) if tool.autosubmit else []
    filled = filter(None, (view.mirror.element(offer.document, node) for node in _filled_by(values, details)))
    twins = [twin for field in filled for twin in filling(view.page, field)]
    requests += [
        replace(requests[0], action=t.action, role=t.role, name=t.name, incidental=True) for t in twins
    ]

    async def run() -> Outcome:
        await call.expect(view.tab_id, _expectation(view, offer, values, details))
        return await run_tool(
            call, view, offer, values, arguments.timeout, submitter, arguments.thrown_as_value
        )

    return PreparedCall(intent, run, recheck, requests=requests, renew=renew)


async def _prepare(call: ToolContext, arguments: PageToolsArguments) -> PreparedCall:
    if arguments.action == "call":
        return await _prepare_call(call, arguments)
    return await call.prepare_read(
        arguments, "list", "page tools", lambda view: _list_tools(call, view, arguments)
    )


PAGE_TOOLS = Tool(
    name="page_tools",
    title="Use a page's own tools",
    description=(
        "List or call the page's WebMCP tools, and prefer them to clicking. "
        "A call may wait for the operator. Returns its result, a verdict and a diff."
    ),
    arguments=PageToolsArguments,
    prepare=_prepare,
    classes="read to list; commit to call",
    destructive=True,
)
