"""Loads a manifest's routes, and keeps what each was seen to offer."""

import time
from collections import defaultdict

from tabwarden.policy.access_requests import path_of
from tabwarden.session.events import LogEntry
from tabwarden.verify.census import Listing, list_tools, take_census
from tabwarden.verify.coverage import Control, RouteCoverage, distinct, judge_route
from tabwarden.verify.driver import Driver, Stuck
from tabwarden.verify.manifest import Manifest, ToolEntry
from tabwarden.verify.sending import blocked_notes

_POLL_SECONDS = 0.25


class Routes:
    def __init__(self, driver: Driver, manifest: Manifest) -> None:
        self._driver, self._manifest = driver, manifest
        self.browser: str | None = None
        """None until a route has been loaded with WebMCP on."""
        self.offered: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """By route, the names of all the tools that it has had."""
        self._controls: dict[str, list[Control]] = {}
        self._requests: defaultdict[str, list[LogEntry]] = defaultdict(list)
        """By route, those that failed while it loaded."""
        self._untouched: tuple[str, Listing] | None = None
        """The route that the tab shows, while nothing has been done to it."""
        self._obstacle: str | None = None

    def set_up(self) -> None:
        try:
            self._driver.prepare(self._manifest, self._manifest.setup)
        except Stuck as problem:
            self._obstacle = str(problem)

    def _list(self, path: str) -> Listing:
        listing = list_tools(self._driver)
        if path_of(listing.url) == path_of(self._manifest.address(path)):
            self.offered[path] |= dict.fromkeys(tool.name for tool in listing.tools)
        return listing

    def open(self, path: str) -> Listing:
        if self._obstacle:
            raise Stuck(self._obstacle)
        if self._untouched and self._untouched[0] == path:
            return self._untouched[1]
        self._untouched = None
        self._driver.load(self._manifest.address(path))
        listing = self._list(path)
        if not (listing.mechanism.lists and listing.mechanism.calls):
            raise Stuck(f"Its tools cannot be called: {listing.mechanism.text}")
        self.browser = self._driver.browser_version
        if path not in self._controls:
            self._controls[path] = take_census(self._driver, listing)
        self._requests[path] += (request for request in self._driver.take_requests() if request.error)
        self._untouched = path, listing
        return listing

    def approach(self, entry: ToolEntry) -> Listing:
        """Takes the tool's set-up steps, and gives the page time to offer it."""
        self._untouched = None
        self._driver.prepare(self._manifest, entry.setup)
        deadline = time.monotonic() + self._manifest.patience
        while not (listing := self._list(entry.route)).named(entry.name) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return listing

    def new_controls(self, path: str) -> list[Control]:
        """Those that the route shows now and did not when it was loaded."""
        try:
            listing = self._list(path)
            is_on_route = path_of(listing.url) == path_of(self._manifest.address(path))
            now = take_census(self._driver, listing) if is_on_route else []
        except Stuck:
            return []
        return [control for control in now if control not in self._controls[path]]

    def coverage_of(self, path: str, brought_out: list[Control]) -> RouteCoverage:
        try:
            if path not in self._controls:
                self.open(path)
        except Stuck as problem:
            return RouteCoverage(path=path, counted=False, problems=[str(problem)])
        coverage = judge_route(self._manifest, path, distinct([*self._controls[path], *brought_out]))
        coverage.notes += blocked_notes(self._requests[path])
        return coverage
