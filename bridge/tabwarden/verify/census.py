"""What each route offers: its tools, and the controls that a person has."""

import json
from collections import defaultdict
from urllib.parse import urlsplit, urlunsplit

from pydantic import Field, computed_field

from tabwarden.model import Model
from tabwarden.page_tool import Mechanism, PageTool
from tabwarden.policy.access_requests import path_of
from tabwarden.policy.sites import origin_of
from tabwarden.polling import attempts
from tabwarden.protocol.events import LogEntry
from tabwarden.reply import Hit
from tabwarden.text import inert, quote
from tabwarden.verify.coverage import RouteCoverage, SeenControl, distinct, judge_route
from tabwarden.verify.driver import POLL_SECONDS, Driver, Stuck
from tabwarden.verify.manifest import Manifest, ToolEntry

_PART_OF_A_CONTROL = ("option", "optgroup")
_LOADED_FROM = (
    '[...new Set(performance.getEntriesByType("resource").map(({ name }) => new URL(name).origin))]'
)


class OfferedTools(Model):
    url: str
    mechanism: Mechanism
    tools: list[PageTool] = Field(default_factory=list)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def not_top_level_scripts(self) -> list[str]:
        """The tools that some clients would miss."""
        return [tool.name for tool in self.tools if not tool.is_top_level_script]

    def named(self, name: str) -> PageTool | None:
        """The top page's, if several frames have one."""
        return min((t for t in self.tools if t.name == name), key=lambda t: t.frame_id, default=None)


def list_tools(driver: Driver) -> OfferedTools:
    reply = driver.must("page_tools", action="list")
    return OfferedTools(
        url=reply.url or "", mechanism=reply.mechanism or Mechanism(), tools=reply.tools or []
    )


def form_of(tool: PageTool) -> str:
    return f"form[toolname={json.dumps(tool.name, ensure_ascii=False)}]"


def _control(hit: Hit, form_tool: str | None) -> SeenControl:
    role = "clickable" if hit.role in ("generic", "none") else hit.role
    return SeenControl(role=role, name=hit.name or hit.label or "", form_tool=form_tool)


def take_census(driver: Driver, listing: OfferedTools) -> list[SeenControl]:
    """Hidden controls count too: a closed menu's items are things that a person can do."""
    in_forms = {
        hit.ref: tool.name
        for tool in listing.tools
        if tool.kind == "form"
        for hit in driver.find(interactive=True, selector=f"{form_of(tool)} *")
    }
    hits = sorted(driver.find(interactive=True), key=lambda hit: hit.index or 0)
    return distinct(_control(hit, in_forms.get(hit.ref)) for hit in hits if hit.tag not in _PART_OF_A_CONTROL)


class RouteCensus(OfferedTools):
    path: str
    controls: list[SeenControl] = Field(default_factory=list)
    other_origins: list[str] = Field(default_factory=list)
    """Those that the page loaded anything from."""


class Audit(Model):
    origin: str
    routes: list[RouteCensus]
    manifest: str
    """The file's path."""
    added_tools: int = 0
    added_controls: int = 0
    recording: str


def route_of(url: str, origin: str) -> str:
    """A path, unless it is on another of the manifest's origins."""
    parts = urlsplit(url)
    return urlunsplit(("", "", parts.path or "/", *parts[3:])) if origin_of(url) == origin else url


def survey(driver: Driver, manifest: Manifest, urls: list[str]) -> list[RouteCensus]:
    """Calls no tool. Only the manifest's own set-up, such as a login, acts on the site."""
    routes = []
    driver.prepare(manifest, manifest.setup)
    for url in urls:
        if origin_of(landed := driver.load(url)) not in manifest.origins:
            raise Stuck(f"{quote(url, 200)} leads to {quote(landed, 200)}, another site. Audit that one.")
        listing = list_tools(driver)
        sources = {origin_of(str(source)) for source in driver.evaluate(_LOADED_FROM) or ()}
        census = RouteCensus(
            **dict(listing),
            path=route_of(url, manifest.origin),
            controls=take_census(driver, listing),
            other_origins=sorted(source for source in sources if source and source not in manifest.origins),
        )
        routes.append(census)
    return routes


def blocked_notes(requests: list[LogEntry]) -> list[str]:
    origins = dict.fromkeys(origin_of(r.text) or r.text for r in requests if "ERR_PROXY" in (r.error or ""))
    advice = "If the site needs that, add it to `other_origins`."
    return [f"Blocked, as outside the manifest: {inert(', '.join(origins))}. {advice}"] if origins else []


class Routes:
    """Loads a manifest's routes, and keeps what each was seen to offer."""

    def __init__(self, driver: Driver, manifest: Manifest) -> None:
        self._driver, self._manifest = driver, manifest
        self.browser: str | None = None
        """None until a route has been loaded with WebMCP on."""
        self.offered: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """By route, the names of all the tools that it has had."""
        self._controls: dict[str, list[SeenControl]] = {}
        self._requests: defaultdict[str, list[LogEntry]] = defaultdict(list)
        """By route, those that failed while it loaded."""
        self._untouched: tuple[str, OfferedTools] | None = None
        """The route that the tab shows, while nothing has been done to it."""
        self._obstacle: str | None = None

    def set_up(self) -> None:
        try:
            self._driver.prepare(self._manifest, self._manifest.setup)
        except Stuck as problem:
            self._obstacle = str(problem)

    def _list(self, path: str) -> OfferedTools:
        listing = list_tools(self._driver)
        if path_of(listing.url) == path_of(self._manifest.address(path)):
            self.offered[path] |= dict.fromkeys(tool.name for tool in listing.tools)
        return listing

    def open(self, path: str) -> OfferedTools:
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

    def approach(self, entry: ToolEntry) -> OfferedTools:
        """Takes the tool's set-up steps, and gives the page time to offer it."""
        self._untouched = None
        self._driver.prepare(self._manifest, entry.setup)
        for _ in attempts(self._manifest.patience, POLL_SECONDS):
            if (listing := self._list(entry.route)).named(entry.name):
                break
        return listing

    def new_controls(self, path: str) -> list[SeenControl]:
        """Those that the route shows now and did not when it was loaded."""
        try:
            listing = self._list(path)
            is_on_route = path_of(listing.url) == path_of(self._manifest.address(path))
            now = take_census(self._driver, listing) if is_on_route else []
        except Stuck:
            return []
        return [control for control in now if control not in self._controls[path]]

    def coverage_of(self, path: str, brought_out: list[SeenControl]) -> RouteCoverage:
        try:
            if path not in self._controls:
                self.open(path)
        except Stuck as problem:
            return RouteCoverage(path=path, counted=False, problems=[str(problem)])
        coverage = judge_route(self._manifest, path, distinct([*self._controls[path], *brought_out]))
        coverage.notes += blocked_notes(self._requests[path])
        return coverage
