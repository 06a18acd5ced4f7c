"""Going straight to an address, judged as a click on the link that offers it would be."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.offered_links import OfferedLink
from tabwarden.calls.tool import ToolContext
from tabwarden.errors import Refused
from tabwarden.page.hits import hit_for, title_of
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.addresses import Address
from tabwarden.policy.cards import LOOKS_LIKE_A_CHANGE, Fact
from tabwarden.policy.controls import CONFIRMS, Control, control_of, reason_for_link, write_by_get
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.modes import CallClass
from tabwarden.protocol.commands import ListClickHandlers
from tabwarden.reply import Hit
from tabwarden.tools.act.details import context_facts

_MAX_SHOWN = 3
_MAX_PROBED = 3


@dataclass
class Destination:
    """What is known of an address before going there."""

    reason: str = ""
    """Why a GET for it looks like a change, or "" if it does not."""
    facts: list[Fact] = field(default_factory=list)
    requests: list[AccessRequest] = field(default_factory=list)
    """For the rules, beside the visit."""
    expectation: Expectation | None = None
    """The request that approving a change covers."""


@dataclass
class _Link:
    offered: OfferedLink
    mirror: Mirror | None
    """None once it has left the page."""
    hit: Hit
    control: Control
    reason: str = ""

    @classmethod
    def of(cls, call: ToolContext, offered: OfferedLink) -> "_Link":
        mirror, element = call.browser.mirrors.get(offered.tab_id), offered.element
        if mirror and element.id in mirror.page.elements:
            return cls(offered, mirror, hit_for(mirror.page, element), control_of(mirror.page, element))
        hit = Hit(
            ref=element.ref,
            role=element.role,
            name=element.name,
            tag=element.tag,
            label=offered.label or None,
        )
        words = f"{element.name} {offered.label}".strip()
        return cls(offered, None, hit, Control(words, element.attrs, is_hint=bool(offered.label)))

    def as_click(self, call_class: CallClass) -> AccessRequest:
        hit = self.hit
        return AccessRequest(
            call_class,
            self.offered.page,
            tool="act",
            action="click",
            role=hit.role,
            name=hit.name or hit.label or "",
            row=hit.row or "",
            incidental=True,
        )

    def facts(self) -> list[Fact]:
        link = Fact(label="it is the link of", text=f"{title_of(self.hit)} on {self.offered.page}")
        return [link, *context_facts(self.hit)]


async def _skipped_script(call: ToolContext, link: _Link, address: Address) -> str:
    """Why a script that a click would run makes the link look like a change, or "" if none does."""
    if not link.mirror or call.browser.is_off_limits(link.offered.tab_id):
        return ""
    with suppress(Refused):
        target = link.mirror.address_of(link.offered.element)
        # One that serves the whole page may be meant for other links.
        handlers = await link.mirror.send(
            ListClickHandlers(target=target, inherited=address.acts_on_a_record)
        )
        if any(map(CONFIRMS.search, handlers.own + handlers.inherited)):
            return "a click on its link may ask for confirmation first"
        if handlers.own and address.passes_a_record:
            return "a click on its link runs a script first, which may stop it"
    return ""


async def destination_of(call: ToolContext, url: str) -> Destination:
    address, rules = Address(url), call.permissions.policy.rule
    links = [_Link.of(call, offered) for offered in call.browser.links.candidates(url)]
    for link in links:
        link.reason = link.control.reason(address, is_link=True)
    # More parameters do not make a link that deletes harmless, but they do make a plain link another.
    links = [
        link
        for link in links
        if link.offered.leads_to(url, or_more=False)
        or (link.reason and ("?" in link.offered.href or not address.only_shows))
    ]
    reason = reason_for_link(None, url) or next((link.reason for link in links if link.reason), "")
    if not reason and (call.permissions.mode != "auto" or rules):
        for link in links[:_MAX_PROBED]:
            link.reason = await _skipped_script(call, link, address)
            reason = reason or link.reason
    links.sort(key=lambda link: not link.reason)
    shown = {(link.hit.name, link.hit.row): link for link in reversed(links[:_MAX_SHOWN])}
    facts = [fact for link in reversed(shown.values()) for fact in link.facts()]
    if reason:
        clicks = [link.as_click("commit") for link in links]
        requests = [AccessRequest("commit", url), write_by_get(url), *clicks]
        facts.append(Fact(label=LOOKS_LIKE_A_CHANGE, text=reason))
        return Destination(
            reason, facts, requests, Expectation(url, method="GET", url=url, is_addressed=True)
        )
    # A rule against all input is not one against reading where a link leads.
    named = [rule for rule in rules if rule.decision != "allow" and (rule.role or rule.name)]
    clicks = [replace(link.as_click("input"), agent=call.agent.name) for link in links]
    return Destination(
        "", facts, [click for click in clicks if any(rule.applies_to(click) for rule in named)]
    )
