"""A page's tools as getTools() gave them, and the way in which they are reached."""

import hashlib
import json
from typing import Any, Literal

from pydantic import Field

from tabwarden.model import Model

HOW_TO_ENABLE = (
    "Start Chrome with --enable-features=WebMCP, as `--launch` does, or have the page load a polyfill."
)


class Mechanism(Model):
    """What one document's `modelContext` can do. Each capability is found by itself."""

    kind: Literal["native", "polyfill", "none"] = "none"
    """Whatever is not the browser's own object with the browser's own methods is a polyfill."""
    location: Literal["document", "navigator"] | None = None
    lists: bool = False
    calls: bool = False
    events: bool = False
    """Whether it has `toolchange`. If not, the list is polled."""
    input: Literal["object", "string"] | None = None
    """None until a probe has found out."""
    cancellation: bool | None = None
    secure: bool = True
    """Whether the document is a secure context, outside which the browser offers no WebMCP."""
    problem: str | None = None
    """Why the tools could not be listed, in the page's words."""

    @property
    def text(self) -> str:
        """In a line: the mechanism in use, or how to turn one on."""
        if self.kind == "none":
            if not self.secure:
                return "WebMCP is off here: it needs a secure context. Serve the page by https or localhost."
            return f"WebMCP is off here. {HOW_TO_ENABLE}"
        parts = [f"{self.kind} {self.location or 'document'}.modelContext"]
        if not self.lists:
            return f"{parts[0]}, which has no getTools, so its tools cannot be listed. {HOW_TO_ENABLE}"
        parts.append("toolchange events" if self.events else "no events, so polling")
        if not self.calls:
            parts.append("no executeTool")
        if self.input:
            parts.append(f"{self.input} input")
        if self.cancellation is not None:
            parts.append("cancellation" if self.cancellation else "no cancellation")
        return ", ".join(parts)


class Fault(Model):
    """Something wrong with a tool's declaration."""

    severity: Literal["error", "warning"]
    """A tool with an error cannot be called."""
    text: str


class PageTool(Model):
    name: str
    title: str = ""
    description: str = ""
    input_schema: dict[str, Any] | None = None
    """None if it declares none, or none that can be read."""
    annotations: dict[str, bool] = Field(default_factory=dict)
    """The hints that are true, such as readOnlyHint. They are the page's word."""
    kind: Literal["script", "form"] = "script"
    autosubmit: bool | None = None
    """For a form: whether a call submits it, or only fills it in."""
    frame_id: int = 0
    origin: str = ""
    faults: list[Fault] = Field(default_factory=list)
    denied_by: str | None = None
    """The rule that hides it from the tab's agent. Only the operator is ever shown such a tool."""

    @property
    def key(self) -> tuple[int, str]:
        return self.frame_id, self.name

    @property
    def read_only(self) -> bool:
        return "readOnlyHint" in self.annotations and "consequentialHint" not in self.annotations

    @property
    def is_top_level_script(self) -> bool:
        """Some clients see no other tools."""
        return self.kind == "script" and self.frame_id == 0

    @property
    def contract(self) -> str:
        """A fingerprint of all that it declares, the same in any frame, tab or session."""
        declared = self.model_dump(exclude={"frame_id", "origin", "faults", "denied_by"})
        return hashlib.sha256(json.dumps(declared, sort_keys=True).encode()).hexdigest()[:16]


class ToolChanges(Model):
    """By name."""

    added: list[str] = Field(default_factory=list)
    removed: list[str] = Field(default_factory=list)
    changed: list[str] = Field(default_factory=list)
    """Still there, with another contract."""

    def then(self, later: "ToolChanges") -> "ToolChanges":
        """The two as one: a tool that came and went again is in neither."""
        added = [name for name in self.added + later.added if name not in self.removed + later.removed]
        removed = [name for name in self.removed + later.removed if name not in self.added + later.added]
        changed = [
            name for name in dict.fromkeys(self.changed + later.changed) if name not in added + removed
        ]
        return ToolChanges(added=added, removed=removed, changed=changed)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)
