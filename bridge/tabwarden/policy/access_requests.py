"""What a call or a write asks for, as rules and grants see it."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote

from tabwarden.policy.addresses import Address
from tabwarden.policy.modes import CallClass
from tabwarden.policy.request_shapes import Fields
from tabwarden.policy.sites import FILES, is_file, origin_of
from tabwarden.policy.triggers import Trigger
from tabwarden.secrets.addresses import mask_addresses

MAX_AGENT_NAME = 40
PAGE_TOOL_ROLE = "tool"

# By tool and action: the other calls that it does the work of. Those that depend on the page are in
# tools/act/twins.py.
_TWINS: dict[tuple[str, str], tuple[tuple[str, str], ...]] = {
    ("debug", "evaluate"): (("debug", "main_world"),),
    ("debug", "main_world"): (("debug", "evaluate"),),
    ("debug", "explore_page"): (("browse", ""), ("find", "")),
    ("debug", "guide"): (("guide", ""),),
    ("act", "doubleclick"): (("act", "click"),),
    ("tabs", "switch"): (("tabs", "bind"),),
    ("tabs", "switchread"): (("tabs", "bind"), ("read", "")),
    ("tabs", "transfer"): (("act", "type"),),
    ("tabs", "windows"): (("tabs", "list"),),
}
_ON_A_CONTROL = ("click", "type", "form")
_VARIABLE_SEGMENT = re.compile(r"(?<=/)(?:\d+|[0-9a-fA-F-]{16,})(?=/|$)")


@dataclass(frozen=True)
class AccessRequest:
    call_class: CallClass
    url: str = ""
    """The page, or where a visit or a write goes."""
    tool: str = ""
    action: str = ""
    role: str = ""
    name: str = ""
    row: str = ""
    context: tuple[str, ...] = ()
    """A control's column and headings, without their counts and arrows."""
    has_twin: Callable[[], bool] = field(default=bool, compare=False)
    """Whether only its context tells it from another control. That takes a search, so it is asked last."""
    method: str = ""
    operation: str = ""
    """What a write does when its address does not say, as with a GraphQL mutation."""
    fields: Fields = field(default_factory=Fields)
    """Those of a write's body."""
    navigates: bool = False
    """A write that loads a page."""
    trigger: Trigger | None = None
    """What set a write off, if that is known. For an action: what its writes are put down to."""
    is_housekeeping: bool = False
    """A write that is the page's own affair, though an input led to it."""
    destination: str = ""
    """Where a control's link or form leads."""
    agent: str = ""
    claims_to_read: bool = False
    """A page tool with readOnlyHint."""
    is_plannable: bool = False
    """It only goes to a page, or all that it commits is a request that can be held, as with a form."""
    unexpected: bool = False
    """A write that is not what its card showed, which no mode lets pass."""
    incidental: bool = False
    """Something that the call sets off, such as its link's destination. It can only count against it."""

    @property
    def classes(self) -> tuple[CallClass, ...]:
        return ("write", "commit") if self.call_class == "write" else (self.call_class,)

    @property
    def methods(self) -> list[str]:
        """Its own, and any that it tells the server to take it for, as `_method=delete` does."""
        return [
            self.method,
            *self.fields.overrides,
            *filter(None, [self.method and Address(self.url).method]),
        ]

    @property
    def own_trigger(self) -> Trigger:
        return self.trigger or Trigger.of(self.action or self.tool, self.role, self.name)

    @property
    def twins(self) -> tuple[tuple[str, str], ...]:
        """The other tools and actions that do the same, and whose deny and ask rules it must meet."""
        if self.action in ("evaluate", "main_world") and self.call_class != "commit":
            # With a query in place of a script.
            return ("debug", "evaluate"), ("read", "")
        if self.action == "transfer" and self.call_class == "read":
            # At its source.
            return (("read", ""),)
        if self.action in _ON_A_CONTROL:
            return (("act", self.action),)
        return _TWINS.get((self.tool, self.action), ())

    @property
    def site(self) -> str:
        """A WebSocket belongs to the site that serves it."""
        return FILES if is_file(self.url) else origin_of(re.sub("^ws", "http", self.url)) or ""

    @property
    def path(self) -> str:
        return path_of(self.url)


def path_of(url: str) -> str:
    """As a server would read it, so that "/a/../%61dmin" cannot slip past a rule for "/admin"."""
    match = re.match(r"[^:/?#]+:(?://[^/?#]*)?([^?#]*)", url)
    path = unquote(match[1]) if match else ""
    return posixpath.normpath("/" + path.lstrip("/"))


def path_pattern(url: str) -> str:
    """The path with its record numbers blanked: /orders/*/refund."""
    return _VARIABLE_SEGMENT.sub("*", path_of(mask_addresses(url)))
