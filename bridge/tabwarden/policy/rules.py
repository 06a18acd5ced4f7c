"""The rules in policy.toml: reading them, matching them, and how an edit compares with what was there."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.dead_rules import Vocabulary, why_dead
from tabwarden.policy.modes import Permit
from tabwarden.policy.patterns import (
    check_path_pattern,
    check_site_pattern,
    check_word_pattern,
    fits,
    may_fit,
    site_includes,
    site_matches,
)
from tabwarden.text import quote, suggest
from tabwarden.toml_files import parse_toml


def _several(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _lower(given: Any) -> Any:
    return given.strip().lower() if isinstance(given, str) else given


Several = BeforeValidator(_several)
Lower = BeforeValidator(_lower)
Sites = Annotated[
    tuple[Annotated[str, AfterValidator(check_site_pattern)], ...], Several, Field(min_length=1)
]
Words = Annotated[
    tuple[Annotated[str, Lower, AfterValidator(check_word_pattern)], ...], Several, Field(min_length=1)
]
RuleClass = Literal["read", "visit", "input", "commit", "write"]
Classes = Annotated[tuple[Annotated[RuleClass, Lower], ...], Several, Field(min_length=1)]
Method = Literal["get", "post", "put", "patch", "delete", "send"]
Methods = Annotated[tuple[Annotated[Method, Lower], ...], Several, Field(min_length=1)]
Paths = Annotated[
    tuple[Annotated[str, AfterValidator(check_path_pattern)], ...], Several, Field(min_length=1)
]

PRECEDENCE = ("deny", "ask", "allow")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Rule(_Strict):
    """It applies when every condition that it states holds. A list holds when any of its items does."""

    decision: Annotated[Permit, Lower]
    because: str = ""
    site: Sites | None = None
    path: Paths | None = None
    call_class: Classes | None = Field(None, alias="class")
    method: Methods | None = None
    tool: Words | None = None
    action: Words | None = None
    role: Words | None = None
    name: Words | None = None
    agent: Words | None = None
    profile: Words | None = None
    """`Policy.in_profile` sees to this one."""

    @property
    def conditions(self) -> dict[str, tuple[str, ...]]:
        return self.model_dump(by_alias=True, exclude={"decision", "because"}, exclude_none=True)

    @property
    def terms(self) -> str:
        """The rule in a line, such as: deny site=*.bank.example."""
        return " ".join(
            [self.decision, *(f"{key}={'|'.join(items)}" for key, items in self.conditions.items())]
        )

    @property
    def is_about_writes(self) -> bool:
        """Whether writes must be held in every mode for this rule to be kept."""
        if self.decision == "allow" or self.tool or self.action or self.role or self.name:
            return False
        if self.call_class and {"write", "commit"}.isdisjoint(self.call_class):
            return False
        # An ask rule for a whole site has already asked about the action behind each write.
        return self.decision == "deny" or bool(self.method or self.path or "write" in (self.call_class or ()))

    @property
    def trusts_hints(self) -> bool:
        """Whether it takes a site's word that a page tool only reads. It must name both."""
        return self.decision == "allow" and bool(self.site and self.tool)

    def applies_to(self, request: AccessRequest) -> bool:
        if self.site and not any(site_matches(site, request.site) for site in self.site):
            return False
        classes = set(request.classes)
        if request.claims_to_read and self.trusts_hints:
            classes.add("read")
        if self.call_class and classes.isdisjoint(self.call_class):
            return False
        # "/admin/*" also means "/admin" itself.
        paths = (request.path, f"{request.path}/") if request.url else ()
        matches = fits if self.decision == "allow" else may_fit
        if self.path and not any(matches(self.path, path) for path in paths):
            return False
        methods = [request.method] if self.decision == "allow" else request.methods
        if self.method and not any(matches(self.method, method) for method in methods):
            return False
        worded = ("role", "name", "agent")
        if not all(
            matches(getattr(self, key), getattr(request, key)) for key in worded if getattr(self, key)
        ):
            return False
        return any(
            (not self.tool or fits(self.tool, tool)) and (not self.action or fits(self.action, action))
            for tool, action in self._ways_of(request)
        )

    def _ways_of(self, request: AccessRequest) -> list[tuple[str, str]]:
        """A restriction binds every way to do what it names. A permission is for that way alone."""
        own = (request.tool, request.action)
        if self.decision == "allow":
            return [own]
        # A rule against browsing to a place is about the place, and so also about a link to it.
        leads_there = request.incidental and request.call_class == "visit" and bool(self.site or self.path)
        return [own, *request.twins, *[("browse", "")] * leads_there]

    def includes(self, other: "Rule") -> bool:
        """Whether it applies wherever the other does."""
        theirs = other.conditions
        for key, patterns in self.conditions.items():
            items = theirs.get(key, ())
            if key == "site":
                covered = (any(site_includes(pattern, item) for pattern in patterns) for item in items)
            elif key == "class":
                covered = (item in patterns or (item == "write" and "commit" in patterns) for item in items)
            else:
                covered = (fits(patterns, item) for item in items)
            if not (items and all(covered)):
                return False
        return True


