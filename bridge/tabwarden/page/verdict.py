"""Judges what an action did, from the evidence alone."""

import re
from dataclasses import dataclass, field

from tabwarden.reply import Diff, Effect, Navigation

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
    new_document: bool = False
    opened: bool = False
    """A dialog, a tab, a download or a file chooser."""
    writes: int = 0
    """Requests that may have changed something on a server."""
    doubtful: bool = False
    """The page changed, neither plainly by itself nor plainly because of the action."""
    delivered: bool = True
    blind: str = ""
    """Why the effect could not be seen, if it could not."""
    read_back: ReadBack | None = None
    noop_remark: str = ""
    """What to say if nothing else changed."""

    @property
    def moved(self) -> bool:
        # A link to "#" changes the address and goes nowhere.
        went = self.navigation and self.navigation.to.removesuffix("#") != self.navigation.from_
        return bool(self.diff.mutated or went or self.new_document or self.opened)


def judge(evidence: Evidence) -> tuple[Effect, str]:
    """The verdict, and a sentence on it where it needs one."""
    if evidence.read_back:
        return evidence.read_back.effect, evidence.read_back.remark
    if evidence.moved:
        return "confirmed", ""
    if evidence.blind:
        return "unverifiable", evidence.blind
    if evidence.writes:
        return "unverifiable", "The page did not change, but it sent a request. Check before you repeat this."
    if not evidence.delivered:
        return "failed", "The input never reached the page."
    if evidence.doubtful:
        return "unverifiable", "The page changed a little later, but nothing ties that to this action."
    if any(change.notice != "minor" for change in evidence.diff.hidden):
        return "unverifiable", "Only hidden parts of the page changed. Look before you repeat this."
    if evidence.noop_remark:
        return "suspected_noop", evidence.noop_remark
    if evidence.diff.visual:
        return "suspected_noop", "Only the look changed, not the content."
    return "suspected_noop", "The page only scrolled." if evidence.diff.viewport else "Nothing changed."


def says_busy(text: str) -> bool:
    return bool(_BUSY_WORDS.search(text))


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
