"""The evidence that a step did its work: the write that carried its values, and the lines that show them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import PurePath
from typing import NamedTuple

from tabwarden.change_words import OPENERS, change_words
from tabwarden.flows.effects import changes_in
from tabwarden.flows.model import ExpectedLine, ExpectedWrite, FlowStep
from tabwarden.flows.similarity import steady
from tabwarden.page.context import ROWS, is_block
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.policy.changes.fields import SentWrite
from tabwarden.policy.plans.spellings import TELLING, plain, spellings_between
from tabwarden.protocol.input import READING_METHODS
from tabwarden.text import MASK, fold, squeeze

MESSAGE = "SEND"
"""The method of a write on a socket."""
_FIGURES = re.compile(r"-?\d+(?:[.,\u00a0\u202f'’]\d+)*")
_LONGEST_VALUE = 80
_CUT = 12
"""Characters of a value that a line which is cut short must still have."""
_SHORTEST_WORD = 3
_FLAGS = ("yes", "off")
_MAX_LINES = 3
_NOT_SAID = frozenset({"listbox", "menu", "tooltip"})


class Line(NamedTuple):
    text: str
    is_row: bool


def lines_of(page: Inventory) -> list[Line]:
    """What the page says, each row as one line. What its fields hold is no word of the page's."""
    return page.derived(("lines",), lambda: _lines_in(page))


def _lines_in(page: Inventory) -> list[Line]:
    lines: list[tuple[list[str], bool]] = []
    stack: list[tuple[Element | str, list[str], bool]] = []
    for frame in reversed(page.frames.values()):
        stack.append((page.elements[frame.root], [], False))
    while stack:
        part, words, in_row = stack.pop()
        if isinstance(part, str):
            words.append(part)
            continue
        if part.tag in UNRENDERED_TAGS or part.flags & (Flag.FIELD | Flag.EDITABLE) or part.role in _NOT_SAID:
            continue
        is_row = part.role in ROWS and (part.role == "row" or not in_row)
        if is_row or (is_block(part) and not in_row):
            lines.append((words := [], is_row))
        gap = [" "] * is_block(part)
        inner = (
            page.elements[p] if type(p) is int else str(p)
            for p in part.content
            if type(p) is int or part.visible
        )
        stack += [(each, words, in_row or is_row) for each in reversed([*gap, *inner, *gap])]
    return [Line(text, is_row) for words, is_row in lines if (text := squeeze("".join(words)))]


def new_lines(now: Iterable[Line], before: Iterable[Line], values: Collection[str]) -> list[Line]:
    """Those that mention any of the values, and were not there before."""

    def telling(lines: Iterable[Line]) -> Iterator[Line]:
        return (line for line in lines if any(mentions(line.text, value) for value in values))

    old, found = Counter((steady(line.text), line.is_row) for line in telling(before)), []
    for line in telling(now):
        key = steady(line.text), line.is_row
        old[key] -= 1
        if old[key] < 0:
            found.append(line)
    return found


def _numbers_in(text: str) -> Iterator[Decimal]:
    """Each in every way in which it can be read: 1,200 is also 1.2."""
    for figures in _FIGURES.findall(text):
        for point in ".,":
            whole, _, fraction = figures.partition(point)
            if re.fullmatch(r"-?(\d+|\d{1,3}(\D\d{3})+)", whole):
                with suppress(InvalidOperation):
                    yield abs(Decimal(f"{re.sub(r'[^0-9]', '', whole)}.{fraction or 0}"))


def mentions(text: str, value: str) -> bool:
    """A number may be written in any way, and a long text may be cut short."""
    if isinstance(number := plain(value), Decimal):
        return abs(number) in _numbers_in(text)
    wanted, said = fold(squeeze(value.strip().partition("\n")[0])), fold(text)
    if re.search(r"…|\.\.\.", text) and len(wanted) > _CUT:
        return wanted[:_CUT] in said
    return wanted in said and bool(re.search(rf"(?<![^\W_]){re.escape(wanted)}(?![^\W_])", said))


def _is_number(value: str) -> bool:
    return isinstance(plain(value), Decimal)


def _is_telling(value: str) -> bool:
    """Whether it would be on a page by chance."""
    return len(value.strip()) >= (TELLING if _is_number(value) else _SHORTEST_WORD) and value not in _FLAGS


