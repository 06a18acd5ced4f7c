"""Standing permissions that the operator gave from a card."""

from typing import Literal

from pydantic import ConfigDict

from tabwarden.model import Model
from tabwarden.page.identity import timeless
from tabwarden.policy.access_requests import AccessRequest, path_pattern
from tabwarden.policy.modes import CallClass
from tabwarden.text import inert, quote

Scope = Literal["control", "class", "request"]
Until = Literal["session", "revoked"]


class GrantChoice(Model):
    model_config = ConfigDict(extra="forbid")

    scope: Scope
    until: Until = "session"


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
    destination: str = ""
    method: str = ""
    operation: str = ""

    @property
    def text(self) -> str:
        if self.scope == "class":
            return inert(f"every {self.call_class} on {self.site}")
        if self.scope == "request":
            return inert(f"{self.method} {self.site}{self.path} {self.operation}".rstrip())
        row = f" in row {quote(self.row, 40)}" if self.row else ""
        return inert(f"{self.action} {self.role} {quote(self.name, 40)}{row} on {self.site}{self.path}")


class Grant(Model):
    id: str
    permission: Permission
    until: Until
    given_at: float


def permissions_for(request: AccessRequest) -> list[Permission]:
    """The grants that would cover a request, the narrowest first."""
    if not request.site.startswith("http"):
        return []
    site, call_class, path = request.site, request.call_class, path_pattern(request.url)
    found = []
    if call_class == "write":
        exact = Permission(scope="request", site=site, call_class=call_class, path=path)
        found.append(exact.model_copy(update={"method": request.method, "operation": request.operation}))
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
            destination=request.destination,
        )
        found.append(control)
    return [*found, Permission(scope="class", site=site, call_class=call_class)]


def offers_for(requests: list[AccessRequest]) -> list[Permission]:
    """What a card can offer: grants under which the same call would not ask again."""
    main = [request for request in requests if not request.incidental]
    offers = [offer for offer in permissions_for(main[0]) if all(offer in permissions_for(s) for s in main)]
    writes = [s for s in requests if s.incidental and s.call_class == "write"]
    if len(main) == len(writes) == 1:
        offers[-1:-1] = permissions_for(writes[0])[:1]
    return offers
