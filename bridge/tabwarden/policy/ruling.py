"""Decides whether a call passes, asks or is denied. The whole order of precedence is in `rule_on`."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.authority import BY_OPERATOR, BY_PLAN, Authority, by_mode
from tabwarden.policy.grants import Grant, Permission, permissions_for, sent_by
from tabwarden.policy.modes import Mode, Permit, gravest, permit_in
from tabwarden.policy.rules import Policy, Rule
from tabwarden.policy.sites import FILES
from tabwarden.text import inert, quote


@dataclass(frozen=True)
class PolicySnapshot:
    """Everything that has a say."""

    mode: Mode
    policy: Policy = field(default_factory=Policy)
    grants: Sequence[Grant] = ()
    problem: str | None = None
    """What is wrong with the policy file, if it is broken."""
    plan_sites: Collection[str] = ()
    """Those of the plan that the operator has approved for this agent."""


@dataclass(frozen=True)
class Ruling:
    permit: Permit
    by: Authority
    because: str = ""
    spends: Grant | None = None
    """The grant that allows the call's first action. A batch's later ones are ruled on as they come."""

    @property
    def rule(self) -> Rule | None:
        return self.by.rule

    @property
    def denial(self) -> str:
        return f"{self.because} Do not retry it, or try another way to do it."


def by_rule(rule: Rule) -> Ruling:
    reason = f": {quote(rule.because, 500)}." if rule.because else f" ({inert(rule.terms)})."
    return Ruling(rule.decision, Authority("rule", rule=rule), f"The operator's policy forbids this{reason}")


def _prohibition(requests: Sequence[AccessRequest], snapshot: PolicySnapshot) -> Ruling | None:
    if snapshot.problem:
        because = f"Nothing passes until the operator mends the policy file. {snapshot.problem}"
        return Ruling("deny", Authority("broken_policy"), because)
    for request in requests:
        rule = snapshot.policy.deciding(request)
        if rule and rule.decision == "deny":
            return by_rule(rule)
        if request.incidental:
            continue
        if permit_in(snapshot.mode, request.call_class) == "deny":
            because = "The session is read-only: nothing may change a page."
            return Ruling("deny", by_mode(snapshot.mode), because)
        if request.site == FILES and not (rule and rule.site):
            because = "Agents may open file: addresses only where a rule says so."
            return Ruling("deny", Authority("files"), because)
    return None


def _grant_for(
    request: AccessRequest, sending: Sequence[Permission], snapshot: PolicySnapshot, used: Counter[str]
) -> Grant | None:
    """One with no limit on its uses comes first. `used` counts those that the same call needs already."""
    grants = [grant for grant in snapshot.grants if grant.agent in (None, request.agent)]
    needed = [*permissions_for(request), *sending] if grants else []
    covering = (
        grant
        for grant in grants
        if any(grant.permission.covers(permission, request) for permission in needed)
        and (grant.uses_left is None or grant.uses_left > used[grant.id])
    )
    return min(covering, key=lambda grant: grant.uses_left is not None, default=None)


def _is_planned(request: AccessRequest, snapshot: PolicySnapshot) -> bool:
    """Whether it needs no card because whatever it changes will be held, and checked against a plan."""
    is_checked = request.call_class == "input" or request.is_plannable
    return is_checked and request.site in snapshot.plan_sites and snapshot.mode in ("ask", "writes")


def _rule_on_free_call(request: AccessRequest, snapshot: PolicySnapshot, *, is_operator: bool) -> Ruling:
    """It touches no page, so only a restriction that names its tool or its action has a say."""
    naming = tuple(
        rule for rule in snapshot.policy.rule if rule.decision != "allow" and (rule.tool or rule.action)
    )
    rule = Policy(rule=naming).deciding(request)
    # Outside `auto`, an answer to a dialog comes to the operator anyway.
    is_seen = is_operator or (request.action == "dialog" and snapshot.mode != "auto")
    if rule and (rule.decision == "deny" or not is_seen):
        return by_rule(rule)
    return Ruling("allow", by_mode(snapshot.mode))


def rule_on(
    requests: Sequence[AccessRequest],
    snapshot: PolicySnapshot,
    *,
    is_operator: bool = False,
    allowed_before: bool = False,
) -> Ruling:
    """`allowed_before` marks a visit that the operator has already agreed to: only `step` asks again."""
    mode = snapshot.mode
    main = [request for request in requests if not request.incidental]
    call_class = gravest(request.call_class for request in main)
    if call_class == "free":
        return _rule_on_free_call(main[0], snapshot, is_operator=is_operator)
    if prohibition := _prohibition(requests, snapshot):
        return prohibition
    if is_operator:
        return Ruling("allow", BY_OPERATOR)
    if mode == "step" and call_class != "write":
        return Ruling("ask", by_mode(mode))
    for rule in map(snapshot.policy.deciding, requests):
        if rule and rule.decision == "ask":
            return by_rule(rule)
    ruling = Ruling("allow", by_mode(mode))
    sending = sent_by(requests) if snapshot.grants else []
    used: Counter[str] = Counter()
    spends = None
    for request in main:
        is_agreed = allowed_before and request.call_class == "visit"
        if is_agreed or (permit_in(mode, request.call_class) == "allow" and not request.unexpected):
            continue
        if _is_planned(request, snapshot):
            ruling = Ruling("allow", BY_PLAN)
        elif rule := snapshot.policy.deciding(request):
            ruling = by_rule(rule)
        elif grant := _grant_for(request, sending, snapshot, used):
            used[grant.id] += 1
            spends = grant if request is main[0] else spends
            ruling = Ruling("allow", Authority("grant", grant=grant.permission))
        else:
            return Ruling("ask", by_mode(mode))
    return replace(ruling, spends=spends)
