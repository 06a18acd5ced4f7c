"""wait: for a ticket, or for the page."""

import asyncio
import fnmatch
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Self, TypeVar

from pydantic import Field, WithJsonSchema, model_validator

from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.page.element import parse_ref
from tabwarden.reply import Reply
from tabwarden.secrets.addresses import mask_addresses
from tabwarden.tasks import is_set_within
from tabwarden.text import fold, quote, squeeze
from tabwarden.tools.editors import read_whole

_RECHECK_SECONDS = 0.5
"""CSS can reveal something with no event at all."""
_PAUSE_SECONDS = 0.03

T = TypeVar("T")


def _masked(part: str) -> str:
    """A part of an address may begin with a parameter's name."""
    return mask_addresses(f"&{part}")[1:]


class WaitArguments(PageArguments):
    ticket: str | None = Field(None, description="From a pending reply or a dialog. Gives the final reply.")
    text: str | None = Field(None, description="Until this text is visible.")
    selector: str | None = Field(None, description="Until this CSS selector or ref is visible.")
    url: str | None = Field(None, description="Until the address contains this; * matches anything.")
    gone: Annotated[bool | str, WithJsonSchema({"type": "boolean"})] = Field(
        False, union_mode="left_to_right", description="Until the text, selector or url is no longer there."
    )
    timeout: int = Field(10_000, ge=0, le=600_000, description="Milliseconds. Alone, just a pause.")

    @model_validator(mode="after")
    def _has_a_purpose(self) -> Self:
        if isinstance(self.gone, str):
            is_selector = self.gone.startswith(("#", ".", "[")) or parse_ref(self.gone)
            self.selector, self.text = (self.gone, self.text) if is_selector else (self.selector, self.gone)
            self.gone = True
        if not (self.ticket or self.conditions or "timeout" in self.model_fields_set):
            raise ValueError("give a `ticket`, or a `text`, `selector` or `url` to wait for")
        return self

    @property
    def conditions(self) -> list[str]:
        named = {"text": self.text, "selector": self.selector, "url": self.url and _masked(self.url)}
        return [f"{name} {quote(value)}" for name, value in named.items() if value]

    def waits_for(self) -> str | None:
        return self.ticket


async def _holds(view: View, arguments: WaitArguments) -> bool:
    present = []
    if arguments.url:
        # The page's address has its tokens masked, and a `*` may look like one.
        patterns = (
            url.replace("[", "[[]").replace("?", "[?]") for url in {arguments.url, _masked(arguments.url)}
        )
        present.append(any(fnmatch.fnmatchcase(view.page.url, f"*{pattern}*") for pattern in patterns))
    if arguments.text:
        text, _ = await read_whole(view, view.root, markdown=False)
        present.append(fold(squeeze(arguments.text)) in fold(squeeze(text)))
    if arguments.selector:
        ref = parse_ref(arguments.selector)
        found = [view.page.elements.get(ref)] if ref else await view.select(arguments.selector)
        present.append(any(element and element.visible for element in found))
    return not any(present) if arguments.gone else all(present)


async def _once_it_answers(call: ToolContext, look: Callable[[], Awaitable[T]], deadline: float) -> T:
    """An app that is starting or computing can be busy for a long time, which is what a wait is for."""
    while True:
        try:
            return await look()
        except Refused as refusal:
            if refusal.reason != "unresponsive" or time.monotonic() >= deadline:
                raise
        call.unlock()


async def _wait(call: ToolContext, view: View, arguments: WaitArguments, spent: float) -> Outcome:
    started = time.monotonic() - spent
    deadline = started + arguments.timeout / 1000
    awaited = " and ".join(arguments.conditions)
    holds = partial(_holds, arguments=arguments)
    while not (met := bool(awaited) and await call.read_through_loads(view, holds)):
        if time.monotonic() >= deadline:
            break
        call.unlock()
        await is_set_within(view.mirror.dirty, min(_RECHECK_SECONDS, deadline - time.monotonic()))
        await asyncio.sleep(_PAUSE_SECONDS)
        look = partial(call.view, view.tab_id, view.frame_id, sweep=True, quietly=True)
        view = await _once_it_answers(call, look, deadline)
    await call.tell_pending_changes(view)
    elapsed = f"{(time.monotonic() - started) * 1000:.0f} ms"
    if not awaited:
        return Outcome(Reply(text=f"Waited {elapsed}."), "waited")
    if not met:
        state = "was still there" if arguments.gone else "had not appeared"
        raise Failed(f"Timed out: after {elapsed}, {awaited} {state}. Look at the page, or wait longer.")
    state = "gone" if arguments.gone else "there"
    return Outcome(Reply(text=f"After {elapsed}, {awaited} is {state}."), state)


async def _prepare(call: ToolContext, arguments: WaitArguments) -> PreparedCall:
    subject = " and ".join(arguments.conditions) or f"{arguments.timeout} ms"
    if arguments.url:
        call.arguments["url"] = _masked(arguments.url)
    started, spent = time.monotonic(), 0.0
    look = partial(call.prepare_read, arguments, "wait", subject, lambda v: _wait(call, v, arguments, spent))
    prepared = await _once_it_answers(call, look, started + arguments.timeout / 1000)
    # The time that a card then waits is no part of the timeout.
    spent = time.monotonic() - started
    return prepared


WAIT = Tool(
    name="wait",
    title="Wait for a ticket or the page",
    description=(
        "Wait for the final reply of a pending call or a dialog (`ticket`), or until the page shows or "
        "drops something. Call it at once after `pending`: an approved action runs only while you wait."
    ),
    arguments=WaitArguments,
    prepare=_prepare,
    classes="read; waiting on a ticket never asks",
    read_only=True,
)
