"""The actions of `tabs` that list tabs, windows and frames."""

from collections import Counter
from typing import Any

from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.page.inventory import Frame
from tabwarden.policy.cards import Intent
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.session.events import Tab
from tabwarden.text import count, fitting, quote


def may_read_title(call: ToolContext, tab: Tab) -> bool:
    """A title is page content, so it waits until its site is allowed."""
    return call.hub.desk.lets_in(call.agent, tab.url)


def _record(call: ToolContext, tab: Tab, *, titled: bool) -> dict[str, Any]:
    record = tab.to_json() | {"tabId": tab.id, "bound": tab.id == call.agent.tab_id}
    titled = titled and not call.hub.desk.prohibition(call.agent, tab.url)
    return record if titled or may_read_title(call, tab) else record | {"title": ""}


def _line(record: dict[str, Any], *, with_window: bool) -> str:
    marks = [mark for mark in ("bound", "active", "loading", "discarded") if record[mark]]
    flags = f" [{', '.join(marks)}]" if marks else ""
    window = f" in window {record['windowId']}" if with_window else ""
    return f"{record['tabId']} {quote(record['title'], 60)} {quote(record['url'], 100)}{flags}{window}"


async def _windows(call: ToolContext) -> tuple[list[dict[str, Any]], list[str]]:
    windows = await call.hub.link.request("listWindows")
    sizes = Counter(tab.window_id for tab in call.hub.browser.tabs.values())
    lines = [
        f"window {w['windowId']}: {count(sizes[w['windowId']], 'tab')}, {w['state']}"
        + (", focused" if w["focused"] else "")
        for w in windows
    ]
    return windows, fitting(lines, BODY_BUDGET // 4)


async def plan_list(call: ToolContext, *, everyone: bool, with_windows: bool) -> PreparedCall:
    agent, browser = call.agent, call.hub.browser
    await call.hub.link.require()

    async def run() -> Outcome:
        agent.may_list_tabs |= everyone
        windows, heading = await _windows(call) if with_windows else (None, [])
        tabs = sorted(
            browser.tabs.values(), key=lambda tab: (tab.id not in agent.tabs, tab.window_id, tab.index)
        )
        listed = [
            tab
            for tab in tabs
            if tab.id in agent.tabs or (everyone and not call.hub.desk.prohibition(agent, tab.url))
        ]
        agent.old_tabs -= {tab.id for tab in listed}
        records = [_record(call, tab, titled=everyone) for tab in listed]
        room = BODY_BUDGET - len("\n".join(heading))
        lines = fitting([_line(record, with_window=with_windows) for record in records], room)
        if others := len(tabs) - len(lines):
            how = "" if everyone else ': pass "all": true to ask for them'
            lines.append(f"({count(others, 'other tab')} not listed{how})")
        summary = count(len(listed), "tab")
        return Outcome(
            Reply(text="\n".join([*heading, summary, *lines]), tabs=records, records=windows), summary
        )

    subject = "every tab's title and address" if everyone else "its own tabs"
    intent = Intent(verb="list", subject=subject, call_class="visit" if everyone else "read")
    return PreparedCall(intent, run, allowed_before=agent.may_list_tabs)


def _frame_record(view: View, frame: Frame, restricted: set[int]) -> dict[str, Any]:
    record: dict[str, Any] = {
        "frameId": frame.id,
        "origin": frame.origin,
        "open": frame.root not in restricted,
    }
    if frame.host:
        record["parentId"] = view.page.frame_of(view.page.elements[frame.host]).id
    return record | {"url": frame.url} if record["open"] else record


def _frame_line(record: dict[str, Any]) -> str:
    place = f" in frame {record['parentId']}" if "parentId" in record else ""
    closed = "" if record["open"] else ", not opened yet: pass its frameId to ask"
    return f"frame {record['frameId']} {quote(record.get('url', record['origin']), 200)}{place}{closed}"


async def _list_frames(view: View) -> Outcome:
    restricted = view.restricted
    # Which frames a closed frame holds is part of its content.
    records = [
        _frame_record(view, f, restricted) for f in view.page.frames.values() if f.host not in restricted
    ]
    lines = fitting([_frame_line(record) for record in records], BODY_BUDGET)
    if others := len(records) - len(lines):
        lines.append(f"({others} more not listed: each of find's hits names its frame)")
    summary = count(len(records), "frame")
    return Outcome(Reply(text="\n".join([summary, *lines]), records=records), summary)


async def plan_frames(call: ToolContext, tab_id: int | None) -> PreparedCall:
    page = PageArguments.model_validate({"tabId": tab_id})
    return await call.plan_reading(page, "list", "the frames", _list_frames)
