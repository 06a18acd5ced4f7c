"""WebSense's tool names, each a model of its own arguments that translates to a call of a listed tool."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from tabwarden.calls.arguments import Arguments, PageArguments
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.errors import Refused
from tabwarden.tools.debug.arguments import Detail, Direction, QueryOrText, StatusKind

Translation = tuple[str | Tool[Any], dict[str, Any]]
"""A listed tool's name, or a variant of one, and the arguments for it."""


class Alias(PageArguments):
    """A subclass's docstring is its entry in the reference."""

    ignored: ClassVar[tuple[str, ...]] = ()
    """Arguments that only tune how WebSense works. They are accepted, and dropped."""

    def translate(self) -> Translation:
        raise NotImplementedError

    def passed(self, *names: str, **renamed: str) -> dict[str, Any]:
        """The common arguments and the named ones as given, and `new="old"` under its new name."""
        given = self.given()
        sources = {name: name for name in ("tabId", "frameId", "why", "verify", *names)} | renamed
        return {new: given[old] for new, old in sources.items() if old in given}

    def variant(
        self, tool: Tool[Any], prepare: Callable[[ToolContext, Self], Awaitable[PreparedCall]]
    ) -> Translation:
        """For what needs a look at the page. It meets the gate and the recording under `tool`'s name."""
        return replace(tool, arguments=type(self), prepare=prepare), self.given()


class ActingAlias(Alias):
    verify: bool = True
    why: str | None = Field(None, max_length=1000)


class GuideAlias(Alias):
    """`guide`."""

    def translate(self) -> Translation:
        return "guide", {}


class NavigateAlias(Alias):
    """`browse` to an address."""

    url: str
    new_tab: bool = False

    def translate(self) -> Translation:
        return "browse", self.given()


class PageSnapshotAlias(Alias):
    """`browse` with no address."""

    fresh: bool = False

    def translate(self) -> Translation:
        return "browse", self.given()


class ExplorePageAlias(Alias):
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


class StatusAlias(DebugAlias):
    """`debug` status; bridge and doctor are `preflight`."""

    fixed: ClassVar = {"op": "status"}
    kind: StatusKind = "page"


class EvaluateAlias(Alias):
    """`debug` evaluate. `query` also takes `inputs`, `text`, `state` and `maxLen`."""

    ignored = ("verify",)
    script: str | None = None
    query: QueryOrText = None
    why: str | None = None

    def translate(self) -> Translation:
        return "debug", self.passed("query", func="script") | {"op": "evaluate"}


class MainWorldAlias(DebugAlias):
    """`debug` main_world. A first argument that is CSS becomes its element. For a frame, give `frameId`."""

    fixed: ClassVar = {"op": "main_world", "allFrames": None}
    ignored = ("verify",)
    func: str
    args: list[Any] = Field(default_factory=list)
    all_frames: Literal[False] = False
    why: str | None = None


class ScreenshotAlias(DebugAlias):
    """`debug` screenshot."""

    fixed: ClassVar = {"op": "screenshot"}
    format: Literal["png", "jpeg"] = "png"
    quality: int = 80
    save: bool = False


class SessionAlias(DebugAlias):
    """`debug` session."""

    fixed: ClassVar = {"op": "session"}
    action: Literal["reset", "map", "mermaid"] = "map"
    direction: Direction = "TD"
    detail: Detail = "pages_actions"
    cursor: str | None = None


class NetworkLogAlias(Alias):
    """`debug` logs: requests since your last such call, unless that had `clear: false`."""

    kind: ClassVar[str] = "network"
    clear: bool = True
    max_entries: int = Field(50, ge=1)
    query: str | None = None

    def translate(self) -> Translation:
        wanted = {"op": "logs", "kind": self.kind, "clear": self.clear, "limit": self.max_entries}
        return "debug", self.passed("query") | wanted


class ConsoleLogAlias(NetworkLogAlias):
    """The same for console messages and uncaught errors."""

    kind: ClassVar[str] = "console"


class CookiesAlias(DebugAlias):
    """`debug` cookies. Values are masked, for get too."""

    fixed: ClassVar = {"op": "cookies"}
    action: Literal["list", "get", "clear", "clear_all"] = "list"
    url: str | None = None
    name: str | None = None


class ClipboardAlias(DebugAlias):
    """`debug` clipboard."""

    fixed: ClassVar = {"op": "clipboard"}
    action: Literal["copy", "read"]
    text: str | None = None


class RespawnAlias(DebugAlias):
    """`debug` respawn."""

    fixed: ClassVar = {"op": "respawn"}


class ExtensionReloadAlias(DebugAlias):
    """`debug` reload."""

    fixed: ClassVar = {"op": "reload"}
    timeout_ms: int | None = None


