"""How changes and a plan's rows are drawn."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from rich.table import Table
from rich.text import Text

from tabwarden.policy.cards import NEW_RECORD, FieldChange, in_lines
from tabwarden.text import count, quote
from tabwarden_console.tui.render.text import styled

_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_PLAIN = re.compile(r"[\w.-]+")
_CONTEXT = 16
_MAX_COMPARED = 2000
_LONG = 40
"""Characters from which a text is compared word by word."""


def word_difference(before: str, after: str, *, whole: bool = False) -> tuple[Text, Text]:
    """Both texts. Unless `whole`, long stretches that they share are cut, so that the change is in view."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    if max(len(old), len(new)) > _MAX_COMPARED:
        return styled((before, "removed")), styled((after, "added"))
    left, right = Text(), Text()
    for operation, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        was, now = "".join(old[old_from:old_to]), "".join(new[new_from:new_to])
        if operation != "equal":
            left, right = left + styled((was, "removed.word")), right + styled((now, "added.word"))
            continue
        if not whole and len(was) > 2 * _CONTEXT:
            was = f"{was[:_CONTEXT] if old_from else ''}…{was[-_CONTEXT:] if old_to < len(old) else ''}"
        left, right = left + styled(was), right + styled(was)
    return left, right


def _value(text: str | None, style: str) -> Text:
    return styled((text, style)) if text else styled(("(none)" if text is None else "(empty)", "muted"))


def before_and_after(change: FieldChange) -> Text:
    before, after = change.before, change.after
    if not change.field:
        line = styled(("removed", "removed.strong"))
    elif before is None:
        line = _value(after, "added.strong")
    elif after and len(before) > _LONG < len(after):
        old, new = word_difference(before, after)
        line = styled(old, ("  →  ", "changed"), new)
    else:
        line = styled(_value(before, "removed"), ("  →  ", "changed"), _value(after, "added.strong"))
    return styled(line, (f"    {change.note}" if change.note and change.field else "", "doubtful"))


def field_lines(changes: Sequence[FieldChange], *, named: str = "") -> Iterator[tuple[str, Text]]:
    """A page chooses its labels, so they are quoted. `named` is the record that the title has already."""
    for record, lines in in_lines(changes):
        name = styled((quote(record, None), "bold"))
        if len(lines) == 1 and lines[0][1:] and record != named:
            yield "new" if lines[0][0].note == NEW_RECORD else "record", styled(name, "  ", _run_in(lines[0]))
            continue
        if record != named:
            yield "record", name
        for change, *others in lines:
            if others:
                yield "with", _run_in([change, *others])
            else:
                yield quote(change.field, 40) if change.field else "the record", before_and_after(change)


def _beside(last: str, field: str) -> str:
    """After `size.width`, its sibling is only `…height`."""
    if not _PLAIN.fullmatch(field):
        return quote(field, 40)
    parent, _, own = field.rpartition(".")
    return f"…{own}" if parent and parent == last.rpartition(".")[0] else field


def _run_in(changes: Sequence[FieldChange]) -> Text:
    """Values are quoted, or one could pass for several."""
    fields = [change.field for change in changes]
    pairs = (
        styled(
            (_beside(last, change.field), "muted"),
            ("=", "muted"),
            (after if _PLAIN.fullmatch(after := change.after or "") else quote(after, None), "added.strong"),
        )
        for last, change in zip(["", *fields], changes, strict=False)
    )
    return Text(" ").join(pairs)


def rows_table(rows: Sequence[Mapping[str, str]], limit: int | None = None) -> Table:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, caption_justify="left")
    table.add_column(justify="right")
    for column in columns:
        table.add_column(styled((column, "accent")), overflow="fold")
    for number, row in enumerate(rows[:limit], 1):
        table.add_row(styled((str(number), "muted")), *(styled(str(row.get(name, ""))) for name in columns))
    if rest := len(rows) - len(rows[:limit]):
        table.caption = styled((f"and {count(rest, 'more row')}", "doubtful"))
    return table
