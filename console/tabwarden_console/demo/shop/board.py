"""What can be done at the board meeting. Each action is a form for people and a WebMCP tool for agents."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tabwarden_console.demo.shop.meeting import MEMBERS, Meeting, OutOfOrder

_MAX_TEXT = 200
_MEMBER = {"type": "string", "enum": list(MEMBERS), "description": "Member"}
_TEXT = {"type": "string", "minLength": 1, "maxLength": _MAX_TEXT, "description": "Wording"}
_VOTE = {"type": "string", "enum": ["for", "against", "abstain"], "description": "Vote"}


@dataclass(frozen=True)
class Action:
    label: str
    description: str
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    hint: str | None = None


ACTIONS = {
    "get_meeting": Action(
        "", "Read the phase, attendance, motions, votes and minutes of the meeting.", hint="readOnlyHint"
    ),
    "set_attendance": Action(
        "Mark attendance",
        "Record that a member has arrived or left.",
        {"member": _MEMBER, "present": {"type": "boolean", "description": "Whether they are in the room"}},
    ),
    "call_to_order": Action("Call to order", "Open the meeting for business."),
    "move_motion": Action("Move", "Put a new motion before the board.", {"member": _MEMBER, "text": _TEXT}),
    "second_motion": Action("Second", "Second the pending motion or amendment.", {"member": _MEMBER}),
    "withdraw_motion": Action("Withdraw", "Withdraw the motion or amendment that awaits a second."),
    "amend_motion": Action(
        "Amend", "Move new wording for the motion in debate.", {"member": _MEMBER, "text": _TEXT}
    ),
    "call_vote": Action("Put the question", "End the debate and open the vote."),
    "cast_vote": Action("Vote", "Record one member's vote.", {"member": _MEMBER, "vote": _VOTE}),
    "declare_result": Action("Declare the result", "Count the votes and minute the result."),
    "adjourn": Action("Adjourn", "End the meeting. A pending motion lapses.", hint="consequentialHint"),
    "next_meeting": Action("Start the next meeting", "Clear the minutes and gather again."),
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
