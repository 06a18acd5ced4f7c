"""Who or what allowed a step, or forbade it."""

from dataclasses import dataclass
from typing import Literal

from tabwarden.errors import Denied
from tabwarden.policy.grants import Permission
from tabwarden.policy.modes import Mode
from tabwarden.policy.rules import Rule
from tabwarden.text import inert

AuthorityKind = Literal[
    "operator",
    "person",
    "agent",
    "mode",
    "run_on",
    "rule",
    "grant",
    "broken_policy",
    "files",
    "secret_sites",
    "plan",
    "background",
]
_WORDS: dict[AuthorityKind, str] = {
    "operator": "operator",
    "person": "person at the browser",
    "run_on": "run on",
    "plan": "plan",
    "background": "page's own routine",
    "broken_policy": "broken policy",
    "files": "no rule for files",
    "secret_sites": "policy.toml",
}


@dataclass(frozen=True)
class Authority:
    """Decisions read the fields. The words, which `str` makes, are for people and are never read back."""

    kind: AuthorityKind
    mode: Mode | None = None
    rule: Rule | None = None
    grant: Permission | None = None
    agent: str = ""

    @property
    def is_human(self) -> bool:
        return self.kind in ("operator", "person")

    def __str__(self) -> str:
        if self.rule:
            return inert(f"rule: {self.rule.terms}")
        if self.grant:
            return f"grant: {self.grant.text}"
        if self.mode:
            return f"mode {self.mode}"
        return self.agent or _WORDS[self.kind]


BY_OPERATOR = Authority("operator")
BY_PLAN = Authority("plan")
BY_PERSON = Authority("person")
"""Someone who answered a dialog in the browser itself."""


def by_mode(mode: Mode) -> Authority:
    return Authority("mode", mode=mode)


class Forbidden(Denied):
    """A denial with no card: a rule, the mode or a standing order of the operator's said no."""

    def __init__(self, message: str, by: Authority) -> None:
        super().__init__(message)
        self.by = by
