"""Describes a call of a page tool for the gate, and binds it to what was described."""

from dataclasses import replace

from pydantic import Field

from tabwarden.calls.call import ToolContext
from tabwarden.calls.offers import Offer, open_to
from tabwarden.calls.plans import PreparedCall
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Fact, Intent
from tabwarden.text import fence, quote
from tabwarden.tools.act.stakes import Stakes
from tabwarden.tools.page_tools.arguments import PageToolsArguments
from tabwarden.tools.page_tools.inputs import Input, prepare_input, secret_properties
from tabwarden.tools.page_tools.listing import named
from tabwarden.tools.page_tools.running import run_tool
from tabwarden.webmcp.json_values import to_text
from tabwarden.webmcp.schemas import problems_with
from tabwarden.webmcp.wording import names


class _FormStakes(Stakes):
    secrets: list[str] = Field(default_factory=list)
    """The names of the fields that hold one."""


async def plan_call(call: ToolContext, arguments: PageToolsArguments) -> PreparedCall:
    given = arguments.input or {}
    view = await call.view(arguments.tab_id, arguments.frame_id)
    offer = _callable(named(view, arguments.name or ""))
    tool, page_url = offer.tool, view.page.url
    stakes = await _stakes(view, offer)
    secret_fields = [*stakes.secrets, *secret_properties(tool.input_schema)]
    values = await prepare_input(call, given, secret_fields, offer.address)
    if tool.input_schema and not arguments.unchecked:
        await _check(tool.input_schema, values)
    submitter = view.mirror.element(offer.document, stakes.form.submitter if stakes.form else None)
    # Chrome announces such a call as begun, and only then rejects it.
    if tool.autosubmit is False and not submitter and offer.mechanism.kind == "native":
        cause = "its form has neither a submit button nor toolautosubmit"
        raise Refused("unavailable", f"{quote(tool.name)} cannot be called: {cause}. Use its fields instead.")

    async def recheck() -> None:
        now = await call.view(view.tab_id)
        change = _change_in(offer, open_to(now), now)
        if not change and call.approved:
            moved = [f"the page moved to {quote(now.page.url, 200)}"] if now.page.url != page_url else []
            filled = (
                {field.node for field in stakes.form.fields if field.name in given} if stakes.form else ()
            )
            change = "; ".join(moved or stakes.differences(await _stakes(now, offer), filled)[:5])
        if change:
            raise Refused("changed", f"The tool was not called, since {change}. List the tools again.")

    intent = Intent(
        verb="call",
        subject=f"page tool {quote(tool.name)}",
        call_class="commit",
        tab_id=view.tab_id,
        url=page_url,
        facts=_facts(offer, values, stakes, arguments),
        why=arguments.why,
    )
    subjects = offer.subjects(page_url, call.agent.name)
    subjects += _set_off(subjects[0], stakes, submitter) if tool.autosubmit else []
    return PreparedCall(
        intent,
        lambda: run_tool(call, view, offer, values, arguments.timeout, submitter),
        recheck,
        subjects=subjects,
    )


def _callable(offers: list[Offer]) -> Offer:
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


async def _stakes(view: View, offer: Offer) -> _FormStakes:
    if offer.tool.kind != "form":
        return _FormStakes()
    report = await view.mirror.request(
        "ask", document=offer.document, op="toolForm", args={"name": offer.tool.name}
    )
    return _FormStakes.model_validate(report)


async def _check(schema: dict[str, object], values: Input) -> None:
    if problems := await problems_with(schema, values.sent):
        # A message quotes the value at fault, in a spelling that no mask would know.
        told = (
            [problem.partition(": ")[0] + ": does not fit" for problem in problems]
            if values.secrets
            else problems
        )
        raise Refused(
            "invalid",
            "The input does not fit the tool's schema, so it was not called.\n" + fence("\n".join(told)),
        )


def _change_in(offer: Offer, offers: list[Offer], view: View) -> str:
    if all(frame.document != offer.document for frame in view.page.frames.values()):
        return "its page was left or reloaded meanwhile"
    now = next((o for o in offers if (o.document, o.tool.name) == (offer.document, offer.tool.name)), None)
    if now is None:
        return "the page no longer offers it"
    before, after = offer.tool.to_json(), now.tool.to_json()
    changed = [key for key in before | after if before.get(key) != after.get(key) and key != "faults"]
    return f"the page changed its {', '.join(changed)} meanwhile" if changed else ""


def _facts(offer: Offer, values: Input, stakes: Stakes, arguments: PageToolsArguments) -> list[Fact]:
    tool = offer.tool
    compact = to_text(values.shown)
    facts = [
        Fact(label="input", text=compact if len(compact) < 70 else to_text(values.shown, 2), language="json")
    ]
    if arguments.unchecked:
        facts.append(Fact(label="beware", text="the input was not checked against the tool's schema"))
    if tool.frame_id:
        facts.append(Fact(label="in a frame from", text=tool.origin))
    if form := stakes.form:
        others = stakes.facts({field.node for field in form.fields if field.name in values.shown})
        facts += (
            others if tool.autosubmit else [Fact(label="fills in", text="a form, and does not submit it")]
        )
    facts.append(Fact(label="the page says", text=quote(tool.description, 500)))
    if tool.annotations:
        facts.append(Fact(label="the page hints", text=f"{names(list(tool.annotations))} (its own claim)"))
    return facts


def _set_off(main: AccessRequest, stakes: Stakes, submitter: Element | None) -> list[AccessRequest]:
    """A rule about a form's button or its request is not escaped by calling the form as a tool."""
    subjects = []
    if form := stakes.form:
        subjects.append(AccessRequest("visit", form.action, incidental=True))
        if form.method == "POST":
            subjects.append(AccessRequest("write", form.action, method=form.method, incidental=True))
    if submitter:
        subjects.append(
            replace(main, action="click", role=submitter.role, name=submitter.name, incidental=True)
        )
    return subjects
