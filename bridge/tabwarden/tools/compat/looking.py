"""Aliases of `browse`, `guide` and `debug`."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from tabwarden.tools.compat.alias import Alias, Translation
from tabwarden.tools.debug.arguments import Detail, Direction, QueryOrText, StatusKind


class Guide(Alias):
    """`guide`."""

    def translate(self) -> Translation:
        return "guide", {}


class Navigate(Alias):
    """`browse` to an address."""

    url: str
    new_tab: bool = False

    def translate(self) -> Translation:
        return "browse", self.given()


class PageSnapshot(Alias):
    """`browse` with no address."""

    fresh: bool = False

    def translate(self) -> Translation:
        return "browse", self.given()


class ExplorePage(Alias):
    """`browse` with no address; `find` for an `intent` or a `goal`, or for every control with `full`."""

    ignored = (
        "compact",
        "preload",
        "includeContent",
        "includeHidden",
        "incremental",
        "contentMaxLen",
        "settle",
    )
    intent: str | None = None
    goal: str | None = None
    full: bool = False
    max_actions: int = Field(200, ge=0)
    fresh: bool = False

    def translate(self) -> Translation:
        words = self.intent or self.goal
        if not (words or self.full):
            return "browse", self.passed("fresh")
        search = {"query": words} if words else {"interactive": True}
        return "find", self.passed() | search | {"limit": self.max_actions or 200}


class DebugAlias(Alias):
    """One op of `debug`, whose arguments already have the right names."""

    fixed: ClassVar[dict[str, Any]]

    def translate(self) -> Translation:
        return "debug", self.model_dump(mode="json") | self.fixed


class Status(DebugAlias):
    """`debug` status; bridge and doctor are `preflight`."""

    fixed: ClassVar = {"op": "status"}
    kind: StatusKind = "page"


class Evaluate(Alias):
    """`debug` evaluate. `query` also takes `inputs`, `text`, `state` and `maxLen`."""

    ignored = ("verify",)
    script: str | None = None
    query: QueryOrText = None
    why: str | None = None

    def translate(self) -> Translation:
        return "debug", self.passed("query", func="script") | {"op": "evaluate"}


class MainWorld(DebugAlias):
    """`debug` main_world. A first argument that is CSS becomes its element. For a frame, give `frameId`."""

    fixed: ClassVar = {"op": "main_world", "allFrames": None}
    ignored = ("verify",)
    func: str
    args: list[Any] = Field(default_factory=list)
    all_frames: Literal[False] = False
    why: str | None = None


class Screenshot(DebugAlias):
    """`debug` screenshot."""

    fixed: ClassVar = {"op": "screenshot"}
    format: Literal["png", "jpeg"] = "png"
    quality: int = 80


class Session(DebugAlias):
    """`debug` session."""

    fixed: ClassVar = {"op": "session"}
    action: Literal["reset", "map", "mermaid"] = "map"
    direction: Direction = "TD"
    detail: Detail = "pages_actions"
    cursor: str | None = None


class NetworkLog(Alias):
    """`debug` logs: requests since your last such call, unless that had `clear: false`."""

    kind: ClassVar[str] = "network"
    clear: bool = True
    max_entries: int = Field(50, ge=1)
    query: str | None = None

    def translate(self) -> Translation:
        wanted = {"op": "logs", "kind": self.kind, "clear": self.clear, "limit": self.max_entries}
        return "debug", self.passed("query") | wanted


class ConsoleLog(NetworkLog):
    """The same for console messages and uncaught errors."""

    kind: ClassVar[str] = "console"


class Cookies(DebugAlias):
    """`debug` cookies. Values are masked, for get too."""

    fixed: ClassVar = {"op": "cookies"}
    action: Literal["list", "get", "clear", "clear_all"] = "list"
    url: str | None = None
    name: str | None = None


class Clipboard(DebugAlias):
    """`debug` clipboard."""

    fixed: ClassVar = {"op": "clipboard"}
    action: Literal["copy", "read"]
    text: str | None = None


class Respawn(DebugAlias):
    """`debug` respawn."""

    fixed: ClassVar = {"op": "respawn"}


class ExtensionReload(DebugAlias):
    """`debug` reload."""

    fixed: ClassVar = {"op": "reload"}
    timeout_ms: int | None = None
