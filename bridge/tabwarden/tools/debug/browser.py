"""Cookies, the clipboard and restarts. They reach beyond the agent's tabs, so even a read is a commit."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext, VisitNeeded
from tabwarden.errors import Failed, LinkLost, Refused
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import USE_VERB, Fact, Intent
from tabwarden.policy.sites import BLANK, complete_url
from tabwarden.polling import async_attempts
from tabwarden.protocol.commands import Cookie, ListCookies, Reattach, Redact, ReloadExtension, UseClipboard
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import MASK, count, fitting, quote
from tabwarden.tools.debug.arguments import MAX_CLIPBOARD, DebugArguments
from tabwarden.tools.paging import fenced_start

_POLL_SECONDS = 0.05


def _cookie_line(cookie: Cookie) -> str:
    expiry = cookie.expires
    until = f"until {datetime.fromtimestamp(expiry, UTC):%Y-%m-%d}" if expiry > 0 else "for the session"
    marks = [mark for mark, is_set in (("httpOnly", cookie.http_only), ("secure", cookie.secure)) if is_set]
    place = quote(cookie.domain + cookie.path)
    return ", ".join([f"{quote(cookie.name)} = {MASK} on {place}", until, *marks])


async def _cookie_address(call: ToolContext, arguments: DebugArguments) -> str:
    await call.link.require()
    if not call.settled_link:
        raise Refused(
            "no_tab", "Several profiles are linked. Browse first, so that the operator chooses one."
        )
    url = complete_url(arguments.url) if arguments.url else (await call.view(arguments.tab_id)).page.url
    site = call.site_of(url)
    if site == BLANK:
        raise Refused("invalid", "A blank page has no cookies. Give a `url`.")
    if not call.permissions.may_read(url):
        facts = [Fact(label="new site", text=f"{site} stays allowed for this session")]
        intent = Intent(
            verb=USE_VERB, subject=site, call_class="visit", url=url, facts=facts, why=arguments.why
        )
        raise VisitNeeded(intent, lambda: call.permissions.allow_site(site))
    return url


async def prepare_cookies(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    url, name = await _cookie_address(call, arguments), arguments.name
    clears = arguments.action in ("clear", "clear_all")

    async def run() -> Outcome:
        cookies = await call.link.send(ListCookies(url=url, name=name, clear=clears))
        summary = count(len(cookies), "cookie") + (" cleared" if clears else "")
        lines = fitting([_cookie_line(cookie) for cookie in cookies], BODY_BUDGET - 400)
        records = [cookie.to_json() | {"value": MASK} for cookie in cookies[: len(lines)]]
        if len(lines) < len(cookies):
            lines.append(f"({len(cookies) - len(lines)} more: ask for one by `name`)")
        text = "\n".join([f"{summary} for {quote(url, 200)}. Values are never shown.", *lines])
        reply = Reply(text=text, records=records, matched=len(cookies))
        if clears:
            reply.effect = "confirmed" if cookies else "suspected_noop"
        return Outcome(reply, summary)

    effect = "this can sign you out of the site" if clears else "names and dates only: values stay hidden"
    intent = Intent(
        verb="clear" if clears else "list",
        subject=f"the cookie {quote(name)}" if name else "all cookies",
        call_class="commit",
        url=url,
        facts=[Fact(label="effect", text=effect)],
        why=arguments.why,
    )
    return PreparedCall(intent, run)


async def copy_to_clipboard(call: ToolContext, text: str) -> None:
    held = await call.link.send(UseClipboard(text=text, limit=MAX_CLIPBOARD))
    if held.splitlines() != text.splitlines():
        raise Failed("The clipboard did not take the text. Type it with act instead.")


async def prepare_clipboard(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    await call.link.require()
    text = arguments.text or ""

    async def copy() -> Outcome:
        await copy_to_clipboard(call, text)
        reply = Reply(text=f"Copied {count(len(text), 'character')}.", effect="confirmed")
        return Outcome(reply, "copied")

    async def read() -> Outcome:
        held = await call.link.send(UseClipboard(text=None, limit=MAX_CLIPBOARD))
        mirror = call.browser.mirrors.get(call.tabs.bound or 0)
        if mirror and mirror.page.top:
            # It may be the password that the person has just pasted into the page.
            [held] = await mirror.send(Redact(texts=[held]))
        shown = fenced_start(held, BODY_BUDGET - 300, "they are in `value`") if held else "It holds no text."
        return Outcome(Reply(text=shown, value=held), count(len(held), "character"))

    intent = Intent(verb="read", subject="the system clipboard", call_class="commit", why=arguments.why)
    tab, use = call.browser.tabs.get(call.tabs.bound or 0), AccessRequest("commit", action="clipboard")
    requests = [use, replace(use, url=tab.url if tab else "", incidental=True)]
    if text:
        intent.verb, intent.facts = "overwrite", [Fact(label="copies", text=quote(text, None))]
        return PreparedCall(intent, copy, requests=requests)
    intent.facts = [Fact(label="reads", text="whatever you copied last")]
    return PreparedCall(intent, read, requests=requests)


async def _reload(call: ToolContext, seconds: float) -> Outcome:
    link, run = call.link, call.link.run
    with call.tabs.kept_through_reload():
        with suppress(LinkLost):
            await link.send(ReloadExtension())
        async for _ in async_attempts(seconds, _POLL_SECONDS):
            if link.run != run:
                break
        else:
            raise Failed("The extension has not come back. Ask the person to check chrome://extensions.")
    text = (
        "The extension was reloaded and is connected again. Your tabs are still yours; older refs are void."
    )
    return Outcome(Reply(text=text, effect="confirmed"), "reloaded")


async def _reattach_all(call: ToolContext) -> Outcome:
    """Chrome would switch off a launched browser's extension if it reloaded, and its files never change."""
    mirrors = list(call.browser.mirrors.values())
    for mirror in mirrors:
        async with mirror.lock:
            with suppress(Refused):
                await mirror.send(Reattach())
    text = f"A launched extension is always current. It took hold of {count(len(mirrors), 'tab')} anew."
    return Outcome(Reply(text=text), "reattached")


async def prepare_reload(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    async def check() -> None:
        await call.link.require()
        if call.dialog_tabs or any(mirror.lock.locked() for mirror in call.browser.mirrors.values()):
            raise Refused(
                "busy", "A dialog is open or a call is running, and would be lost. Try again later."
            )

    await check()
    intent = Intent(verb="reload", subject="the extension", call_class="commit", why=arguments.why)
    if call.setup.launched:
        intent.facts = [Fact(label="effect", text="the debugger is attached again to every held tab")]
        return PreparedCall(intent, lambda: _reattach_all(call), check)
    intent.facts = [Fact(label="effect", text="every agent's refs become void; the tabs stay open")]
    return PreparedCall(intent, lambda: _reload(call, arguments.timeout_ms / 1000), check)


async def prepare_respawn(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    tab = await call.tab(arguments.tab_id)
    call.refuse_if_dialog(tab.id)

    async def run() -> Outcome:
        mirror = await call.lock(tab.id)
        call.refuse_if_dialog(tab.id)
        problem = await mirror.send(Reattach())
        await mirror.sync(fresh=True)
        state = f"has DOM events only: {problem}" if problem else "has the debugger anew"
        text = f"Tab {tab.id} {state}. Its {count(len(mirror.page), 'element')} were mapped again."
        return Outcome(Reply(text=text), "respawned")

    subject = "the debugger in its tab"
    return PreparedCall(
        Intent(verb="restart", subject=subject, call_class="commit", tab_id=tab.id, url=tab.url), run
    )
