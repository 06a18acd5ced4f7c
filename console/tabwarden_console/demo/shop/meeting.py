"""The shop's board meeting, and the standing orders that say what may be done in it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

MEMBERS = {"Amara": "Chair", "Bruno": "Treasurer", "Chiyo": "Secretary", "Dafydd": "Potter", "Elif": "Glazer"}
QUORUM = 3

Phase = Literal["gathering", "open floor", "awaiting a second", "debate", "voting", "adjourned"]
ORDERS = {
    1: "Business is done between the call to order and adjournment.",
    2: f"No business is done without a quorum of {QUORUM}.",
    3: "One motion at a time is before the board.",
    4: "A motion is seconded once, by someone other than its mover.",
    5: "Only a seconded motion is debated, amended or put.",
    6: "An amendment cannot itself be amended.",
    7: "Votes are cast once the question is put, one for each member present.",
    8: "A result is declared when everyone present has voted.",
    9: "Nothing interrupts a vote.",
    10: "A meeting opens once, and the next follows its adjournment.",
    11: "Only a motion that awaits a second can be withdrawn.",
}


class OutOfOrder(Exception):
    """Nothing was changed."""

    @classmethod
    def under(cls, order: int) -> "OutOfOrder":
        return cls(f"Out of order under rule {order}: {ORDERS[order]}")


@dataclass
class Motion:
    text: str
    mover: str
    seconder: str | None = None


@dataclass
class Meeting:
    phase: Phase = "gathering"
    present: dict[str, bool] = field(
        default_factory=lambda: {name: place < QUORUM for place, name in enumerate(MEMBERS)}
    )
    motions: list[Motion] = field(default_factory=list)
    """The main motion, and then the amendment to it."""
    votes: dict[str, str] = field(default_factory=dict)
    resolutions: list[str] = field(default_factory=list)
    minutes: list[str] = field(default_factory=list)

    @property
    def has_quorum(self) -> bool:
        return sum(self.present.values()) >= QUORUM

    def order_against(self, action: str) -> int | None:
        """The first standing order that an action would break now."""
        phase = self.phase
        business = {1: phase in ("gathering", "adjourned"), 2: not self.has_quorum}
        undisturbed = business | {9: phase == "voting"}
        absent_voters = any(here and name not in self.votes for name, here in self.present.items())
        broken = {
            "get_meeting": {},
            "set_attendance": {1: phase == "adjourned"},
            "call_to_order": {10: phase != "gathering", 2: not self.has_quorum},
            "move_motion": undisturbed | {3: phase != "open floor"},
            "second_motion": undisturbed | {4: phase != "awaiting a second"},
            "withdraw_motion": undisturbed | {11: phase != "awaiting a second"},
            "amend_motion": undisturbed | {5: phase != "debate", 6: len(self.motions) > 1},
            "call_vote": undisturbed | {5: phase != "debate"},
            "cast_vote": business | {7: phase != "voting" or not absent_voters},
            "declare_result": business | {8: phase != "voting" or absent_voters},
            "adjourn": {1: business[1], 9: phase == "voting" and self.has_quorum},
            "next_meeting": {10: phase != "adjourned"},
        }[action]
        return next((order for order, applies in broken.items() if applies), None)

    def set_attendance(self, member: str, present: bool) -> None:
        if self.present[member] != present:
            self.present[member] = present
            self.minutes.append(f"{member} {'arrived' if present else 'left'}.")

    def call_to_order(self) -> None:
        self._enter("open floor", "The meeting was called to order.")

    def move_motion(self, member: str, text: str) -> None:
        self.motions.append(Motion(text, self._in_the_room(member)))
        self._enter("awaiting a second", f"{member} moved: {text}")

    def amend_motion(self, member: str, text: str) -> None:
        self.motions.append(Motion(text, self._in_the_room(member)))
        self._enter("awaiting a second", f"{member} moved to amend it to read: {text}")

    def second_motion(self, member: str) -> None:
        if self._in_the_room(member) == self.motions[-1].mover:
            raise OutOfOrder.under(4)
        self.motions[-1].seconder = member
        self._enter("debate", f"{member} seconded.")

    def withdraw_motion(self) -> None:
        self._resume(f"{self.motions.pop().mover} withdrew it.")

    def call_vote(self) -> None:
        self._enter("voting", "The question was put.")

    def cast_vote(self, member: str, vote: str) -> None:
        if self._in_the_room(member) in self.votes:
            raise OutOfOrder.under(7)
        self.votes[member] = vote

    def declare_result(self) -> None:
        tally, motion = Counter(self.votes.values()), self.motions.pop()
        carried = tally["for"] > tally["against"]
        if carried and self.motions:
            self.motions[0].text = motion.text
        elif carried:
            self.resolutions.append(motion.text)
        self.votes = {}
        self._resume(
            f"{'Carried' if carried else 'Lost'}, {tally['for']} to {tally['against']}: {motion.text}"
        )

    def adjourn(self) -> None:
        self.motions, self.votes = [], {}
        self._enter("adjourned", "The meeting adjourned.")

    def next_meeting(self) -> None:
        self.phase, self.minutes = "gathering", []

    def _in_the_room(self, member: str) -> str:
        if not self.present[member]:
            raise OutOfOrder(f"{member} is not present.")
        return member

    def _resume(self, minute: str) -> None:
        self._enter("debate" if self.motions else "open floor", minute)

    def _enter(self, phase: Phase, minute: str) -> None:
        self.phase = phase
        self.minutes.append(minute)
