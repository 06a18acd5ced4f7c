"""What a person has approved: a site's tools, their examples and checks, and its controls."""

import json
from typing import Annotated, Any, Literal, Self
from urllib.parse import urljoin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from tabwarden.errors import Refused
from tabwarden.json_values import MAX_DEPTH, parse_json
from tabwarden.policy.rules import Lower, Several
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.text import quote
from tabwarden.toml_files import Place

Coverage = Literal["curated", "parity"]


class Mistake(Exception):
    """In a manifest. The message names the fix."""

    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message)
        self.place = place


def as_origin(text: str) -> str:
    """A host or a whole address is taken for its origin."""
    try:
        origin = origin_of(complete_url(text).lower())
    except Refused:
        origin = None
    # These would mean more than one site to the browser's list of what it may reach.
    if origin is None or not set(origin).isdisjoint("*;,<> "):
        raise ValueError('write one site\'s address, such as "http://localhost:3000"')
    return origin


def _as_route(text: str) -> str:
    text = text.strip()
    return text if text.startswith("/") or "://" in text else f"/{text}"


def _from_json(given: Any) -> Any:
    """TOML has no null, so an object may be written as JSON in a string."""
    try:
        return parse_json(given) if isinstance(given, str) else given
    except ValueError:
        raise ValueError(f"write a table, or a JSON object up to {MAX_DEPTH} levels deep") from None


def _sendable(value: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Raises for nan, inf and half of a surrogate pair."""
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    return value


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, dict) else given


Origin = Annotated[str, AfterValidator(as_origin)]
Address = Annotated[str, AfterValidator(_as_route)]
Object = Annotated[dict[str, JsonValue], BeforeValidator(_from_json), AfterValidator(_sendable)]
Text = Annotated[str, Field(min_length=1)]
Listed = BeforeValidator(_listed)


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True, defer_build=True)


class Probe(Part):
    """A way to read some state without asking the tool."""

    selector: Text | None = None
    json_path: str | None = Field(None, alias="json")
    script: Text | None = None
    url: Address | None = None
    """Loaded anew in another tab. Without it, the tool's own page is read."""

    @model_validator(mode="after")
    def _reads_one_thing(self) -> Self:
        ways = [way for way in (self.selector, self.json_path, self.script) if way is not None]
        if len(ways) > 1 or not (ways or self.url):
            raise ValueError("say what to read: a `selector`, a `script`, or a `url` with its `json` path")
        if self.json_path is not None and not self.url:
            raise ValueError("`json` needs the `url` that serves it")
        return self

    @property
    def place(self) -> str:
        part = self.selector or self.json_path or self.script
        return " at ".join(filter(None, [part and quote(part, 60), self.url and quote(self.url)]))


class Assertion(Probe):
    equals: JsonValue = None
    contains: Text | None = None
    lacks: Text | None = None
    count: int | None = Field(None, ge=0)
    adds: int | None = None

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not self.model_dump(include={"equals", "contains", "lacks", "count", "adds"}, exclude_none=True):
            raise ValueError("say what to expect: `equals`, `contains`, `lacks`, `count` or `adds`")
        return self


class SetupStep(Part):
    """Something that a person would do first. Never a page tool: each of those runs only once."""

    visit: Address | None = None
    post: Address | None = None
    """Such as an address that resets the test data."""
    click: Text | None = None
    fill: Text | None = None
    choose: Text | None = None
    wait: Text | None = None
    value: bool | str | int | float | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if len(self.model_dump(exclude={"value"}, exclude_none=True)) != 1:
            raise ValueError("a step has one of `visit`, `post`, `click`, `fill`, `choose` and `wait`")
        if (self.value is None) == bool(self.fill or self.choose):
            raise ValueError("`value` goes with `fill` or `choose`, and they need one")
        return self


SetupSteps = Annotated[tuple[SetupStep, ...], Listed]


class ToolEntry(Part):
    name: Text
    route: Address
    mutating: bool
    approved: bool = False
    after: Text | None = None
    """The tool just above, on whose page this one carries on."""
    setup: SetupSteps = ()
    sources: Annotated[tuple[Text, ...], Several] = ()
    input_schema: Object | None = Field(None, alias="schema")
    valid: Object | None = None
    returns: Text | None = None
    invalid: Object | None = None
    rejects: Text | None = None
    expect: Annotated[tuple[Assertion, ...], Listed] = ()
    unchanged: Annotated[tuple[Probe, ...], Listed] = ()
    accept_dialogs: bool = False

    @property
    def key(self) -> str:
        return f"{self.route} {self.name}"

    @property
    def probes(self) -> tuple[Probe, ...]:
        return (*self.expect, *self.unchanged)


class ControlEntry(Part):
    name: str
    """* stands for anything."""
    role: Annotated[str, Lower] = ""
    tool: str = ""
    reason: str = ""


class Route(Part):
    path: Address
    controls: Annotated[tuple[ControlEntry, ...], Listed] = ()
    rest: str = ""
    """Under curated coverage, why the controls that are not listed have no tool."""


class Manifest(Part):
    version: Literal[1, "1"] = 1
    origin: Origin
    other_origins: Annotated[tuple[Origin, ...], Several] = ()
    coverage: Annotated[Coverage, Lower] | None = None
    timeout: float = Field(15, ge=0.1, le=40)
    """Seconds for a tool to answer."""
    patience: float = Field(5, ge=0, le=300)
    """Seconds for the page to offer a tool, and again for the expected state to come."""
    sources: Annotated[tuple[Text, ...], Several] = ()
    setup: SetupSteps = ()
    route: Annotated[tuple[Route, ...], Listed] = ()
    tool: Annotated[tuple[ToolEntry, ...], Listed] = ()

    @property
    def origins(self) -> tuple[str, ...]:
        return (self.origin, *self.other_origins)

    @property
    def paths(self) -> list[str]:
        """Every route, once, whether it has a table of its own or only an approved tool."""
        of_tools = (tool.route for tool in self.tool if tool.approved)
        return list(dict.fromkeys([*(route.path for route in self.route), *of_tools]))

    @property
    def chains(self) -> list[list[ToolEntry]]:
        """Runs of tools that share one load of their page."""
        chains: list[list[ToolEntry]] = []
        for tool in self.tool:
            if not tool.after:
                chains.append([])
            chains[-1].append(tool)
        return chains

    def address(self, path: str) -> str:
        return urljoin(self.origin, path)

    def controls_at(self, path: str) -> list[ControlEntry]:
        return [entry for route in self.route if route.path == path for entry in route.controls]

    def has_rest(self, path: str) -> bool:
        """Whether one reason stands for all the route's controls that are not listed."""
        return self.coverage == "curated" and any(r.path == path and r.rest.strip() for r in self.route)


TABLES: dict[str, type[Part]] = {
    "tool": ToolEntry,
    "route": Route,
    "controls": ControlEntry,
    "expect": Assertion,
    "unchanged": Probe,
    "setup": SetupStep,
}
"""What each key holds."""
