"""A census of each route: what a person can do there, beside what an agent is offered."""

from urllib.parse import urlsplit, urlunsplit

from pydantic import Field

from tabwarden.errors import TabwardenError
from tabwarden.model import Model
from tabwarden.policy.sites import origin_of
from tabwarden.text import quote
from tabwarden.verify.census import Listing, list_tools, take_census
from tabwarden.verify.coverage import Control
from tabwarden.verify.driver import Driver, Stuck
from tabwarden.verify.manifest import Manifest

_LOADED_FROM = (
    '[...new Set(performance.getEntriesByType("resource").map(({ name }) => new URL(name).origin))]'
)


class RouteCensus(Listing):
    path: str
    controls: list[Control] = Field(default_factory=list)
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
    try:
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
                other_origins=sorted(
                    source for source in sources if source and source not in manifest.origins
                ),
            )
            routes.append(census)
    except Stuck as problem:
        raise TabwardenError(str(problem)) from None
    return routes
