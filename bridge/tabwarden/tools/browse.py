"""browse: go to a page and map it."""

from contextlib import suppress
from typing import Literal, Self
from urllib.parse import urldefrag, urljoin

from pydantic import Field, model_validator

from tabwarden.browser.mirror import Mirror
from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext, VisitNeeded
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Fact, Intent
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.modes import CallClass
from tabwarden.policy.shown_values import shown_values
from tabwarden.policy.sites import BLANK, FILES, complete_url, site_of
from tabwarden.policy.tokens import is_form_token
from tabwarden.policy.writes import Write
from tabwarden.protocol.commands import DocumentAddress, HistoryAddress, LoadedBy, Navigate, PageLoad
from tabwarden.reply import BODY_BUDGET, Navigation, Reply
from tabwarden.secrets.addresses import mask_addresses, tokens_in, with_plain_masks
from tabwarden.text import MASK, count, inert, quote, shorten
from tabwarden.tools.links import Destination, destination_of
from tabwarden.tools.paging import pdf_notice
from tabwarden.webmcp.wording import mention

History = Literal["back", "forward", "reload"]


class BrowseArguments(PageArguments):
    url: str | None = Field(None, max_length=8000, description="Where to go. Omit to map the current page.")
    new_tab: bool = Field(False, description="Open url in a new background tab and bind it.")
    fresh: bool = Field(False, description="Walk the page anew. Rarely needed.")
    outline: bool = Field(True, description="false gives only the title; then use find.")
    history: History | None = Field(None, description="Use instead of url.")
    profile: str | None = Field(None, description="With several browser profiles: which to open url in.")

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if self.url and self.history:
            raise ValueError("give `url` or `history`, not both")
        if self.new_tab and not self.url:
            raise ValueError("`newTab` needs a `url`")
        if self.profile and (self.tab_id is not None or not self.url):
            raise ValueError("`profile` goes with a `url`, and with no `tabId`")
        return self


async def _prepare(call: ToolContext, arguments: BrowseArguments) -> PreparedCall:
    if arguments.url:
        return await _prepare_visit(call, arguments, with_plain_masks(complete_url(arguments.url)))
    if not arguments.history:
        return await call.prepare_read(arguments, "browse", "this page", lambda view: _map(view, arguments))
    return await _prepare_travel(call, arguments, arguments.history)


async def _address_after(call: ToolContext, tab_id: int, history: History) -> str | None:
    if history == "reload":
        return call.browser.tab(tab_id).url
    return await call.browser.connection.send(HistoryAddress(tab_id=tab_id, direction=history))


def _resubmission(tab_id: int, url: str, load: PageLoad | None) -> tuple[list[Fact], Expectation]:
    """What a reload sends again. If nobody saw the page load, a request with any value gets its own card."""
    if not load:
        fact = Fact(label="resubmits", text=f"if a form led to this page, it is sent again to {url}")
        return [fact], Expectation(url, method="POST", url=url, is_addressed=True)
    write = Write.model_construct(id="", tab_id=tab_id, resource="Document", **dict(load))
    values = shown_values(
        field for field in write.body_fields or () if not is_form_token(field.name, field.value)
    )
    facts = [Fact(label="resubmits", text="the form that led to this page"), *write.facts()]
    return facts, Expectation(url, values, load.method, load.url, is_addressed=True, submits=True)


async def _prepare_travel(call: ToolContext, arguments: BrowseArguments, history: History) -> PreparedCall:
    tab = await call.tab(arguments.tab_id)
    intent = Intent(verb="browse", subject=history, call_class="visit", tab_id=tab.id, url=tab.url)
    url = await _address_after(call, tab.id, history)
    destination = await destination_of(call, url) if url else Destination()
    if destination.requests:
        intent.facts = [Fact(label="address", text=url or ""), *destination.facts]
    # Going back or forward never posts a form again: Chrome shows an error page instead.
    if history == "reload":
        load = await call.browser.connection.send(LoadedBy(tab_id=tab.id))
        if not load or load.method != "GET":
            facts, destination.expectation = _resubmission(tab.id, tab.url, load)
            intent.call_class, intent.facts = "commit", [*intent.facts, *facts]
    requests = [AccessRequest(intent.call_class, tab.url), *destination.requests]
    if destination.reason:
        intent.call_class = "commit"

    async def run() -> Outcome | PreparedCall:
        mirror = await call.lock(tab.id)
        if await _address_after(call, tab.id, history) != url:
            raise Refused("changed", "The tab moved while the call waited, so nothing ran. Look at it again.")
        await call.expect(tab.id, destination.expectation)
        return await _navigate(call, arguments, mirror, None)

    return PreparedCall(intent, run, allowed_before=True, requests=requests)


