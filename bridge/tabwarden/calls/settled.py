"""What the browser did while an action settled, as the extension reports it."""

from typing import Any, Literal

from pydantic import Field

from tabwarden.model import Model
from tabwarden.policy.writes import READING_METHODS
from tabwarden.text import quote


class Request(Model):
    method: str
    url: str
    resource: str
    status: int | None = None
    error: str | None = None
    done: bool = False

    @property
    def is_write(self) -> bool:
        return self.method not in READING_METHODS

    def line(self) -> str:
        if self.resource == "WebSocket":
            return "sent a WebSocket message"
        outcome = self.status or self.error or "no answer yet"
        return f"sent {self.method} {quote(self.url, 120)}: {outcome}"


class Download(Model):
    url: str
    name: str
    bytes: int
    state: str
    path: str | None = None

    def line(self) -> str:
        verb = {"completed": "downloaded", "canceled": "could not download"}.get(self.state, "is downloading")
        place = f" to {quote(self.path, 300)}" if self.path else ""
        return f"{verb} {quote(self.name)} ({self.bytes} bytes){place}"


class Settled(Model):
    loading: Literal["requested", "committed", "parsed"] | None = None
    """How far the top frame's load had come, if it is unfinished."""
    committed: bool = False
    load_error: str = ""
    requests: list[Request] = Field(default_factory=list)
    popups: list[int] = Field(default_factory=list)
    downloads: list[Download] = Field(default_factory=list)
    file_chooser: bool = False
    delivery: Literal["unseen", "delivered", "missed", "changed", "astray"] = "unseen"
    """The last three were swallowed: by the target's frame, or (`astray`) by another."""
    set_timer: bool = False
    stirred: bool = False
    unresponsive: bool = False
    gone: str = ""
    debugger_problem: str = ""
    result: Any = None

    @property
    def status(self) -> int | None:
        """Of the page that was loaded."""
        documents = [r for r in self.requests if r.resource == "Document" and r.status]
        return next((r.status for r in documents if r.status and not 300 <= r.status < 400), None)

    def load_lines(self) -> list[str]:
        if self.load_error:
            return [f"The page could not be loaded: {quote(self.load_error)}."]
        if self.loading == "requested":
            return ["The server has not answered yet."]
        lines = ["The page has not finished loading. This is what it has so far."] if self.loading else []
        if self.committed and (self.status or 0) >= 400:
            lines.append(f"The server answered HTTP {self.status}.")
        return lines
