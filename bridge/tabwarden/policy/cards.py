"""What the operator is asked, and what they answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, computed_field, model_serializer

from tabwarden.model import VERBATIM, Model, Token
from tabwarden.policy.grants import GrantChoice, Permission
from tabwarden.policy.modes import CallClass, Mode
from tabwarden.reply import Dialog, Hit
from tabwarden.text import inert, quote

CardKind = Literal["action", "dialog", "write", "question", "plan", "interruption"]

# Recordings keep these words, and flows are built and cards laid out by them.
# Rewording one needs a new recording format.
CAUSED_BY = "caused by"
"""The label of the fact that a write has if a step set it off."""
COPIED_FROM = "copied from"
"""The label of the fact that gives the address from which a transfer takes its text."""
SENDS, IN_ROW = "sends", "in row"
"""The labels of the facts that give a write's method and address, and the row that a target is in."""
IN_COLUMN, UNDER = "in column", "under"
"""The labels of the facts that give the rest of a target's context."""
BATCH_VERB, BATCH_STEP = "do", "step "
"""The verb of a batch, and how the label of each of its actions begins."""
RUN_VERB = "run"
"""Of a plan's card that is for a routine."""
USE_VERB, READ_VERB = "use", "read"
"""The verbs of the visits that a call turns out to need: to use a tab or a site, and to read a page."""
NOT_AS_APPROVED, NOT_AS_SHOWN = "not as approved", "not as shown"
"""The labels of the facts that say how a write, or a batch's field, differs from the card before it."""
ASKS_AGAIN = "asks again"
TYPES = "types"
"""The label of the fact that gives the whole of a text to be typed."""
PLAN_ROW = "row "
"""How the label of each of a plan's rows begins."""
OUTSIDE_PLAN = "outside the plan"
"""The label of the facts that say why a plan does not cover a step."""
LOOKS_LIKE_A_CHANGE = "looks like a change"
"""The label of the fact that says why a GET is taken for a write."""
MATCHES = "matches text read at"
"""The label of the fact, or the start of the note, that says where the agent may have got a value."""
UNSAID = BEFORE, UNCHANGED, LEFT_EMPTY, NOT_SENT, NOISE = (
    "before", "unchanged", "left empty", "not sent", "tokens and times",
)  # fmt: skip
"""What a write's changes leave out."""
NEW_RECORD, HIDDEN = "new record", "hidden"
"""Notes on a change."""
_SPACED_CHANGES = 8


class Fact(Model):
    """One line of a card: something that the bridge measured, or an argument that will be used."""

    label: str
    text: str
    language: Token | None = None
    """Set when the text is source code, to be shown whole."""
    is_detail: bool | None = None
    """The card's changes say what matters of it, so it is shown only on request."""


class FieldChange(Model):
    """One line of what will be different afterwards."""

    record: str
    field: str
    """Empty where the whole record is removed."""
    before: str | None = None
    """None if the record did not have it, or if nothing has shown what it was."""
    after: str | None = None
    note: str | None = None
    is_entered: bool = Field(default=False, exclude=True)
    is_pressed: bool = Field(default=False, exclude=True)
    ref: str = Field(default="", exclude=True)
    """The control in which the value can be corrected, if there is one."""

    @model_serializer(mode="wrap")
    def _with_both_sides(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"record": "", "field": "", "before": None, "after": None} | dict(serialize(self))

    @property
    def text(self) -> str:
        after = "nothing" if self.after is None else quote(self.after, None)
        before = "" if self.before is None else f"{quote(self.before, None)} → "
        line = f"{quote(self.field, 60)}: {before}{after}" if self.field else "the whole record"
        return line + (f" ({self.note})" if self.note else "")


def in_lines(changes: Sequence[FieldChange]) -> Iterator[tuple[str, list[list[FieldChange]]]]:
    """By record. On a long card, a record's plain new values share a line, so that all of it is in view."""
    for record, group in groupby(changes, key=lambda change: change.record):
        own = [*group]
        new = [c for c in own if c.before is None and c.note in (None, NEW_RECORD, HIDDEN)]
        shared = new if len(changes) > _SPACED_CHANGES and new[1:] else []
        joined = set(map(id, shared))
        yield record, [*([change] for change in own if id(change) not in joined), *filter(None, [shared])]


