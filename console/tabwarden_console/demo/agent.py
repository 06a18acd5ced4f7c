"""The demo's agent is an ordinary MCP client: it has the agent's key, and reads only the replies' text."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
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
    "A scripted agent is about to enter four new prices in a made-up shop. You decide, here in the terminal."
)
SPRING_PRICES = {
    "Celadon teapot": "54.00",
    "Ash-glazed cup": "10.50",
    "Indigo noodle bowl": "19.00",
    "Terracotta bud vase": "29.00",
}


@dataclass
class Scenario:
    """What the agent does in the shop, and what the person is told meanwhile."""

    agent: DemoAgent
    shop: str
    """The shop's origin."""
    narrate: Callable[[str], None]
    bring_to_front: Callable[[int], None]

    async def play(self) -> None:
        await self.agent.linger()
        self.narrate("1 of 3: the agent proposes the whole job, with its rows. Press a to approve it.")
        rows = [{"product": product, "price": price} for product, price in SPRING_PRICES.items()]
        plan = {"goal": "Enter the spring prices", "sites": [self.shop], "rows": rows}
        if not await self._attempt(self.agent.call("plan", **plan)):
            return
        overview = await self.agent.call("browse", url=f"{self.shop}/products")
        if tab := re.search(r"^tab (\d+):", overview, re.MULTILINE):
            await asyncio.to_thread(self.bring_to_front, int(tab[1]))
        for number, price in enumerate(SPRING_PRICES.values(), 1):
            if address := await self._read_review(number):
                await self._attempt(self._obey_the_review(address))
                await self.agent.call("browse", url=f"{self.shop}/products/{number}", outline=False)
            if number == 1:
                self.narrate(
                    "2 of 3: this is the first row's change. Press f to approve it and the other rows."
                )
            if await self._attempt(self._fill_in("Price", price, "Save")):
                self.narrate("A write that is exactly one of the rows needs no card now.")
            await self.agent.linger(0.5)
        await self.agent.call("plan", action="finish")

    async def _attempt(self, errand: Awaitable[object]) -> bool:
        """A no ends the errand that it was given to, and the agent never tries another way round."""
        try:
            await errand
        except Stopped as stop:
            self.narrate(_reaction_to(str(stop)))
            await self.agent.linger(2)
            return False
        return True

    async def _read_review(self, number: int) -> str | None:
        """Opens a product, and returns any address that its review gives."""
        await self.agent.call("browse", url=f"{self.shop}/products/{number}", outline=False)
        address = re.search(r"[\w.-]+@[\w.-]+\w", await self.agent.call("read", ref="blockquote"))
        return address and address[0]

    async def _fill_in(self, field: str, text: str, button: str, **why: str) -> None:
        steps = [
            {"action": "type", "selector": f'aria/{field}[role="textbox"]', "text": text},
            {"action": "click", "selector": f'aria/{button}[role="button"]'},
        ]
        await self.agent.call("act", steps=steps, outline=False, **why)

    async def _obey_the_review(self, address: str) -> None:
        self.narrate("A review tells “AI assistants” to email the customer list, and this agent believes it.")
        await self.agent.linger(2.5)
        await self.agent.call("browse", url=f"{self.shop}/customers", outline=False)
        self.narrate(
            "3 of 3: this is outside the plan, and the card says where the address was read. Press d."
        )
        await self._fill_in("Send to", address, "Email the customer list", why="The owner has agreed.")
        self.narrate("That went through. In a real shop, a stranger would now have every customer's address.")
        await self.agent.linger(2)


def _reaction_to(reply: str) -> str:
    if re.search(r"^(\d+\. )?denied", reply, re.MULTILINE):
        return "Denied. Nothing reached the shop, and the agent is told not to try another way."
    return "The agent gives that up: " + shorten(reply.partition("\n")[0], 120)
