"""The main job: an agent works in a stock Django admin over MCP, and a person decides by keystrokes."""

import asyncio
import re
import time
from contextlib import aclosing

from tabwarden.home import Home
from tabwarden_console.tui.live_source import LiveBridge
from tests.console.driver import console
from tests.support.mcp_clients import over_stdio, text_of

NEW_PASSWORD = "walnut-Harbour-4410"


class Pair:
    """The agent and the person. Everything that either of them saw is kept."""

    def __init__(self, client, ui):
        self._client, self._ui = client, ui
        self.seen = []

    async def call(self, tool, **arguments):
        self.seen.append(text_of(await self._client.call_tool(tool, arguments)))
        return self.seen[-1]

    async def ref(self, query, **filters):
        hits = await self.call("find", query=query, **filters)
        ref = re.search(r"^e\d+", hits, re.MULTILINE)
        assert ref, hits
        return ref[0]

    async def decided(self, key, card_says, tool, **arguments):
        calling = asyncio.create_task(self.call(tool, **arguments))
        await self._ui.sees(card_says, "#card")
        self.seen.append(self._ui.screen)
        await self._ui.decide(key)
        reply = await calling
        await self._ui.until(lambda: not self._ui.app.main.card.card)
        return reply

    async def type(self, label, text):
        ref = await self.ref(label, role="textbox")
        reply = await self.decided("a", label, "act", action="type", ref=ref, text=text)
        assert reply.startswith("confirmed"), reply

    async def click(self, role, name, card_says=None, key="a"):
        ref = await self.ref(name, role=role)
        return await self.decided(key, card_says or name, "act", action="click", ref=ref)


async def test_an_agent_adds_and_deletes_a_user_as_the_person_allows(
    bridge, operator, django_admin, tmp_path
):
    operator.set_mode("ask")
    async with (
        aclosing(LiveBridge(bridge.url, bridge.operator_key)) as live,
        console(live, Home.at(tmp_path), now=time.time) as ui,
        over_stdio(bridge.home, "django-agent") as client,
    ):
        pair = Pair(client, ui)
        assert "Log in" in await pair.decided("a", django_admin.origin, "browse", url=django_admin.url)
        await pair.type("Username", django_admin.username)
        await pair.type("Password", django_admin.password)
        assert "Site administration" in await pair.click("button", "Log in", "/admin/login/")

        await pair.click("link", "Users")
        await pair.click("link", "Add user", "/admin/auth/user/add/")
        await pair.type("Username", "trainee")
        await pair.type("Password", NEW_PASSWORD)
        await pair.type("Password confirmation", NEW_PASSWORD)
        assert django_admin.usernames() == ["admin"]
        await pair.click("button", "Save", '"trainee"')
        assert django_admin.usernames() == ["admin", "trainee"]

        await pair.click("link", "Delete")
        denied = await pair.click("button", "Yes", "/2/delete/", key="d")
        assert denied.startswith("denied")
        assert django_admin.usernames() == ["admin", "trainee"]
        assert "POST /admin/auth/user/2/delete/" not in django_admin.log.read_text()

        approved = await pair.click("button", "Yes", "/2/delete/")
        assert approved.startswith("confirmed")
        assert django_admin.usernames() == ["admin"]
        assert "was deleted successfully" in await pair.call("read")

    recording = [event.model_dump_json() for event in bridge.events()]
    for place in (pair.seen, recording):
        assert "trainee" in "".join(place)
        assert not [text for text in place if django_admin.password in text or NEW_PASSWORD in text]
