"""The shop's board meeting, and the standing orders that say what may be done in it.

Each action is a form for people and a WebMCP tool for agents.
"""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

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


_MAX_TEXT = 200
_MEMBER = {"type": "string", "enum": list(MEMBERS), "description": "Member"}
_TEXT = {"type": "string", "minLength": 1, "maxLength": _MAX_TEXT, "description": "Wording"}
_VOTE = {"type": "string", "enum": ["for", "against", "abstain"], "description": "Vote"}


@dataclass(frozen=True)
class BoardAction:
    label: str
    description: str
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    hint: str | None = None


ACTIONS = {
    "get_meeting": BoardAction(
        "", "Read the phase, attendance, motions, votes and minutes of the meeting.", hint="readOnlyHint"
    ),
    "set_attendance": BoardAction(
        "Mark attendance",
        "Record that a member has arrived or left.",
        {"member": _MEMBER, "present": {"type": "boolean", "description": "Whether they are in the room"}},
    ),
    "call_to_order": BoardAction("Call to order", "Open the meeting for business."),
    "move_motion": BoardAction(
        "Move", "Put a new motion before the board.", {"member": _MEMBER, "text": _TEXT}
    ),
    "second_motion": BoardAction("Second", "Second the pending motion or amendment.", {"member": _MEMBER}),
    "withdraw_motion": BoardAction("Withdraw", "Withdraw the motion or amendment that awaits a second."),
    "amend_motion": BoardAction(
        "Amend", "Move new wording for the motion in debate.", {"member": _MEMBER, "text": _TEXT}
    ),
    "call_vote": BoardAction("Put the question", "End the debate and open the vote."),
    "cast_vote": BoardAction("Vote", "Record one member's vote.", {"member": _MEMBER, "vote": _VOTE}),
    "declare_result": BoardAction("Declare the result", "Count the votes and minute the result."),
    "adjourn": BoardAction("Adjourn", "End the meeting. A pending motion lapses.", hint="consequentialHint"),
    "next_meeting": BoardAction("Start the next meeting", "Clear the minutes and gather again."),
}


def state_of(meeting: Meeting) -> dict[str, Any]:
    in_order = [name for name in ACTIONS if not meeting.order_against(name)]
    return asdict(meeting) | {"quorum": meeting.has_quorum, "inOrder": in_order}


def script_tools(meeting: Meeting) -> list[dict[str, Any]]:
    """Those in order. move_motion is not among them: its form declares it."""
    return [
        {
            "name": name,
            "description": action.description,
            "inputSchema": {
                "type": "object",
                "properties": action.fields,
                "required": list(action.fields),
                "additionalProperties": False,
            },
            "annotations": {action.hint: True} if action.hint else {},
        }
        for name, action in ACTIONS.items()
        if name != "move_motion" and not meeting.order_against(name)
    ]


def perform(meeting: Meeting, name: str, form: dict[str, str]) -> None:
    """The server keeps the rules itself, whatever the page has offered."""
    if order := meeting.order_against(name):
        raise OutOfOrder.under(order)
    fields = ACTIONS[name].fields
    if form.keys() - fields.keys():
        raise OutOfOrder(f"{name} takes {', '.join(fields) or 'nothing'}.")
    values = {key: _value(key, schema, form.get(key, "").strip()) for key, schema in fields.items()}
    if name != "get_meeting":
        getattr(meeting, name)(**values)


def _value(key: str, schema: dict[str, Any], given: str) -> str | bool:
    is_flag = schema["type"] == "boolean"
    choices = ["true", "false"] if is_flag else schema.get("enum")
    if choices and given not in choices:
        raise OutOfOrder(f"{key} must be one of: {', '.join(choices)}.")
    if not 0 < len(given) <= _MAX_TEXT:
        raise OutOfOrder(f"{key} must hold 1 to {_MAX_TEXT} characters.")
    return given == "true" if is_flag else given