def _typing(clear_first: bool) -> dict[str, Any]:
    return {"action": "type"} if clear_first else {"action": "type", "append": True}


class ClickAlias(ActingAlias):
    """`act` click, hover, rightclick or drag."""

    ignored = ("autoClimb",)
    ref: str | None = None
    selector: str | None = None
    mode: Literal["click", "hover", "rightclick", "drag"] = "click"
    x: float | None = None
    y: float | None = None
    button: Literal["left", "right"] = "left"
    from_ref: str | None = None
    to_ref: str | None = None

    def translate(self) -> Translation:
        action = "rightclick" if self.mode == "click" and self.button == "right" else self.mode
        return "act", self.passed("ref", "selector", "x", "y", "fromRef", "toRef") | {"action": action}


class TrustedClickAlias(ClickAlias):
    """The same, with `how: "trusted"`."""

    click_count: Literal[1, 2] = 1

    def translate(self) -> Translation:
        tool, arguments = super().translate()
        if self.click_count == 2 and arguments["action"] == "click":
            arguments["action"] = "doubleclick"
        return tool, arguments | {"how": "trusted"}


class PressKeyAlias(ActingAlias):
    """`act` key."""

    key: str
    ref: str | None = None
    modifiers: list[str] = Field(default_factory=list)

    def translate(self) -> Translation:
        return "act", self.passed("key", "ref", "modifiers") | {"action": "key"}


class TrustedKeyAlias(ActingAlias):
    """`act` type and then key, with `how: "trusted"`. The text replaces the field's."""

    text: str | None = None
    key: str | None = None
    ref: str | None = None
    modifiers: list[str] = Field(default_factory=list)

    def translate(self) -> Translation:
        common = {"ref": self.ref, "how": "trusted", "verify": self.verify}
        steps: list[dict[str, Any]] = [] if self.text is None else [{"action": "type", "text": self.text}]
        steps += [{"action": "key", "key": self.key, "modifiers": self.modifiers}] if self.key else []
        if not steps:
            raise Refused("invalid", "trusted_key needs `text`, `key` or both.")
        whole = [common | step for step in steps]
        return "act", self.passed() | ({"steps": whole} if whole[1:] else whole[0])


class TypedField(Arguments):
    ref: str
    text: str
    clear_first: bool = True


class TypeTextAlias(ActingAlias):
    """`act` type; `fields`, a list of `{ref, text}`, is one batch. `clearFirst: false` appends."""

    ref: str | None = None
    text: str | None = None
    clear_first: bool = True
    fields: list[TypedField] = Field(default_factory=list)

    def translate(self) -> Translation:
        if not self.fields:
            return "act", self.passed("ref", "text") | _typing(self.clear_first)
        if self.ref or self.text is not None:
            raise Refused("invalid", "Give type_text `fields`, or `ref` and `text`, not both.")
        steps = [
            _typing(self.clear_first and f.clear_first)
            | {"ref": f.ref, "text": f.text, "verify": self.verify}
            for f in self.fields
        ]
        return "act", self.passed() | {"steps": steps}


class FormAlias(ActingAlias):
    """`act` form (select, special), click (toggle) or upload; state lists the fields in `formRef`."""

    action: Literal["state", "select", "toggle", "special", "upload"]
    form_ref: str | None = None
    ref: str | None = None
    value: bool | str | list[str] | None = None
    clear_all: bool = True
    file_path: str | list[str] | None = None

    def translate(self) -> Translation:
        if self.action == "state":
            return self._state()
        if not self.clear_all:
            raise Refused("invalid", "A choice replaces the last. List every option, without `clearAll`.")
        arguments = self.passed("ref", "value", "filePath")
        if self.action == "select" and isinstance(self.value, str) and self.value.startswith("["):
            with suppress(ValueError):
                arguments["value"] = json.loads(self.value)
        actions = {"upload": "upload", "toggle": "click" if self.value is None else "form"}
        return "act", arguments | {"action": actions.get(self.action, "form")}

    def _state(self) -> Translation:
        if re.fullmatch(r"F\d+", self.form_ref or ""):
            raise Refused("invalid", "Forms are not numbered. Give `formRef` a ref or CSS, or leave it out.")
        query = {"selector": self.form_ref or self.ref, "inputs": True}
        return "debug", {"tabId": self.tab_id, "frameId": self.frame_id, "op": "evaluate", "query": query}


class DialogAlias(ActingAlias):
    """`act` dialog."""

    ignored = ("index", "native")
    action: Literal["accept", "dismiss"] = "accept"
    value: str | None = None

    def translate(self) -> Translation:
        return "act", self.passed(text="value") | {"action": "dialog", "accept": self.action == "accept"}
