"""What came of a step, and the reply that is made from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tabwarden.errors import BrowserFailed, CallError, Denied, LinkLost, Refused
from tabwarden.page.diff_text import LOOK_AGAIN
from tabwarden.page.hits import line_for
from tabwarden.policy.authority import Authority, Forbidden
from tabwarden.reply import MAX_TEXT, Dialog, Diff, Reply, Status
from tabwarden.text import count, fitting, quote

APPROVED = ", approved by the operator"
_PREFACE_BUDGET = 1500
_MISSED = 3
_CUT = "\n(cut short here, with {:,} more characters: ask for a smaller part)"
_KEPT = MAX_TEXT - 100


class Release(NamedTuple):
    """A held write that was let through."""

    method: str
    url: str
    allowed_by: str


@dataclass
class Outcome:
    """Whatever acts on a step's result reads these fields and the reply's, and never the reply's text."""

    reply: Reply
    """Its text is the step's own words, until the step finishes and makes the whole text of them."""
    summary: str
    """A word or two for the timeline."""
    diff: Diff | None = None
    """In full, for the recording."""
    denied_by: Authority | None = None
    approved: bool = False
    """Whether the text is to say that the operator approved the step."""
    had_card: bool = False
    """Whether the operator did, for a step that has ended."""
    names_diff: bool = False
    """Whether the text is to name the whole diff."""
    postscript: list[str] = field(default_factory=list)
    """Lines for the end of the text."""
    recorded: Reply | None = None
    """What the recording has in the reply's place, if that tells of the person's own tabs."""
    release: Release | None = None
    is_superseded: bool = False
    """Of a write: it was dropped for one with the operator's values, and the reply is that one's."""
    own_text: str | None = None
    """Of a finished step: its own words, for a click or a replay to show."""

    @property
    def headline(self) -> str:
        return (self.own_text or self.reply.text).partition("\n")[0]

    @property
    def details(self) -> list[str]:
        return "\n".join([self.own_text or self.reply.text, *self.postscript]).split("\n")[1:]

    def lines(self, diff_handle: str) -> list[str]:
        """The step's part of the whole text."""
        headline, *rest = self.reply.text.split("\n")
        if self.approved:
            headline = headline.removesuffix(".") + APPROVED + "." * headline.endswith(".")
        diff_line = [f"full diff: {diff_handle}"] if self.names_diff else []
        return [headline, *rest, *diff_line, *self.postscript]

    @property
    def dispatched(self) -> bool:
        """Of a step that did not end well: whether the page may have felt it all the same."""
        return self.reply.status in ("failed", "unknown") or self.reply.diff is not None


def outcome_of(
    error: CallError, *, dispatched: bool = False, partly_done: bool = False, dialog: Dialog | None = None
) -> Outcome:
    """For a step that ended early. `dispatched`: something that changes the browser had been sent.

    One that is `partly_done` has failed, since a refusal means that nothing was done.
    """
    if isinstance(error, LinkLost) and not dispatched:
        error = Refused("no_browser", f"{error} Nothing was done. Try again.")
    if isinstance(error, Refused):
        status: Status = "failed" if partly_done else "refused"
        text = "\n".join([f"{status} ({error.reason}): {error}", *map(line_for, error.candidates or ())])
        reply = Reply(status=status, reason=error.reason, text=text, hits=error.candidates, dialog=dialog)
        return Outcome(reply, f"{status}: {error.reason}")
    if isinstance(error, Denied):
        by = error.by if isinstance(error, Forbidden) else None
        return Outcome(Reply(status="denied", text=f"denied: {error}"), "denied", denied_by=by)
    if isinstance(error, LinkLost) or (isinstance(error, BrowserFailed) and dispatched):
        text = f"unknown: {error} The call may or may not have taken effect. Look before you repeat it."
        return Outcome(Reply(status="unknown", text=text), "unknown")
    return Outcome(Reply(status="failed", text=f"failed: {error}"), "failed")


def missed_lines(outcomes: list[Outcome]) -> list[str]:
    """How dialogs and writes ended between two calls. An app's routine saves must not push out a denial."""
    ranked = sorted(range(len(outcomes)), key=lambda at: (outcomes[at].reply.is_error, at))
    lines = [outcomes[at].reply.text for at in sorted(ranked[-_MISSED:])]
    if untold := ranked[:-_MISSED]:
        stopped = sum(outcomes[at].reply.is_error for at in untold)
        lines.append(f"(Other writes and dialogs: {len(untold) - stopped} went through, {stopped} did not.)")
    return lines


def corrected(values: Mapping[str, str]) -> str:
    told = ", ".join(f"{quote(name, 60)} to {quote(value, 200)}" for name, value in values.items())
    return f"The operator corrected {told}."


def operator_remarks(reply: Reply, note: str | None) -> list[str]:
    remarks = []
    if reply.edit:
        changed = ", ".join(f"{name} = {quote(str(value), 200)}" for name, value in reply.edit.items())
        remarks.append(f"The operator edited this call ({changed}). Do not retry the original.")
    return remarks + ([f"The operator's note: {quote(note, 1000)}"] if note else [])


def compose(reply: Reply, preface: list[str], lines: list[str], hide: Callable[[Reply], Reply]) -> Reply:
    """With its whole text, within the limit. `hide` masks before the cut, which could halve a secret."""
    kept = fitting(preface, _PREFACE_BUDGET)
    if rest := len(preface) - len(kept):
        preface = [*kept, f"({count(rest, 'more line')}: {LOOK_AGAIN})"]
    reply.text = "\n".join([*preface, *lines])
    reply = hide(reply)
    if len(reply.text) > MAX_TEXT:
        # The tool sized its own text, so the preface gives way first.
        own = reply.text.removeprefix("\n".join([*preface, ""]))
        reply.text = (
            own if own == reply.text else f"(No room for what came before this call: {LOOK_AGAIN})\n{own}"
        )
    if len(reply.text) > MAX_TEXT:
        reply.text = reply.text[:_KEPT] + _CUT.format(len(reply.text) - _KEPT)
    return reply