def _choose_profile(call: ToolContext, arguments: BrowseArguments, url: str) -> list[str] | None:
    """Turns the call to a profile. Returns those that the operator must choose among, if they must."""
    connection = call.browser.connection
    if arguments.tab_id in call.browser.tabs:
        call.work_in(connection.link_of(arguments.tab_id or 0))
        return None
    open_to_it = [
        link for link in connection.linked if not call.permissions.in_profile(link).prohibition(url)
    ]
    if arguments.profile:
        call.work_in(connection.named(arguments.profile))
    elif open_to_it and not call.settled_link:
        call.work_in(call.link if call.link in open_to_it else open_to_it[0])
    # A profile that has closed must not make another the only choice.
    is_only_choice = open_to_it == [call.link] and not call.agent.profiles
    return None if call.settled_link or is_only_choice else [link.profile for link in open_to_it]


async def _prepare_visit(call: ToolContext, arguments: BrowseArguments, url: str) -> PreparedCall:
    site = site_of(url, call.setup.port)
    choices = _choose_profile(call, arguments, url)
    permissions, link, bound = call.permissions, call.link, call.tabs.bound or 0
    if site == FILES:
        call.site_of(url)
    await call.require_browser()
    reuses_tab = not arguments.new_tab and (
        arguments.tab_id is not None or (bound in call.browser.tabs and link.owns(bound))
    )
    tab = await call.tab(arguments.tab_id) if reuses_tab else None
    if tab:
        call.refuse_if_dialog(tab.id)
    shown_in = _document_showing(call, url) if MASK in url else None
    for token in tokens_in(url):
        call.vault.keep(token, tab.id if tab else 0)
    destination = await destination_of(call, url)
    facts = [Fact(label="address", text=url), *destination.facts]
    is_new_site = not permissions.has_visited(site)
    has_new_query = not is_new_site and "?" in url and not (shown_in or _was_offered(call, url))
    if is_new_site:
        facts.append(Fact(label="new site", text=f"{site} stays allowed for this session"))
    if has_new_query:
        facts.append(Fact(label="query string", text="no page offered it, and it can act or carry data away"))

    async def run() -> Outcome | PreparedCall:
        permissions.allow_site(site, url)
        call.agent.profiles.add(link)
        tab_id = (await call.tab(tab.id)).id if tab else await call.tabs.open(link)
        call.tabs.bind(tab_id)
        mirror = await call.lock(tab_id)
        await call.expect(tab_id, destination.expectation)
        return await _navigate(call, arguments, mirror, url, shown_in)

    subject = inert(shorten(mask_addresses(url), 200))
    call_class: CallClass = "commit" if destination.reason else "visit"
    intent = Intent(
        verb="browse", subject=subject, call_class=call_class, tab_id=tab.id if tab else None, facts=facts
    )
    is_known = not (is_new_site or has_new_query)
    requests = [AccessRequest("visit", url, is_plannable=True), *destination.requests]
    reason = "several profiles are linked, and this is its first visit in this one" if choices else None
    return PreparedCall(
        intent, run, allowed_before=is_known, requests=requests, asks_because=reason, profiles=choices
    )


def _document_showing(call: ToolContext, url: str) -> DocumentAddress:
    """Only the browser knows what the masks stand for, and it fills them in for that very address alone."""
    for tab_id in sorted(call.tabs.own & call.browser.mirrors.keys(), key=lambda own: own != call.tabs.bound):
        view = View(call.browser.mirrors[tab_id], call.permissions)
        page = view.page
        links = (e for e in page.elements.values() if MASK in e.attrs.get("href", ""))
        offers = [(frame, "") for frame in page.frames.values()]
        offers += [(page.frame_of(link), link.attrs["href"]) for link in links]
        for frame, href in () if call.browser.is_persons(tab_id) else offers:
            with suppress(ValueError):
                if url == (urljoin(frame.url, href) if href else frame.url) and frame in view.frames:
                    return DocumentAddress(tab_id=tab_id, document=frame.document)
    raise Refused(
        "invalid",
        f"{MASK} stands for a secret, and no page of yours is at that address or links to it. "
        'Click the link, use history "back" or "reload", or leave the masked part out.',
    )