class Uploads(_Strict):
    folders: Annotated[tuple[str, ...], Several]


class Secret(_Strict):
    sites: Sites


class Policy(_Strict):
    version: Literal[1, "1"] = 1
    rule: tuple[Rule, ...] = ()
    uploads: Uploads | None = None
    """None leaves the default folders."""
    secret: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Secret] = Field(
        default_factory=dict
    )

    def in_profile(self, profile: str) -> "Policy":
        """Without the rules that are for other profiles."""
        rules = tuple(
            rule
            for rule in self.rule
            if not rule.profile or (fits if rule.decision == "allow" else may_fit)(rule.profile, profile)
        )
        return self if len(rules) == len(self.rule) else self.model_copy(update={"rule": rules})

    def deciding(self, request: AccessRequest) -> Rule | None:
        """Deny beats ask, and ask beats allow, in whatever order they are written."""
        applying = [rule for rule in self.rule if rule.applies_to(request)]
        return min(applying, key=lambda rule: PRECEDENCE.index(rule.decision), default=None)

    def loosenings_in(self, edited: "Policy") -> list[str]:
        """What the edit would permit that this policy does not."""
        before, after = ({rule.terms: rule for rule in policy.rule} for policy in (self, edited))
        found = [f"drops: {t}" for t, rule in before.items() if rule.decision != "allow" and t not in after]
        found += [f"adds: {t}" for t, rule in after.items() if rule.decision == "allow" and t not in before]
        if self.uploads and not edited.uploads:
            found.append("goes back to the default upload folders")
        folders = edited.uploads.folders if edited.uploads else ()
        found += [
            f"allows uploads from {f}" for f in folders if not self.uploads or f not in self.uploads.folders
        ]
        for name, secret in edited.secret.items():
            known = self.secret[name].sites if name in self.secret else ()
            found += [
                f"lets the secret {name} be typed on {site}" for site in secret.sites if site not in known
            ]
        return found

    def tightened_by(self, edited: "Policy") -> "Policy":
        """What holds while a loosening waits: every restriction of both, and only what both permit."""
        before, after = ({rule.terms: rule for rule in policy.rule} for policy in (self, edited))
        rules = [
            r for t, r in (before | after).items() if r.decision != "allow" or (t in before and t in after)
        ]
        uploads = self.uploads
        if edited.uploads:
            kept = (folder for folder in edited.uploads.folders if uploads and folder in uploads.folders)
            uploads = Uploads(folders=tuple(kept))
        secrets = {
            name: Secret(sites=sites)
            for name, secret in edited.secret.items()
            if name in self.secret
            and (sites := tuple(s for s in secret.sites if s in self.secret[name].sites))
        }
        return Policy(rule=tuple(rules), uploads=uploads, secret=secrets)


_TABLES: dict[int | str, type[BaseModel]] = {"rule": Rule, "uploads": Uploads, "secret": Secret}


def parse_policy(content: bytes, vocabulary: Vocabulary) -> Policy:
    file = parse_toml(content, "policy.toml")
    try:
        policy = Policy.model_validate(file.data)
    except ValidationError as error:
        # A misspelt key is also reported as a missing one, and the misspelling is the better clue.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        place = problem["loc"][:-1] if problem["type"] == "missing" else problem["loc"]
        raise file.mistake(place, _explain(problem)) from None
    for number, rule in enumerate(policy.rule):
        allows = rule.decision == "allow"
        if dead := why_dead(rule.conditions, vocabulary, allows=allows, trusts_hints=rule.trusts_hints):
            raise file.mistake(("rule", number, dead[0]), dead[1])
    return policy


def _explain(problem: ErrorDetails) -> str:
    place, kind = problem["loc"], problem["type"]
    key = [part for part in place if isinstance(part, str)][-1]
    if kind == "extra_forbidden":
        table = _TABLES[place[0]] if len(place) > 1 else Policy
        known = [field.alias or name for name, field in table.model_fields.items()]
        return f"there is no key {quote(key)} here. {suggest(key, known, shown=quote)}"
    if kind == "missing":
        return f"`{key}` is missing."
    if place == ("version",):
        return f"version {problem['input']} is unknown. Upgrade Tabwarden, or write version = 1."
    if place == ("rule",):
        return "each rule starts with [[rule]], in double brackets."
    if kind == "literal_error":
        known = re.findall(r"'([^']+)'", problem["msg"])
        given = str(problem["input"])
        return f"{key} cannot be {quote(given)}. {suggest(given, known, shown=quote)}"
    if kind == "too_short":
        return f"{key} = [] matches nothing. Put a value in the list, or remove the line."
    if kind in ("tuple_type", "string_type") and key != "because":
        return f"{key} takes text in quotes, or a list of such."
    return f"{key} = {quote(str(problem['input']))}: {problem['msg'].removeprefix('Value error, ')}."
