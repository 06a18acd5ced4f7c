"""Cookies and the clipboard. Both reach beyond the agent's tabs, so even reading them is a commit."""

from datetime import UTC, datetime

from tabwarden.browser.connection import Message
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall, VisitNeeded
from tabwarden.errors import Failed, Refused
from tabwarden.policy.cards import Fact, Intent
from tabwarden.policy.sites import BLANK, complete_url
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import MASK, count, fitting, quote
from tabwarden.tools.debug.arguments import MAX_CLIPBOARD, DebugArguments
from tabwarden.tools.debug.scripts import fenced_start


def _cookie_line(cookie: Message) -> str:
    expiry = cookie["expires"]
    until = f"until {datetime.fromtimestamp(expiry, UTC):%Y-%m-%d}" if expiry > 0 else "for the session"
    marks = [mark for mark in ("httpOnly", "secure") if cookie[mark]]
    place = quote(cookie["domain"] + cookie["path"])
    return ", ".join([f"{quote(cookie['name'])} = {MASK} on {place}", until, *marks])


async def _cookie_address(call: ToolContext, arguments: DebugArguments) -> str:
    desk = call.hub.desk
    await call.hub.link.require()
    url = complete_url(arguments.url) if arguments.url else (await call.view(arguments.tab_id)).page.url
    site = call.site_of(url)
    if site == BLANK:
        raise Refused("invalid", "A blank page has no cookies. Give a `url`.")
    if not desk.lets_in(call.agent, url):
        facts = [Fact(label="new site", text=f"{site} stays allowed for this session")]
        intent = Intent(verb="use", subject=site, call_class="visit", url=url, facts=facts, why=arguments.why)
        raise VisitNeeded(intent, lambda: desk.sites.add(site))
    return url


async def plan_cookies(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    url, name = await _cookie_address(call, arguments), arguments.name
    clears = arguments.action in ("clear", "clear_all")

    async def run() -> Outcome:
        cookies = await call.hub.link.request("cookies", url=url, name=name, clear=clears)
        summary = count(len(cookies), "cookie") + (" cleared" if clears else "")
        lines = fitting([_cookie_line(cookie) for cookie in cookies], BODY_BUDGET - 400)
        records = [cookie | {"value": MASK} for cookie in cookies[: len(lines)]]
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
    held = await call.hub.link.request("clipboard", text=text, limit=MAX_CLIPBOARD)
    if held.splitlines() != text.splitlines():
        raise Failed("The clipboard did not take the text. Type it with act instead.")


async def plan_clipboard(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    await call.hub.link.require()
    text = arguments.text

    async def copy() -> Outcome:
        await copy_to_clipboard(call, text or "")
        reply = Reply(text=f"Copied {count(len(text or ''), 'character')}.", effect="confirmed")
        return Outcome(reply, "copied")

    async def read() -> Outcome:
        held = await call.hub.link.request("clipboard", text=None, limit=MAX_CLIPBOARD)
        mirror = call.hub.browser.mirrors.get(call.agent.tab_id or 0)
        if mirror and mirror.page.top:
            # It may be the password that the person has just pasted into the page.
            [held] = await mirror.request("redact", texts=[held])
        shown = fenced_start(held, BODY_BUDGET - 300, "they are in `value`") if held else "It holds no text."
        return Outcome(Reply(text=shown, value=held), count(len(held), "character"))

    fact = (
        Fact(label="copies", text=quote(text, None))
        if text
        else Fact(label="reads", text="whatever you copied last")
    )
    intent = Intent(
        verb="overwrite" if text else "read",
        subject="the system clipboard",
        call_class="commit",
        facts=[fact],
        why=arguments.why,
    )
    return PreparedCall(intent, copy if text else read)
