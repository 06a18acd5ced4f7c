"""How the verifier loads, reads and acts. Each is an ordinary call, so it meets the gate and is recorded."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from tabwarden.client.api import Client, Operator
from tabwarden.errors import TabwardenError
from tabwarden.json_values import parse_json
from tabwarden.polling import attempts
from tabwarden.protocol.events import LogEntry
from tabwarden.reply import Hit, Reply
from tabwarden.text import inert, quote, shorten, squeeze
from tabwarden.verify.checks import Readings, at_path, unmet
from tabwarden.verify.manifest import Manifest, Probe, SetupStep, ToolEntry

_CARD_POLL_SECONDS = 1
POLL_SECONDS = 0.25
_LONG = 2000
_TICKED = ("checkbox", "radio", "switch")
_FOR_AGENTS = re.compile(
    r'^(?:refused \(\w+\)|failed|denied|unknown): (?:call page tool "[^"]*"\.?)?|</?page-content>'
    r"| It may or may not have taken effect\..*"
)
_POST = 'async (url) => (await fetch(url, { method: "POST", credentials: "include" })).status'
_BROWSER_VERSION = """async () => {
  const data = await navigator.userAgentData?.getHighEntropyValues(["fullVersionList"]);
  const brands = data?.fullVersionList?.filter(({ brand }) => !/not.a.brand/i.test(brand));
  return brands?.map(({ brand, version }) => `${brand} ${version}`).sort().join(", ") || navigator.userAgent;
}"""


class Stuck(TabwardenError):
    """The page could not be reached, prepared or read. The message says why."""


def gist(reply: Reply) -> str:
    """A reply as a line for a person, without the status and the echo of the call. Never judge by it."""
    return shorten(squeeze(_FOR_AGENTS.sub("", reply.text)), 400)


class Driver:
    def __init__(self, agent: Client, operator: Operator) -> None:
        self._agent, self._operator = agent, operator
        self.tab_id: int | None = None
        """Where the routes are loaded."""
        self.accepts_dialogs = False
        self.remarks: list[str] = []
        """The cards that were turned down, for whoever reports on the current call."""
        self.dialog_messages: list[str] = []
        """What the page has said in dialogs during the latest call."""

    def _answer_cards(self) -> None:
        """Nobody is watching, so only what the manifest has approved may pass."""
        for card in self._operator.approvals():
            kind = card.get("dialog", {}).get("type")
            self.dialog_messages += [card["dialog"]["message"]] if kind else []
            # A card can be withdrawn at any moment.
            with suppress(TabwardenError):
                if kind in ("alert", "beforeunload") or (kind == "confirm" and self.accepts_dialogs):
                    self._operator.approve(card["id"])
                    continue
                self._operator.deny(card["id"], note="The manifest does not allow this.")
                advice = " `accept_dialogs = true` accepts it." * (kind == "confirm")
                self.remarks.append(f"Turned down: {inert(shorten(squeeze(card['summary']), 300))}.{advice}")

    def call(self, tool: str, **arguments: Any) -> Reply:
        """Sees a call through to its end, dialogs and all."""
        arguments, self.dialog_messages = {"tabId": self.tab_id} | arguments, []
        reply = self._agent.call(tool, arguments, wait=_CARD_POLL_SECONDS)
        if reply.reason == "dialog_open":
            self._answer_cards()
            self._follow(reply)
            reply = self._agent.call(tool, arguments, wait=_CARD_POLL_SECONDS)
        return self._follow(reply)

    def _follow(self, reply: Reply) -> Reply:
        while ticket := reply.ticket if reply.status == "pending" else reply.dialog and reply.dialog.ticket:
            self._answer_cards()
            reply = self._agent.call("wait", ticket=ticket, wait=_CARD_POLL_SECONDS)
        return reply

    def must(self, tool: str, **arguments: Any) -> Reply:
        reply = self.call(tool, **arguments)
        if reply.is_error:
            raise Stuck(gist(reply))
        return reply

    def pages(self, tool: str, **arguments: Any) -> Iterator[Reply]:
        cursor = None
        while True:
            yield (reply := self.must(tool, cursor=cursor, **arguments))
            if not (cursor := reply.cursor):
                return

    def find(self, **filters: Any) -> list[Hit]:
        return [hit for reply in self.pages("find", limit=400, **filters) for hit in reply.hits or ()]

    def open(self, url: str) -> int:
        """In a new tab."""
        tab_id = self.must("browse", url=url, newTab=True, tabId=None).tab_id
        assert tab_id is not None
        return tab_id

    def check_status(self, url: str, tab_id: int) -> str:
        """Returns where the tab has ended up."""
        reply = self.must("debug", op="status", tabId=tab_id)
        if (status := reply.value["viewport"]["status"]) >= 400:
            raise Stuck(f"{quote(url, 200)} answered HTTP {status}. Check the address.")
        return reply.url or url

    def load(self, url: str) -> str:
        """Always a fresh load. Returns where the tab has ended up."""
        if self.tab_id is None:
            self.tab_id = self.open(url)
        else:
            self.must("browse", url=url)
            if "#" in url:
                self.must("browse", history="reload")
        return self.check_status(url, self.tab_id)

    def prepare(self, manifest: Manifest, steps: Iterable[SetupStep]) -> None:
        for number, step in enumerate(steps, 1):
            try:
                if step.visit or self.tab_id is None:
                    self.load(manifest.address(step.visit or "/"))
                if step.post:
                    self._post(manifest.address(step.post))
                elif step.wait:
                    self.must("wait", selector=step.wait, timeout=int(manifest.timeout * 1000))
                elif step.click:
                    self.must("act", action="click", selector=step.click)
                elif step.fill:
                    self.must("act", action="type", selector=step.fill, text=str(step.value))
                elif step.choose:
                    self.must("act", action="form", selector=step.choose, value=step.value)
            except Stuck as problem:
                raise Stuck(f"Set-up step {number} did not work: {problem}") from None

    def _post(self, url: str) -> None:
        if (status := self.evaluate(_POST, args=[url])) >= 400:
            raise Stuck(f"POST {quote(url, 200)} answered HTTP {status}.")

    def evaluate(self, script: str, **arguments: Any) -> Any:
        return self.must("debug", op="main_world", func=script, **arguments).value

    @cached_property
    def browser_version(self) -> str:
        return str(self.evaluate(_BROWSER_VERSION))

    def take_requests(self) -> list[LogEntry]:
        """The latest that the tab has made since this was last asked."""
        reply = self.call("debug", op="logs", kind="network", limit=400, clear=True)
        return [LogEntry.model_validate(record) for record in reply.records or ()]


class Observer:
    """Reads the state that a tool should change, or leave alone, without asking the tool."""

    def __init__(self, driver: Driver, manifest: Manifest) -> None:
        self._driver, self._manifest = driver, manifest
        self._tabs: dict[str, int] = {}
        """By address. Reloading a tab, unlike visiting again, never answers from the cache."""

    def read(self, tool: ToolEntry) -> Readings:
        addresses = dict.fromkeys(probe.url for probe in tool.probes if probe.url)
        tabs = {url: self._fresh_tab(self._manifest.address(url)) for url in addresses}
        return [self._reading(p, tabs[p.url] if p.url else self._driver.tab_id) for p in tool.probes]

    def await_expected(self, tool: ToolEntry, before: Readings) -> Readings:
        """The first readings in which the expected state holds, or the last before time runs out."""
        for _ in attempts(self._manifest.patience, POLL_SECONDS):
            if not unmet(tool, before, after := self.read(tool)):
                break
        return after

    def _fresh_tab(self, url: str) -> int:
        if url in self._tabs:
            self._driver.must("browse", history="reload", tabId=self._tabs[url])
        else:
            self._tabs[url] = self._driver.open(url)
        self._driver.check_status(url, self._tabs[url])
        return self._tabs[url]

    def _reading(self, probe: Probe, tab_id: int | None) -> Any:
        if probe.script:
            return self._driver.evaluate(probe.script, tabId=tab_id)
        if probe.selector:
            return self._texts(probe.selector, tab_id)
        if probe.json_path is None:
            return squeeze(self.text(tab_id))
        try:
            return at_path(parse_json(self.text(tab_id, "body > pre")), probe.json_path)
        except (Stuck, ValueError):
            raise Stuck(f"{quote(probe.url or '')} did not answer with JSON. Check the address.") from None

    def text(self, tab_id: int | None, ref: str | None = None) -> str:
        replies = self._driver.pages("read", tabId=tab_id, ref=ref, format="text")
        return "".join(reply.value or "" for reply in replies)

    def _texts(self, selector: str, tab_id: int | None) -> list[str]:
        query = {"selector": selector, "all": True, "maxLen": 2 * _LONG}
        return [
            squeeze(self._text_of(hit, text, tab_id))
            for reply in self._driver.pages("debug", op="evaluate", query=query, tabId=tab_id)
            for hit, text in zip(reply.hits or (), reply.value or (), strict=True)
            if hit.visible
        ]

    def _text_of(self, hit: Hit, text: str, tab_id: int | None) -> str:
        if hit.role in _TICKED:
            return "checked" if "checked" in hit.states else "unchecked"
        if hit.value is not None:
            return hit.value
        # The query may have cut a long text short, and the change may be in the rest.
        return self.text(tab_id, hit.ref) if len(text) > _LONG else text
