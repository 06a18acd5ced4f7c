"""Standing permissions that the operator gave from a card."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import ConfigDict, field_validator, model_validator

from tabwarden.model import Model
from tabwarden.page.labels import timeless
from tabwarden.page.target_context import LEVEL_BREAK
from tabwarden.policy.access_requests import MAX_AGENT_NAME, AccessRequest, path_pattern
from tabwarden.policy.bodies import query_fields, query_of
from tabwarden.policy.modes import CallClass
from tabwarden.policy.request_shapes import Fields, shape_of
from tabwarden.policy.triggers import HOUSEKEEPING, TYPING, Trigger
from tabwarden.text import count, fold, inert, quote, squeeze, suggest

Scope = Literal["control", "class", "request", "plan"]
Until = Literal["session", "revoked"]

MAX_USES = 1_000_000
MAX_MINUTES = 525_600
_FIELDS_NAMED = 8


class GrantChoice(Model):
    model_config = ConfigDict(extra="forbid")

    scope: Scope
    until: Until = "session"
    agent: bool | str | None = None
    """True for the card's own agent, or a name."""
    uses: int | None = None
    """After the card on which it is given."""
    minutes: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError('give an object, such as {"scope": "control", "uses": 3}')
        for key in given.keys() - cls.model_fields.keys():
            advice = suggest(str(key), cls.model_fields, shown=quote)
            raise ValueError(f"there is no key {quote(str(key))}. {advice}")
        return given

    @field_validator("agent", mode="before")
    @classmethod
    def _is_an_agent(cls, given: Any) -> Any:
        if isinstance(given, str) and 0 < len(squeeze(given)) <= MAX_AGENT_NAME:
            return inert(squeeze(given))
        if given is None or isinstance(given, bool):
            return given
        raise ValueError(f"give true for the card's agent, or a name of 1 to {MAX_AGENT_NAME} characters")

    @field_validator("uses", mode="before")
    @classmethod
    def _is_a_count(cls, given: Any) -> Any:
        if given is None or (type(given) is int and 1 <= given <= MAX_USES):
            return given
        raise ValueError(f"give a whole number from 1 to {MAX_USES:,}, or leave it out for no limit")

    @field_validator("minutes", mode="before")
    @classmethod
    def _is_a_time(cls, given: Any) -> Any:
        if given is None or (type(given) in (int, float) and 0 < given <= MAX_MINUTES):
            return given
        raise ValueError(f"give a number above 0 and up to {MAX_MINUTES:,}, or leave it out for no limit")


class Permission(Model):
    """What a grant covers. A request is covered when it would give rise to the same permission."""

    scope: Scope
    site: str
    call_class: CallClass
    path: str = ""
    action: str = ""
    role: str = ""
    name: str = ""
    row: str = ""
    context: list[str] | None = None
    """A control's headings and column. None in a grant from version 1 of the file."""
    destination: str = ""
    method: str = ""
    operation: str = ""
    fields: list[str] | None = None
    """A request's, as `shape_of` gives them. None in a grant from version 1 of the file."""
    trigger: Trigger | None = None
    navigates: bool | None = None
    """The request loads a page, as a form's does. Otherwise a script sends it."""

    @property
    def text(self) -> str:
        if self.scope == "plan":
            return "the same for the plan's other rows"
        if self.scope == "class":
            return inert(f"every {self.call_class} on {self.site}")
        if self.scope == "request":
            return inert(f"{self.method} {self.site}{self.path} {self.operation}".rstrip() + self._conditions)
        row = f" in row {quote(self.row, 40)}" if self.row else ""
        row += f" under {quote(LEVEL_BREAK.join(self.context), 60)}" if self.context else ""
        return inert(f"{self.action} {self.role} {quote(self.name, 40)}{row} on {self.site}{self.path}")

    @property
    def _conditions(self) -> str:
        if self.trigger is None:
            return ""
        sent = f"after {self.trigger.text}, sent {'as a page load' if self.navigates else 'by script'}"
        if self.fields is None:
            return f" {sent}, or whenever it has no fields"
        named = ", ".join(quote(name, 60) for name in self.fields[:_FIELDS_NAMED]) or "no fields"
        return f" {sent}, with {named}{' and more' if self.fields[_FIELDS_NAMED:] else ''}"

    def covers(self, needed: "Permission", request: AccessRequest) -> bool:
        if self.scope == "control" and self.context is None:
            # It does not say which of several like controls it was given for.
            return self == needed.model_copy(update={"context": None}) and not request.has_twin()
        if self.scope != "request" or self.fields is not None:
            return self == needed
        # It cannot tell an autosave from a Publish by their fields, so only what no button sends will do.
        is_plain = (needed.trigger, needed.navigates) == (TYPING, False) or not needed.fields
        return is_plain and all(
            getattr(self, key) == getattr(needed, key)
            for key in ("scope", "site", "path", "method", "operation")
        )


