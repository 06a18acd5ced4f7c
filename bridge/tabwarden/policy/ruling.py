"""Decides whether a call passes, asks or is denied. The whole order of precedence is in `rule_on`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.authority import BY_OPERATOR, Authority, by_mode
from tabwarden.policy.grants import Grant, permissions_for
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


@dataclass(frozen=True)
class Ruling:
    permit: Permit
    by: Authority
    because: str = ""

    @property
    def rule(self) -> Rule | None:
        return self.by.rule

    @property
    def denial(self) -> str:
        return f"{self.because} Do not retry it, or try another way to do it."


def by_rule(rule: Rule) -> Ruling:
    reason = f": {quote(rule.because, 500)}." if rule.because else f" ({inert(rule.terms)})."
    return Ruling(rule.decision, Authority("rule", rule=rule), f"The operator's policy forbids this{reason}")


def _prohibition(subjects: Sequence[AccessRequest], standing: PolicySnapshot) -> Ruling | None:
    if standing.problem:
        because = f"Nothing passes until the operator mends the policy file. {standing.problem}"
        return Ruling("deny", Authority("broken_policy"), because)
    for subject in subjects:
        rule = standing.policy.deciding(subject)
        if rule and rule.decision == "deny":
            return by_rule(rule)
        if subject.incidental:
            continue
        if permit_in(standing.mode, subject.call_class) == "deny":
            return Ruling(
                "deny", by_mode(standing.mode), "The session is read-only: nothing may change a page."
            )
        if subject.site == FILES and not (rule and rule.site):
            return Ruling(
                "deny", Authority("files"), "Agents may open file: addresses only where a rule says so."
            )
    return None


def _permission(
    subject: AccessRequest, setting_off: Sequence[AccessRequest], standing: PolicySnapshot
) -> Ruling | None:
    if rule := standing.policy.deciding(subject):
        return by_rule(rule)
    # Allowing a request also allows the submit button that does nothing but send it.
    requests = [p for s in setting_off if s.call_class == "write" for p in permissions_for(s)[:1]]
    covering = permissions_for(subject) + (requests if subject.call_class == "commit" else [])
    grant = next((grant for grant in standing.grants if grant.permission in covering), None)
    return Ruling("allow", Authority("grant", grant=grant.permission)) if grant else None


def rule_on(
    subjects: Sequence[AccessRequest],
    standing: PolicySnapshot,
    *,
    is_operator: bool = False,
    allowed_before: bool = False,
) -> Ruling:
    """`allowed_before` marks a visit that the operator has already agreed to: only `step` asks again."""
    mode = standing.mode
    main = [subject for subject in subjects if not subject.incidental]
    call_class = gravest(subject.call_class for subject in main)
    if call_class == "free":
        return Ruling("allow", by_mode(mode))
    if prohibition := _prohibition(subjects, standing):
        return prohibition
    if is_operator:
        return Ruling("allow", BY_OPERATOR)
    if mode == "step" and call_class != "write":
        return Ruling("ask", by_mode(mode))
    for rule in map(standing.policy.deciding, subjects):
        if rule and rule.decision == "ask":
            return by_rule(rule)
    ruling = Ruling("allow", by_mode(mode))
    setting_off = [subject for subject in subjects if subject.incidental] if len(main) == 1 else []
    for subject in main:
        if permit_in(mode, subject.call_class) == "allow" or (
            allowed_before and subject.call_class == "visit"
        ):
            continue
        if not (permission := _permission(subject, setting_off, standing)):
            return Ruling("ask", by_mode(mode))
        ruling = permission
    return ruling
