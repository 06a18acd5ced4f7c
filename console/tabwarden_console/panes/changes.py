"""One change of a diff as a line, with the words that differ picked out."""

import re
from difflib import SequenceMatcher

from rich.text import Text

from tabwarden.page.diff import SIGNS
from tabwarden.page_tool import ToolChanges
from tabwarden.reply import Change, Diff
from tabwarden.text import quote
from tabwarden_console.ink import ink

GROUPS = ("structure", "content", "visual", "viewport", "ambient")
_STYLES = {"+": "added", "-": "removed", "~": "changed"}
_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_CONTEXT = 16
_MAX_COMPARED = 2000


def word_difference(before: str, after: str, *, whole: bool = False) -> tuple[Text, Text]:
    """Both texts. Unless `whole`, long stretches that they share are cut, so that the change is in view."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    if max(len(old), len(new)) > _MAX_COMPARED:
        return ink((before, "removed")), ink((after, "added"))
    left, right = Text(), Text()
    for operation, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        was, now = "".join(old[old_from:old_to]), "".join(new[new_from:new_to])
        if operation != "equal":
            left, right = left + ink((was, "removed.word")), right + ink((now, "added.word"))
            continue
        if not whole and len(was) > 2 * _CONTEXT:
            was = f"{was[:_CONTEXT] if old_from else ''}…{was[-_CONTEXT:] if old_to < len(old) else ''}"
        left, right = left + ink(was), right + ink(was)
    return left, right


def change_lines(change: Change, width: int) -> list[Text]:
    """One line or, where both texts do not fit on it, a heading with one under the other."""
    line = change_line(change)
    if line.cell_len <= width or not (change.before or change.after):
        return [line]
    before, after = word_difference(change.before or "", change.after or "")
    heading = change_line(change.model_copy(update={"before": None, "after": None}))
    sides = (("-", "removed", before), ("+", "added", after))
    return [heading, *(ink((f"  {sign} ", style), text) for sign, style, text in sides if text)]


def change_line(change: Change, *, whole: bool = False) -> Text:
    sign = SIGNS.get(change.kind, "~")
    style, compares = _STYLES[sign], change.before is not None or change.after is not None
    limit = None if whole else 24 if compares else 200
    named = change.name and change.name not in (change.before, change.after)
    line = ink(
        (f"{sign} ", f"{style}.strong"),
        (change.role, "muted"),
        (f" {quote(change.name, limit)}" if named else "", "" if sign == "~" else style),
        (f" {change.field}" if change.field not in (None, "text", "value") else "", "muted"),
        (f" {change.kind}" if change.kind not in ("added", "removed", "changed") else "", "muted"),
    )
    if compares and sign != "~" and not (change.before and change.after):
        line = ink(line, (f" {quote(change.before or change.after or '', None if whole else 200)}", style))
    elif compares:
        before, after = word_difference(change.before or "", change.after or "", whole=whole)
        line = ink(line, ' "', before, '"', (" → ", "changed"), '"', after, '"')
    return ink(
        line, (f"  {change.ref}".rstrip(), "muted"), (f" in {change.where}" if change.where else "", "muted")
    )


def tool_lines(diff: Diff) -> list[Text]:
    """The page tools that came, went or were declared anew."""
    tools = diff.tools or ToolChanges()
    return [
        ink((f"{sign} ", f"{_STYLES[sign]}.strong"), ("tool ", "muted"), (name, _STYLES[sign]))
        for sign, names in (("+", tools.added), ("-", tools.removed), ("~", tools.changed))
        for name in names
    ]


def diff_as_text(diff: Diff) -> str:
    lines = ["tools", *(f"  {line.plain}" for line in tool_lines(diff))] if diff.tools else []
    for group in GROUPS:
        if changes := getattr(diff, group):
            lines += [group, *(f"  {change_line(change, whole=True).plain}" for change in changes)]
    return "\n".join(lines)
