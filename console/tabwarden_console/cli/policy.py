"""`tabwarden policy check`."""

from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import typer

from tabwarden.errors import Refused, TabwardenError
from tabwarden.home import Home
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.dead_rules import usual_call
from tabwarden.policy.overruling import overruled
from tabwarden.policy.rules import parse_policy
from tabwarden.policy.ruling import PolicySnapshot, rule_on
from tabwarden.policy.sites import complete_url
from tabwarden.settings import Settings
from tabwarden.supervision.policy_store import policy_content, read_grants
from tabwarden.text import count, inert, quote
from tabwarden.toml_files import header_lines, line_of
from tabwarden.tools.registry import vocabulary

_TOOL_OF_CLASS = {"read": "find", "visit": "browse", "input": "act", "commit": "act", "write": ""}


def _access_request(url: str, call_class: str | None, details: dict[str, str]) -> AccessRequest:
    named = call_class.lower() if call_class else "write" if "method" in details else None
    if named not in (None, *_TOOL_OF_CLASS):
        raise TabwardenError(
            f"There is no class {quote(named or '')}. Use one of: {', '.join(_TOOL_OF_CLASS)}."
        )
    tool, usual = _TOOL_OF_CLASS[named or "visit"], "visit"
    if details.keys() & {"tool", "action", "role", "name"}:
        details = details | {key: details[key].lower() for key in ("tool", "action") if key in details}
        tool, usual = usual_call(details.get("tool", ""), details.get("action", ""), vocabulary())
    try:
        return replace(AccessRequest(named or usual, complete_url(url), tool), **details)  # type: ignore[arg-type]
    except Refused as refusal:
        raise TabwardenError(str(refusal)) from None


def check_policy(
    home: Home,
    settings: Settings,
    file: Path | None,
    url: str | None,
    call_class: str | None,
    details: dict[str, str],
) -> int:
    """Returns the exit code: 1 for a file with a mistake."""
    if (call_class or details) and not url:
        raise TabwardenError(
            "Give the call's address too, as in: tabwarden policy check example.org --class input"
        )
    path = file or home.policy_file
    content = file.read_bytes() if file else policy_content(home)
    try:
        policy = parse_policy(content, vocabulary())
    except TabwardenError as error:
        typer.echo(f"{path} is broken, so every call is denied.\n{error}", err=True)
        return 1
    text = content.decode("utf-8-sig")
    # Rules that are written as one array have no headers.
    starts = chain(header_lines(text, "rule"), repeat(line_of(text, ("rule",))))
    lines = dict(zip(map(id, policy.rule), starts, strict=False))
    if not url:
        rules = count(len(policy.rule), "rule")
        typer.echo(f"{path}: {rules}" if path.exists() else f"{path} does not exist: no rules")
        overruling = overruled(policy.rule)
        for position, rule in enumerate(policy.rule):
            typer.echo(inert(f"  line {lines[id(rule)]}: {rule.terms}"))
            if position in overruling:
                stricter = policy.rule[overruling[position]]
                order = f"{stricter.decision} beats {rule.decision} in any order. Narrow that rule."
                typer.echo(f"    never decides: line {lines[id(stricter)]} covers all of it, and {order}")
        return 0
    profile = details.pop("profile", "")
    request, policy = _access_request(url, call_class, details), policy.in_profile(profile)
    grants = [grant for grant in read_grants(home) if grant.holds_in(profile, is_alone=True)]
    ruling = rule_on([request], PolicySnapshot(settings.mode, policy, grants))
    place = f" (line {lines[id(ruling.rule)]})" if ruling.rule else ""
    call = f"this {request.call_class} on {request.url}"
    typer.echo(inert(f"{ruling.permit}: {call} is decided by {ruling.by}{place}"))
    for rule in policy.rule:
        if rule is ruling.rule and rule.because:
            typer.echo(f"  because {quote(rule.because, None)}")
        elif rule is not ruling.rule and rule.applies_to(request):
            typer.echo(inert(f"  also applies, but does not decide: line {lines[id(rule)]}: {rule.terms}"))
    return 0
