"""Reads the state that a tool should change, or leave alone, without asking the tool."""

from typing import Any

from tabwarden.json_values import parse_json
from tabwarden.polling import attempts
from tabwarden.reply import Hit
from tabwarden.text import quote, squeeze
from tabwarden.verify.checks import Readings, at_path, unmet
from tabwarden.verify.driver import Driver, Stuck
from tabwarden.verify.manifest import Manifest, Probe, ToolEntry

_POLL_SECONDS = 0.25
_LONG = 2000
_TICKED = ("checkbox", "radio", "switch")


class Observer:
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
        for _ in attempts(self._manifest.patience, _POLL_SECONDS):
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
