"""The bodies of the /api/routines routes."""

from typing import Any, Literal

from pydantic import Field

from tabwarden.model import Model
from tabwarden.policy.modes import Mode
from tabwarden.reply import Reply

POLL_SECONDS = 0.25
"""How long a run is waited for before its progress is told."""


class RunRequest(Model):
    tool: Literal["routines", "wait", "plan"]
    """To start a run, to wait for it, or to end it."""
    arguments: dict[str, Any] = Field(repr=False)
    mode: Mode | None = None
    """The run's own, in place of the bridge's."""


class LessonRequest(Model):
    name: str
    url: str | None = None
    """Opened in a new tab."""
    tab_id: int | None = None
    """Or else one that is open."""


class LessonState(Model):
    name: str
    state: Literal["teaching", "saved", "failed"] = "teaching"
    steps: list[str] = Field(default_factory=list)
    message: str = ""


class RowResult(Model):
    row: int
    """From 1, among all that were given."""
    status: Literal["done", "failed", "unknown", "todo", "denied"]
    detail: str = ""
    read: dict[str, str] = Field(default_factory=dict)


def progress_in(reply: Reply) -> str:
    """How a run stands, in a line."""
    if reply.status != "pending":
        return reply.text.partition("\n")[0]
    return reply.text.rpartition("\n")[2] if reply.records is not None else "Waiting for the operator."


def time_left(seconds: float) -> str:
    return f"{round(seconds)} s" if seconds < 90 else f"{round(seconds / 60)} min"
