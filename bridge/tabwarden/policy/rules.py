"""The rules in policy.toml: reading them, matching them, and how an edit compares with what was there."""

import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import httpx2
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.modes import Permit
from tabwarden.policy.sites import FILES
from tabwarden.text import MASK, fold, quote, squeeze, suggest
from tabwarden.toml_files import parse_toml

_SITE = re.compile(r"(?:(https?)://)?(\*|(?:\*\.)?[^\s/:*?#@\[\]]+|\[[0-9a-f:]+\])(?::(\d+|\*))?(/.*)?")


def _site_pattern(text: str) -> str:
    """A host, `*.host`, or an origin. An address is accepted where its site was plainly meant."""
    text = text.strip().lower()
    if text.rstrip(":/") == "file":
        return FILES
    if not (match := _SITE.fullmatch(text)):
        raise ValueError('write a host such as "example.org" or "*.example.org"')
    scheme, host, port, path = match.groups()
    if path not in (None, "/", "/*"):
        raise ValueError(
            f'a site has no path. Write site = "{host}", and path = "{path}" if you mean only that'
        )
    name = host.rstrip(".").removeprefix("*.")
    try:
        ascii_name = name if name.isascii() else httpx2.URL(f"http://{name}").raw_host.decode()
    except httpx2.InvalidURL:
        raise ValueError("that is no host name") from None
    host = ("*." if host.startswith("*.") else "") + ascii_name
    return (f"{scheme}://" if scheme else "") + host + (f":{port}" if port and port != "*" else "")


def site_matches(pattern: str, site: str) -> bool:
    """`*.example.org` takes in example.org itself. A scheme or a port counts only if the pattern has one."""
    if FILES in (pattern, site) or not site:
        return pattern == site
    wanted, given = _SITE.fullmatch(pattern), _SITE.fullmatch(site)
    if not wanted or not given:
        return False
    host, port = given[2].rstrip("."), given[3] or {"http": "80", "https": "443"}[given[1]]
    is_host = wanted[2] in ("*", host, f"*.{host}") or (
        wanted[2][:2] == "*." and host.endswith(wanted[2][1:])
    )
    return is_host and wanted[1] in (None, given[1]) and wanted[3] in (None, port)


def _several(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _lower(given: Any) -> Any:
    return given.strip().lower() if isinstance(given, str) else given


def _path_pattern(text: str) -> str:
    if not text.startswith(("/", "*")):
        raise ValueError('a path starts with "/", as in "/admin/*"')
    return text


Several = BeforeValidator(_several)
Lower = BeforeValidator(_lower)
Sites = Annotated[tuple[Annotated[str, AfterValidator(_site_pattern)], ...], Several, Field(min_length=1)]
Words = Annotated[tuple[Annotated[str, Lower], ...], Several, Field(min_length=1)]
RuleClass = Literal["read", "visit", "input", "commit", "write"]
Classes = Annotated[tuple[Annotated[RuleClass, Lower], ...], Several, Field(min_length=1)]
Method = Literal["get", "post", "put", "patch", "delete"]
Methods = Annotated[tuple[Annotated[Method, Lower], ...], Several, Field(min_length=1)]
Paths = Annotated[tuple[Annotated[str, AfterValidator(_path_pattern)], ...], Several, Field(min_length=1)]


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
        fits = _fits if self.decision == "allow" else _may_fit
        if self.path and not any(fits(self.path, path) for path in paths):
            return False
        worded = ("method", "tool", "action", "role", "name", "agent")
        return all(fits(getattr(self, key), getattr(request, key)) for key in worded if getattr(self, key))


def _fits(patterns: tuple[str, ...], text: str) -> bool:
    """Only * is a wildcard, and case and accents do not count."""
    literals = (re.sub(r"[\[?]", r"[\g<0>]", fold(squeeze(pattern))) for pattern in patterns)
    return bool(text) and any(fnmatchcase(fold(squeeze(text)), literal) for literal in literals)


def _may_fit(patterns: tuple[str, ...], text: str) -> bool:
    """A mask could be anything. Otherwise typing "Delete" as a password would hide a button from its rule."""
    if MASK not in text:
        return _fits(patterns, text)
    start, *_, end = fold(squeeze(text)).split(MASK)
    for pattern in patterns:
        parts = fold(squeeze(pattern)).split("*")
        opens = parts[0].startswith(start) or (len(parts) > 1 and start.startswith(parts[0]))
        if opens and (parts[-1].endswith(end) or (len(parts) > 1 and end.endswith(parts[-1]))):
            return True
    return False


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

    def deciding(self, request: AccessRequest) -> Rule | None:
        """Deny beats ask, and ask beats allow, in whatever order they are written."""
        applying = [rule for rule in self.rule if rule.applies_to(request)]
        return min(applying, key=lambda rule: ("deny", "ask", "allow").index(rule.decision), default=None)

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


Vocabulary = Mapping[str, Collection[str]]
"""For `tool` and `action`, the values that exist. A rule for any other could never apply."""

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
        for key, known in vocabulary.items():
            for word in rule.conditions.get(key, ()):
                if "*" not in word and word not in known:
                    advice = suggest(word, known, shown=quote)
                    raise file.mistake(("rule", number, key), f"there is no {key} {quote(word)}. {advice}")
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
    if kind == "tuple_type":
        return f"{key} takes text in quotes, or a list of such."
    return f"{key} = {quote(str(problem['input']))}: {problem['msg'].removeprefix('Value error, ')}."
