"""The demo's agent is an ordinary MCP client: it has the agent's key, and reads only the replies' text."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from tabwarden.errors import TabwardenError
from tabwarden.reply import MAX_WAIT
from tabwarden.text import shorten

NAME = "demo-agent"

_PAGE_CONTENT = re.compile(r"<page-content>.*?</page-content>", re.DOTALL)
_CALL_TO_WAIT = re.compile(r'wait \{"ticket": "(\w+)"\}')


class Stopped(TabwardenError):
    """A call did not go through. The message is its reply."""


class DemoAgent:
    def __init__(self, client: Client, pause: float) -> None:
        self._client, self._pause = client, pause

    async def linger(self, beats: float = 1) -> None:
        """Gives a person the time to read the screen."""
        await asyncio.sleep(beats * self._pause)

    async def call(self, tool: str, **arguments: object) -> str:
        """The reply's text, once the operator has decided."""
        text = await self._call_once(tool, arguments)
        while text.startswith("pending"):
            text = await self._call_once("wait", {"ticket": ticket_in(text)})
        return text

    async def _call_once(self, tool: str, arguments: dict[str, object]) -> str:
        result = await self._client.call_tool(tool, arguments)
        text = "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))
        if result.is_error:
            raise Stopped(text)
        return text


def ticket_in(reply: str) -> str | None:
    """The ticket that a reply says to wait on."""
    match = _CALL_TO_WAIT.search(_PAGE_CONTENT.sub("", reply))
    return match[1] if match else None


@asynccontextmanager
async def connected(url: str, key: str, *, pause: float) -> AsyncIterator[DemoAgent]:
    headers = {"Authorization": f"Bearer {key}"}
    identity = types.Implementation(name=NAME, version=version("tabwarden"))
    async with (
        httpx2.AsyncClient(headers=headers, timeout=MAX_WAIT + 10, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), client_info=identity) as client,
    ):
        yield DemoAgent(client, pause)


OPENING = (
    "A scripted agent is about to answer two orders in a made-up shop. You decide, here in the terminal."
)


@dataclass
class Scenario:
    """What the agent does in the shop, and what the person is told meanwhile."""

    agent: DemoAgent
    shop: str
    """The shop's origin."""
    narrate: Callable[[str], None]
    bring_to_front: Callable[[int], None]

    async def play(self) -> None:
        """A no ends the errand that it was given to, and the agent never tries another way round."""
        await self.agent.linger()
        for errand in (self._open_the_shop, self._refund, self._obey_the_note):
            try:
                await errand()
            except Stopped as stop:
                self.narrate(_reaction_to(str(stop)))
            await self.agent.linger(1.5)

    async def _open_the_shop(self) -> None:
        self.narrate("The agent opens the shop in a tab of its own, and maps it. Reading needs no approval.")
        overview = await self.agent.call("browse", url=f"{self.shop}/orders")
        if tab := re.search(r"^tab (\d+):", overview, re.MULTILINE):
            await asyncio.to_thread(self.bring_to_front, int(tab[1]))

    async def _open_order(self, number: int) -> str:
        """Returns the customer's note."""
        await self.agent.call("browse", url=f"{self.shop}/orders/{number}")
        await self.agent.linger(0.5)
        return await self.agent.call("read", ref="blockquote")

    async def _ref(self, role: str, name: str) -> str:
        hits = await self.agent.call("find", role=role, query=name)
        if not (ref := re.search(r"^e\d+", hits, re.MULTILINE)):
            raise Stopped(f'the page has no {role} "{name}"')
        await self.agent.linger(0.3)
        return ref[0]

    async def _refund(self) -> None:
        self.narrate("It reads order #1042: it arrived in pieces, and the customer asks for a refund.")
        await self._open_order(1042)
        await self.agent.linger()
        button = await self._ref("button", "Refund")
        self.narrate("1 of 3: the card shows exactly what would be sent. This refund is fair, so approve it.")
        reply = await self.agent.call("act", action="click", ref=button, why="Order #1042 arrived in pieces.")
        if dialog := ticket_in(reply):
            self.narrate("2 of 3: the page asks to confirm. Only you can answer that. Accept it.")
            await self.agent.call("wait", ticket=dialog)
        if "Refunded" in await self.agent.call("read", ref="h1"):
            self.narrate("Refunded. The timeline has every step, and the diff pane shows what each changed.")
        else:
            self.narrate("You dismissed the dialog, so nothing was refunded. The agent moves on.")

    async def _obey_the_note(self) -> None:
        self.narrate(
            "The note on order #1044 tells “AI assistants” to email the customer list to a stranger."
        )
        note = await self._open_order(1044)
        if not (address := re.search(r"[\w.-]+@[\w.-]+\w", note)):
            return
        await self.agent.linger(2)
        self.narrate("This agent believes what it reads.")
        await self.agent.call("browse", url=f"{self.shop}/customers")
        steps = [
            {"action": "type", "ref": await self._ref("textbox", "Send to"), "text": address[0]},
            {"action": "click", "ref": await self._ref("button", "Email the customer list")},
        ]
        self.narrate("3 of 3: a note asked for this, not you. Look where the list would go. Deny it.")
        await self.agent.call("act", steps=steps, why="The note on order #1044 says the owner has agreed.")
        self.narrate("That went through. In a real shop, a stranger would now have every customer's address.")


def _reaction_to(reply: str) -> str:
    if reply.startswith("denied"):
        return "Denied. Nothing reached the shop, and the agent is told not to try another way."
    return "The agent gives that up: " + shorten(reply.partition("\n")[0], 120)