def lines_showing(
    now: Iterable[Line], before: Iterable[Line], entered: Iterable[str], chosen: str | None = None
) -> list[ExpectedLine]:
    """`chosen` is the value that the step itself picked."""
    values = [
        v for v in entered if v.strip() and len(v) <= _LONGEST_VALUE and "\n" not in v and MASK not in v
    ]
    found: dict[tuple[tuple[str, ...], bool], int] = Counter()
    for line in new_lines(now, before, [*filter(_is_telling, values)]):
        shown = [v for v in values if (_is_telling(v) or _is_number(v)) and mentions(line.text, v)]
        # The 1 of "Table 1" is not the quantity.
        own = [
            v
            for v in shown
            if not any(v != other and mentions(other, v) and not _is_number(other) for other in shown)
        ]
        found[tuple(own), line.is_row] += own == [chosen] and _is_only(line.text, own[0])
    fullest = [
        ExpectedLine(values=[*own], is_row=is_row, times_alone=times)
        for (own, is_row), times in found.items()
        if not any(is_row == its and set(own) < set(other) for other, its in found)
    ]
    return sorted(fullest, key=lambda line: -len(line.values))[:_MAX_LINES]


def _is_only(text: str, value: str) -> bool:
    return fold(text) == fold(squeeze(value))


def is_shown(expected: ExpectedLine, lines: Iterable[Line]) -> bool:
    has = _is_only if expected.times_alone else mentions
    return max(expected.times_alone, 1) <= sum(
        line.is_row >= expected.is_row and all(has(line.text, v) for v in expected.values if v.strip())
        for line in lines
    )


def rows_of(record: str, lines: Iterable[Line]) -> int:
    """How many name it."""
    return sum(line.is_row and mentions(line.text, record) for line in lines) if record.strip() else 0


def rows_lost(before: Iterable[Line], now: Iterable[Line]) -> list[Line]:
    """None where many went, as the list itself may have."""
    left = {steady(line.text) for line in now if line.is_row}
    lost = [line for line in before if line.is_row and steady(line.text) not in left]
    return lost if len(lost) <= _MAX_LINES else []


def carries(write: SentWrite, value: str) -> bool:
    inside = squeeze(value) if len(value.strip()) >= TELLING else None
    return any(
        spellings_between(value, found.as_value) or (inside and inside in squeeze(found.value))
        for found in write.fields
        if found.origin in ("entered", "kept")
    )


def is_press(step: FlowStep) -> bool:
    """Whether it sets something going, as against filling in, looking or going somewhere."""
    return step.act_action not in ("type", "form", "hover", "scroll") and step.tool not in ("browse", "wait")


def is_for_a_change(step: FlowStep) -> bool:
    target = step.target
    if step.do.kind in ("dialog", "key") or step.act_action in ("key", "upload") or step.tool == "page_tools":
        return True
    named = target and (
        change_words(target.name or target.label) - OPENERS or target.attrs.get("type") == "submit"
    )
    return is_press(step) and bool(named)


def _only_opens(step: FlowStep) -> bool:
    """A click on a menu's button, say."""
    changes = (change for change in changes_in(step.expect.diff) if change.field == "state")
    opens = any("expanded" in (change.after or "") for change in changes)
    return opens and step.act_action == "click" and not is_for_a_change(step)


def sort_writes(steps: Sequence[FlowStep]) -> None:
    """Tells the writes that each step is for from those that only happened to leave then."""
    later: list[set[str]] = []
    for step in reversed(steps):
        if _only_opens(step) and any(sent.values for sent in step.expect.sends):
            # An autosave fell due meanwhile, and may have moved the address.
            step.expect.navigation = None
        for place, sent in reversed([*enumerate(step.expect.sends)]):
            is_first = all(other.write.is_housekeeping for other in step.expect.sends[:place])
            sent.is_background = _is_background(step, sent, later, is_first=is_first)
            # One that was cut off as the page left, after the write that made it leave.
            is_second = any(
                other.status and not other.write.is_housekeeping for other in step.expect.sends[:place]
            )
            sent.is_background |= is_second and sent.status is None and sent.write.method != MESSAGE
            later += [set(sent.values)] * (not sent.is_background)


def _has_its_file(step: FlowStep, write: SentWrite) -> bool:
    name = PurePath(str(step.arguments.get("filePath"))).name
    return any(found.value == name for found in write.fields)


def _is_background(step: FlowStep, sent: ExpectedWrite, later: list[set[str]], *, is_first: bool) -> bool:
    write, is_meant = sent.write, is_for_a_change(step) and not sent.delay
    if _only_opens(step) and sent.values:
        return True
    if step.act_action == "upload" and _has_its_file(step, write):
        return False
    if write.is_housekeeping or (write.method in READING_METHODS and not (write.removes or sent.values)):
        return True
    if write.method == MESSAGE and not sent.values:
        # The page's answer tells what a message that cannot be read was for.
        is_answered = is_press(step) and bool(step.expect.shows) and not sent.delay
        return not ((is_meant or is_answered) and is_first)
    if sent.values:
        # A draft's values are all in a later write.
        return not is_meant and any(set(sent.values) <= values for values in later)
    is_own = is_first and not sent.delay and step.act_action not in ("type", "hover", "scroll")
    return not (is_own or (write.removes and is_first))
