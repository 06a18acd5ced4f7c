"""Judges what an action did, from the evidence alone."""

import re
from dataclasses import dataclass, field

from tabwarden.reply import Diff, Effect, Navigation
from tabwarden.text import count

_LISTED_FIELDS = 5
_NOT_SENT = "The browser did not send the form. Correct this, and submit again:"
_BUSY_WORDS = re.compile(r"\b(loading|saving|sending|working|processing|please wait)\b|ing(…|\.\.\.)$", re.I)


@dataclass(frozen=True)
class ReadBack:
    """What an action checked for itself, such as a field's value once the page had rendered."""

    effect: Effect
    remark: str = ""
    value: str | None = None
    differs: bool = False
    """The field took the input, and holds something else."""


@dataclass
class Evidence:
    diff: Diff = field(default_factory=Diff)
    navigation: Navigation | None = None
    moved_itself: bool = False
    """The navigation is the page's own."""
    new_document: bool = False
    opened: bool = False
    """A dialog, a tab, a download or a file chooser."""
    left_by_itself: bool = False
    """The page went to another document unasked, so all that differs is that one's."""
    asked_by_itself: bool = False
    """It opened a dialog unasked."""
    writes: int = 0
    """Requests that may have changed something on a server."""
    doubtful: bool = False
    """The page changed, neither plainly by itself nor plainly because of the action."""
    invalid: list[str] = field(default_factory=list)
    """Each field for which the browser would not send a form, with its message."""
    has_timer: bool = False
    """A timer that the action set has yet to fire."""
    delivered: bool = True
    blind: str = ""
    """Why the effect could not be seen, if it could not."""
    read_back: ReadBack | None = None
    noop_remark: str = ""
    """What to say if nothing else changed."""

    @property
    def moved(self) -> bool:
        if self.left_by_itself:
            return self.opened
        # A link to "#" changes the address and goes nowhere.
        went = self.navigation and self.navigation.to.removesuffix("#") != self.navigation.from_
        return bool(self.diff.mutated or (went and not self.moved_itself) or self.new_document or self.opened)


def _doubt_in(evidence: Evidence) -> str:
    """Why an action that has shown no effect may have had one."""
    if evidence.blind:
        return evidence.blind
    if evidence.writes:
        return "The page did not change, but it sent a request. Check before you repeat this."
    if evidence.doubtful or evidence.moved_itself:
        return "The page changed a little later, but nothing ties that to this action."
    if any(change.notice != "minor" for change in evidence.diff.hidden):
        return "Only hidden parts of the page changed. Look before you repeat this."
    if evidence.has_timer and not evidence.noop_remark:
        return "Nothing has changed yet, but it set a timer. Look again in a few seconds."
    return ""


def judge(evidence: Evidence) -> tuple[Effect, str]:
    """The verdict, and a sentence on it where it needs one."""
    if evidence.invalid and not (evidence.new_document or evidence.opened):
        lines = [_NOT_SENT, *evidence.invalid[:_LISTED_FIELDS]]
        if more := evidence.invalid[_LISTED_FIELDS:]:
            lines.append(f"(and {count(len(more), 'more field')})")
        return "failed", "\n".join(lines)
    if evidence.read_back:
        return evidence.read_back.effect, evidence.read_back.remark
    if evidence.moved:
        return "confirmed", ""
    if evidence.left_by_itself or evidence.asked_by_itself:
        deed = "went elsewhere" if evidence.left_by_itself else "opened this dialog"
        return (
            "unverifiable",
            f"The page {deed} on a timer of its own, so this action's effect could not be seen.",
        )
    if not (evidence.delivered or evidence.blind or evidence.writes):
        return "failed", "The input never reached the page."
    if doubt := _doubt_in(evidence):
        return "unverifiable", doubt
    if evidence.noop_remark:
        return "suspected_noop", evidence.noop_remark
    if evidence.diff.visual:
        return "suspected_noop", "Only the look changed, not the content."
    return "suspected_noop", "The page only scrolled." if evidence.diff.viewport else "Nothing changed."


def shows_no_answer(diff: Diff) -> bool:
    """Whether a page that has sent a message has so far only marked that, as by disabling its button."""
    return all(
        change.notice == "minor"
        or (change.field or "").startswith("@")
        or (change.field == "state" and change.role == "button")
        for change in diff.structure + diff.content
    )


def looks_unfinished(diff: Diff) -> bool:
    """Whether the page so far only says that it is busy."""
    changes = diff.structure + diff.content
    return len(changes) <= 3 and any(
        change.role == "progressbar"
        or (change.field == "@aria-busy" and change.after == "true")
        or (
            change.kind not in ("removed", "hidden", "flashed")
            and _BUSY_WORDS.search(change.after or change.name)
        )
        for change in changes
    )
