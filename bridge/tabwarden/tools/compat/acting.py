"""Aliases of `act`."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field

from tabwarden.calls.arguments import Arguments
from tabwarden.errors import Refused
from tabwarden.tools.compat.alias import ActingAlias, Translation


def _refuse_appending(*clear_first: bool) -> None:
    if not all(clear_first):
        raise Refused("invalid", "Typing replaces a field's text. Give all of it, without `clearFirst`.")


class Click(ActingAlias):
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


class TrustedClick(Click):
    """The same, with `how: "trusted"`."""

    click_count: Literal[1, 2] = 1

    def translate(self) -> Translation:
        tool, arguments = super().translate()
        if self.click_count == 2 and arguments["action"] == "click":
            arguments["action"] = "doubleclick"
        return tool, arguments | {"how": "trusted"}


class PressKey(ActingAlias):
    """`act` key."""

    key: str
    ref: str | None = None
    modifiers: list[str] = Field(default_factory=list)

    def translate(self) -> Translation:
        return "act", self.passed("key", "ref", "modifiers") | {"action": "key"}


class TrustedKey(ActingAlias):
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


class TypeText(ActingAlias):
    """`act` type; `fields`, a list of `{ref, text}`, is one batch. `clearFirst: false` is refused."""

    ref: str | None = None
    text: str | None = None
    clear_first: bool = True
    fields: list[TypedField] = Field(default_factory=list)

    def translate(self) -> Translation:
        _refuse_appending(self.clear_first, *(field.clear_first for field in self.fields))
        if not self.fields:
            return "act", self.passed("ref", "text") | {"action": "type"}
        if self.ref or self.text is not None:
            raise Refused("invalid", "Give type_text `fields`, or `ref` and `text`, not both.")
        steps = [{"action": "type", "ref": f.ref, "text": f.text, "verify": self.verify} for f in self.fields]
        return "act", self.passed() | {"steps": steps}


class Form(ActingAlias):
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


class Dialog(ActingAlias):
    """`act` dialog."""

    ignored = ("index", "native")
    action: Literal["accept", "dismiss"] = "accept"
    value: str | None = None

    def translate(self) -> Translation:
        return "act", self.passed(text="value") | {"action": "dialog", "accept": self.action == "accept"}
