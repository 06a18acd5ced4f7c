"""The policy file and the grants, as they stand now."""

import secrets
import time
from collections.abc import Callable
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from tabwarden.errors import TabwardenError
from tabwarden.home import Home, write_private
from tabwarden.model import Model
from tabwarden.policy.dead_rules import Vocabulary
from tabwarden.policy.grants import Grant, GrantChoice, Permission
from tabwarden.policy.rules import Policy, parse_policy
from tabwarden.policy.triggers import TYPING
from tabwarden.session.events import GrantsChanged, PolicyChanged
from tabwarden.session.recorder import Recorder
from tabwarden.toml_files import MAX_BYTES


class GrantsFile(Model):
    version: Literal[1, 2] = 2
    grants: list[Grant] = Field(default_factory=list)

    @model_validator(mode="after")
    def _migrate(self) -> Self:
        """A request grant of version 1 knows neither fields nor a trigger. `Permission.covers` narrows it."""
        for grant in self.grants if self.version == 1 else ():
            if grant.permission.scope == "request":
                grant.permission.trigger, grant.permission.navigates = TYPING, False
        self.version = 2
        return self


def read_grants(home: Home) -> list[Grant]:
    try:
        stored = GrantsFile.model_validate_json(home.grants_file.read_bytes()).grants
    except FileNotFoundError:
        return []
    except ValidationError:
        raise TabwardenError(
            f"{home.grants_file} is damaged, or from a newer Tabwarden. Upgrade, or remove it."
        ) from None
    return [grant for grant in stored if not grant.has_ended(time.time())]


def policy_content(home: Home) -> bytes:
    """A missing file is an empty one."""
    try:
        with home.policy_file.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise TabwardenError(f"{home.policy_file} cannot be read: {error.strerror}.") from None


class PolicyStore:
    def __init__(self, home: Home, recorder: Recorder, vocabulary: Vocabulary) -> None:
        self._home, self._recorder, self._vocabulary = home, recorder, vocabulary
        self._content: bytes | None = None
        self._confirmed: Policy | None = None
        """The last policy that needed no confirmation, or got it."""
        self.policy = Policy()
        self.proposed: Policy | None = None
        """An edit that loosens the policy, and so waits for the operator."""
        self.problem: str | None = None
        self.listeners: list[Callable[[], object]] = []
        # Read only now: an agent with a shell could write to the file later.
        self.grants = read_grants(home)
        self.refresh()
        # A file that was broken from the start has allowed nothing, so mending it is confirmed too.
        self._confirmed = self.policy
        if self.grants:
            recorder.emit(GrantsChanged(grants=self.grants))

    @property
    def loosenings(self) -> list[str]:
        return self._confirmed.loosenings_in(self.proposed) if self._confirmed and self.proposed else []

    def refresh(self) -> None:
        """Called before every ruling, so that a saved rule holds from the very next call."""
        self._expire()
        known, self._content = self._content, None
        try:
            content = self._content = policy_content(self._home)
            if content == known:
                return
            edited = parse_policy(content, self._vocabulary)
        except TabwardenError as error:
            if self.problem != str(error):
                self.problem, self.proposed = str(error), None
                self._announce()
            return
        if self._confirmed and self._confirmed.loosenings_in(edited):
            self.policy, self.proposed, self.problem = self._confirmed.tightened_by(edited), edited, None
            self._announce()
        else:
            self.adopt(edited)

    def adopt(self, policy: Policy) -> None:
        self.policy = self._confirmed = policy
        self.proposed = self.problem = None
        self._announce()

    def _announce(self) -> None:
        self._recorder.emit(
            PolicyChanged(rules=[rule.terms for rule in self.policy.rule], problem=self.problem)
        )
        for listener in self.listeners:
            listener()

    def grant(self, permission: Permission, choice: GrantChoice, asker: str, profile: str | None) -> None:
        """It takes the place of any for the same thing, agent and profile."""
        agent, now = asker if choice.agent is True else choice.agent or None, time.time()
        grant = Grant(
            id=f"g{secrets.token_hex(4)}",
            permission=permission,
            until=choice.until,
            given_at=now,
            agent=agent,
            profile=profile,
            uses_left=choice.uses,
            expires_at=choice.minutes and now + choice.minutes * 60,
        )
        others = (
            g for g in self.grants if (g.permission, g.agent, g.profile) != (permission, agent, profile)
        )
        self._keep([*others, grant])

    def spend(self, grant: Grant) -> None:
        """Counts one use. Raises TabwardenError if the count cannot be put on disk."""
        if grant.uses_left is not None:
            used = grant.model_copy(update={"uses_left": grant.uses_left - 1})
            self._keep([used if other.id == grant.id else other for other in self.grants])

    def _expire(self) -> None:
        if any(grant.has_ended(time.time()) for grant in self.grants):
            try:
                self._keep(self.grants)
            except TabwardenError:
                # Reading the file leaves them out too.
                self.grants = [grant for grant in self.grants if not grant.has_ended(time.time())]
                self._recorder.emit(GrantsChanged(grants=self.grants))

    def revoke(self, grant_id: str) -> bool:
        remaining = [grant for grant in self.grants if grant.id != grant_id]
        if len(remaining) == len(self.grants):
            return False
        self._keep(remaining)
        return True

    def _keep(self, grants: list[Grant]) -> None:
        grants = [grant for grant in grants if not grant.has_ended(time.time())]
        was, lasting = ([g for g in among if g.until == "revoked"] for among in (self.grants, grants))
        if lasting != was:
            try:
                text = GrantsFile(grants=lasting).model_dump_json(indent=1, exclude_none=True)
                write_private(self._home.grants_file, text, durable=True)
            except OSError as error:
                raise TabwardenError(
                    f"{self._home.grants_file} cannot be written: {error.strerror}."
                ) from None
        self.grants = grants
        self._recorder.emit(GrantsChanged(grants=grants))