class Grant(Model):
    id: str
    permission: Permission
    until: Until
    given_at: float
    agent: str | None = None
    """The only one that it is for."""
    profile: str | None = None
    """Where it was given. One from a lone profile with no name holds only while no second has linked."""
    uses_left: int | None = None
    expires_at: float | None = None

    def holds_in(self, profile: str, *, is_alone: bool) -> bool:
        return is_alone if self.profile is None else fold(self.profile) == fold(profile)

    def has_ended(self, now: float) -> bool:
        is_spent = self.uses_left is not None and self.uses_left <= 0
        return is_spent or (self.expires_at is not None and now >= self.expires_at)

    def what_is_left(self, now: float) -> str:
        """Such as "2 uses left", or "" if it has no limit."""
        left = [] if self.uses_left is None else [count(self.uses_left, "use")]
        if self.expires_at is not None:
            left.append(f"{max(0, math.ceil((self.expires_at - now) / 60)):,} min")
        return f"{' or '.join(left)} left" if left else ""


def _without_ids(label: str, path: str) -> str:
    """A number that does not count in the path does not count in the heading "Order 7" either."""
    ids = set(path.split("/"))
    return re.sub(r"\d+", lambda number: "*" if number[0] in ids else number[0], label)


def permissions_for(request: AccessRequest) -> list[Permission]:
    """The grants that would cover a request, the narrowest first."""
    if not request.site.startswith("http"):
        return []
    site, call_class, path = request.site, request.call_class, path_pattern(request.url)
    found = []
    if call_class == "write" and request.trigger:
        query = Fields(query_fields(query_of(request.url)))
        exact = Permission(
            scope="request",
            site=site,
            call_class=call_class,
            path=path,
            method=request.method,
            operation=request.operation,
            fields=shape_of(query.terms | request.fields.terms),
            trigger=request.trigger,
            navigates=request.navigates,
        )
        if request.is_housekeeping:
            outline = shape_of(query.outline | request.fields.outline)
            found.append(exact.model_copy(update={"trigger": HOUSEKEEPING, "fields": outline}))
        found.append(exact)
    elif request.role:
        control = Permission(
            scope="control",
            site=site,
            call_class=call_class,
            path=path,
            action=request.action,
            role=request.role,
            name=timeless(request.name),
            row=timeless(request.row),
            context=[_without_ids(label, request.path) for label in request.context],
            destination=request.destination,
        )
        found.append(control)
    return [*found, Permission(scope="class", site=site, call_class=call_class)]


def sent_by(requests: Sequence[AccessRequest]) -> list[Permission]:
    """The request grant that also allows a call, because the call does nothing but send that request."""
    main = [request for request in requests if not request.incidental]
    writes = [request for request in requests if request.incidental and request.call_class == "write"]
    if not (len(main) == len(writes) == 1 and main[0].call_class == "commit"):
        return []
    return permissions_for(replace(writes[0], trigger=main[0].own_trigger, navigates=True))[:1]


def offers_for(requests: list[AccessRequest]) -> list[Permission]:
    """What a card can offer: grants under which the same call would not ask again."""
    first, *others = (permissions_for(request) for request in requests if not request.incidental)
    offers = [offer for offer in first if all(offer in covering for covering in others)]
    offers[-1:-1] = sent_by(requests)
    return [*{offer.scope: offer for offer in reversed(offers)}.values()][::-1]
