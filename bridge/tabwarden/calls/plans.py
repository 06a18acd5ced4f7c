"""What a tool is, and what it hands to the pipeline."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tabwarden.calls.arguments import Arguments
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Intent
from tabwarden.reply import Diff, Reply

if TYPE_CHECKING:
    from tabwarden.calls.call import ToolContext

A = TypeVar("A", bound=Arguments)


@dataclass
class Outcome:
    reply: Reply
    outcome: str
    """A word or two for the timeline."""
    diff: Diff | None = None
    """In full, for the recording."""


@dataclass
class PreparedCall:
    """Something that is ready to run once the gate allows it. Making a plan changes nothing."""

    intent: Intent
    run: "Callable[[], Awaitable[Outcome | PreparedCall]]"
    """May hand back a further plan, which meets the gate in its turn."""
    recheck: Callable[[], Awaitable[None]] | None = None
    """Raises Refused if the intent no longer describes what would happen."""
    allowed_before: bool = False
    """A visit that the operator has already agreed to."""
    requests: list[AccessRequest] | None = None
    """What rules and grants are matched against, where the intent's class and page do not say it all."""


class VisitNeeded(Exception):
    """The call would read a tab or a site that its agent has not been allowed yet."""

    def __init__(self, intent: Intent, allow: Callable[[], None]) -> None:
        self.intent, self._allow = intent, allow

    def then(self, proceed: "Callable[[], Awaitable[Outcome | PreparedCall]]") -> PreparedCall:
        """A plan that asks for the visit, and goes on with the call once it is allowed."""

        def run() -> Awaitable[Outcome | PreparedCall]:
            self._allow()
            return proceed()

        return PreparedCall(self.intent, run)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """The one declaration from which a tool's schema, route, guide text and reference page come."""

    name: str
    title: str
    description: str
    arguments: type[A]
    prepare: "Callable[[ToolContext, A], Awaitable[PreparedCall]]"
    classes: str
    """How its calls are classed, in words, for the guide and the reference."""
    read_only: bool = False
    destructive: bool = False


Resolver = Callable[[str, dict[str, Any]], tuple[Tool[Any], dict[str, Any]]]
"""From the name that was called, which may be an alias, to a tool and its arguments."""
