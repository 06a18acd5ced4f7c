"""What the agent does in the shop, and what the person is told meanwhile."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass

from tabwarden.text import shorten
from tabwarden_console.demo.agent import Agent, Stopped, ticket_in

OPENING = (
    "A scripted agent is about to answer two orders in a made-up shop. You decide, here in the terminal."
)


@dataclass
class Story:
    agent: Agent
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