def _line_of(changes: list[FieldChange]) -> str:
    if not changes[1:]:
        return changes[0].text
    note = f" ({NEW_RECORD})" if changes[0].note == NEW_RECORD else ""
    return ", ".join(change.text.removesuffix(note) for change in changes) + note


def correctable(changes: Sequence[FieldChange]) -> dict[str, str]:
    """By field, the ref of each value that the operator can correct."""
    times = Counter(change.field for change in changes)
    return {change.field: change.ref for change in changes if change.ref and times[change.field] == 1}


class Intent(Model):
    """What a call is about to do."""

    verb: str
    """Such as "click" or "browse"."""
    subject: str = ""
    """Such as: button "Refund"."""
    bare_subject: str = Field(default="", exclude=True)
    """In place of a subject that names a tab's title or site, for those who may not know them."""
    call_class: CallClass
    tab_id: int | None = None
    url: str | None = None
    """The page on which it happens."""
    profile: str | None = None
    """The browser's, once several have linked."""
    target: Hit | None = None
    changes: list[FieldChange] = Field(default_factory=list)
    facts: list[Fact] = Field(default_factory=list)
    why: str | None = None
    """The agent's own words, which nobody has checked."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """As the agent sent them, but with secrets masked."""

    @property
    def mutates(self) -> bool:
        return self.call_class not in ("free", "read")


class Card(Intent):
    """A card never changes: new content gets a new id."""

    id: Token
    kind: CardKind
    agent: Token
    mode: Annotated[Mode | None, VERBATIM] = None
    """Set when the agent is a replay that has a mode of its own."""
    tool: Token
    step: int
    opened_at: float
    expires_at: float | None = None
    dialog: Dialog | None = None
    offers: Annotated[list[Permission], VERBATIM] = Field(default_factory=list)
    """The grants that an approval may give, the narrowest first."""
    correctable: list[str] = Field(default_factory=list)
    """The fields among its changes to which an approval may give other values."""
    profiles: list[str] | None = None
    """Those among which an approval may choose."""

    @property
    def heading(self) -> str:
        if self.dialog and self.dialog.type == "beforeunload":
            heading = "The page has unsaved changes, and its beforeunload dialog asks: leave or stay?"
        elif self.dialog:
            heading = f"The page opened a {self.dialog.type} dialog: {quote(self.dialog.message, None)}"
        elif self.kind == "question":
            heading = f"{self.agent} has a question for you"
        elif self.kind == "plan" and self.verb != RUN_VERB:
            heading = f"{self.agent} proposes a plan: {self.subject}"
        elif self.kind == "interruption":
            heading = f"The page wants to {self.verb} {self.subject}".rstrip()
        elif self.kind == "write":
            heading = f"The page wants to send {self.subject}"
        else:
            heading = f"{self.agent} wants to {self.verb} {self.subject}".rstrip() + f" ({self.call_class})"
        return inert(heading)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        lines = [self.heading, *([f"on {self.url}"] if self.url else [])]
        lines += [f"in profile {quote(self.profile)}"] if self.profile else []
        leading = [fact for fact in self.facts if fact.label in (NOT_AS_APPROVED, OUTSIDE_PLAN)]
        lines += [f"{fact.label}: {fact.text}" for fact in leading]
        for record, own in in_lines(self.changes):
            lines += [f"changes {quote(record, None)}", *(f"  {_line_of(changes)}" for changes in own)]
        lines += [f"{f.label}: {f.text}" for f in self.facts if not f.is_detail and f not in leading]
        if self.why:
            lines.append(f"the agent says: {quote(self.why, None)}")
        return inert("\n".join(lines))


class Decision(Model):
    model_config = ConfigDict(extra="forbid")

    decision: Literal["approve", "deny"]
    note: str | None = Field(default=None, max_length=1000)
    value: str | None = None
    """A prompt's text, "user:password" for a login, or the answer to a question."""
    grant: GrantChoice | None = None
    arguments: dict[str, Any] | None = None
    """Arguments to change before the call runs; null drops one."""
    values: dict[str, str] | None = None
    """Values to put right before the change is made, by their `field` in the card's changes."""
    profile: str | None = None
    """One of the card's `profiles`, in place of its own."""
    rest: bool = False
    """For a dialog: also dismiss those that follow it in a run."""
    run_on: bool = False
    """In `step` mode: treat this agent as in `ask` mode until it next needs a card."""

    @property
    def approved(self) -> bool:
        return self.decision == "approve"