def _was_offered(call: ToolContext, url: str) -> bool:
    """Whether an attached page is at this address or links to it, or the operator has allowed it before."""
    wanted = urldefrag(url).url
    query = wanted.partition("?")[2]
    if call.permissions.was_allowed(url) or not query:
        return True
    for page in (mirror.page for mirror in call.browser.mirrors.values() if mirror.link is call.link):
        links = (e for e in page.elements.values() if query in e.attrs.get("href", ""))
        offered = [page.url, *(urljoin(page.frame_of(link).url, link.attrs["href"]) for link in links)]
        if wanted in (urldefrag(address).url for address in offered):
            return True
    return False


async def _navigate(
    call: ToolContext,
    arguments: BrowseArguments,
    mirror: Mirror,
    url: str | None,
    shown_in: DocumentAddress | None = None,
) -> Outcome | PreparedCall:
    call.refuse_if_dialog(mirror.tab_id)
    await call.leave_page(mirror.tab_id, url)
    left = mirror.page.url or call.browser.tab(mirror.tab_id).url
    origin = BLANK if mirror.is_unseen else call.permissions.shown_address(left)
    if mirror.is_unseen and url:
        call.browser.forget_unseen_page(mirror.tab_id)
    settled = await call.navigate(mirror, Navigate(url=url, shown_in=shown_in, history=arguments.history))
    if isinstance(settled, Outcome):
        return settled
    call.tell_passed_messages(mirror)
    if dialog_open := call.dialog_in(mirror.tab_id):
        return dialog_open
    if settled.downloads:
        lines = [download.line() for download in settled.downloads]
        return Outcome(
            Reply(text="\n".join(lines), downloads=[d.to_json() for d in settled.downloads]), "download"
        )
    if settled.load_error or settled.loading == "requested" or settled.gone:
        problem = settled.load_error or settled.gone or "the server did not answer in time"
        address = quote(mask_addresses(url or origin), 200)
        raise Failed(f"{address} could not be loaded: {inert(problem)}. Check the address.")

    async def map_it() -> Outcome | PreparedCall:
        try:
            with mirror.tools.put_down_to(call.step_id):
                view = await call.view(mirror.tab_id, arguments.frame_id, sweep=True)
        except VisitNeeded as redirect:
            return redirect.then(map_it)
        remarks = settled.load_lines()
        if profile := call.browser.connection.shown_profile(mirror.link):
            remarks.append(f"in profile {quote(profile)}")
        result = await call.read_through_loads(view, lambda seen: _map(seen, arguments, *remarks))
        result.reply.navigation = Navigation.model_validate({"from": origin, "to": view.page.url})
        return result

    return await map_it()


async def _map(view: View, arguments: BrowseArguments, *remarks: str) -> Outcome:
    if arguments.fresh:
        await view.mirror.sync(fresh=True)
    page = view.page
    heading = f"tab {view.tab_id}: {quote(view.title, 120)} at {quote(page.url, 300)}"
    tools = mention([offer.tool for offer in view.offers])
    room = BODY_BUDGET - 600 - len("".join(tools))
    has_arrived = arguments.url or arguments.history
    overview = [await view.overview(room, "visit" if has_arrived else "map")] if arguments.outline else []
    reply = Reply(
        text="\n".join([heading, *remarks, *pdf_notice(view), *tools, *overview]),
        url=page.url,
        title=view.title,
        counts={"elements": len(page), "frames": len(page.frames), **view.mirror.traffic},
    )
    return Outcome(reply, count(len(page), "element"))


BROWSE = Tool(
    name="browse",
    title="Open and map a page",
    description=(
        "Go to a URL in your own background tab. Start here. Returns an outline of the controls in view, "
        "with refs for act. With no url it maps the page more fully, with the roles and tags in use. "
        "A new site may wait for the operator."
    ),
    arguments=BrowseArguments,
    prepare=_prepare,
    classes="visit; read with no url; commit when it would send a form again, or looks like a change",
)
