"""A diff as lines of text. Whatever is cut says how much is left, and how to get it."""

import re
from dataclasses import dataclass
from os.path import commonprefix

from tabwarden.page.diff import by_rank
from tabwarden.page.hits import line_for, readable, words_of
from tabwarden.reply import Change, Diff, Hit
from tabwarden.text import MASK, count, inert, quote, shorten

SIGNS = {"added": "+", "shown": "+", "removed": "-", "hidden": "-", "flashed": "!"}
MAX_FLASHED = 5
LOOK_AGAIN = "read or browse shows the page as it is now"
_NOTICE_LIMIT = 300
_MAX_LINES = 200
_MINOR_LINES = 3
_HOLDERS = frozenset({"div", "span", "list", "form", "menu", "listbox", "clickable"})
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
# The last choice steps over the page's own text, in which nothing is a mention.
_MENTION = re.compile(
    rf"(?P<title>[\w-]+ (?:near )?{_QUOTED} \((?P<ref>e\d+)\))"
    rf"(?: in (?:row {_QUOTED}|form)(?= value ))?|{_QUOTED}"
)
# A step of a batch that typed into an empty field, and the line that says no more than that.
_ECHO = re.compile(
    rf"^(?P<step>\d+\. confirmed: type (?:.* \()?(?P<ref>e\d+)\)? ← (?P<text>{_QUOTED}|{MASK}))"
    rf'\n~ (?P=ref)(?: in group {_QUOTED})? value "" -> (?:(?P=text)|"(?P=text)")$',
    re.MULTILINE,
)


def _rest(change: Change, shown: int) -> str:
    """Of a text whose first `shown` characters are given, the last of them being an ellipsis."""
    if (change.length or 0) <= shown:
        return ""
    more = count((change.length or 0) - shown + 1, "more character")
    is_there = change.kind not in ("removed", "hidden", "flashed")
    return f" ({more}: read {change.ref})" if is_there else f" ({more}, gone from the page)"


def _transition(change: Change, limit: int) -> str:
    """Two long texts are shown from near where they part."""
    before, after, skipped = change.before, change.after, 0
    if before and after and (shared := len(commonprefix([before, after]))) > limit // 2:  # noqa: RUF071
        skipped = shared - limit // 4 if max(len(before), len(after)) > limit else 0
        before, after = (f"…{text[skipped:]}" if skipped else text for text in (before, after))
    texts = " -> ".join("(none)" if text is None else quote(text, limit) for text in (before, after))
    return texts + _rest(change, min(limit, len(after or "")))


def _is_only_controls(change: Change) -> bool:
    """Whether the lines of its controls say all that its text does."""
    named = words_of(" ".join(hit.name for hit in change.controls or ()))
    rest = change.after or change.name
    for hit in change.controls or ():
        rest = rest.replace(hit.name, "", 1)
    is_whole = (change.length or 0) <= len(change.after or change.name)
    return bool(change.controls) and is_whole and change.role in _HOLDERS and words_of(rest) <= named


def _control_lines(change: Change) -> str:
    lines = [line_for(hit, row=False, place=False) for hit in change.controls or ()]
    if change.more_controls:
        search = f'find {{"region": "{change.ref}", "interactive": true}}'
        lines.append(f"({count(change.more_controls, 'more control')}: {search})")
    return "".join(f"\n    {line}" for line in lines)


def line_of(change: Change, limit: int = 100) -> str:
    role = inert(shorten(change.role, 40))
    where = f" in {change.where}" if change.where else ""
    if change.notice in ("dialog", "message"):
        limit = max(limit, _NOTICE_LIMIT)
    name = f" {quote(words, limit)}" if (words := readable(change.name)) else ""
    # The text of a list with no name is all its options.
    if change.label and (not words or change.role == "combobox"):
        name = f" near {quote(change.label)}"
    rest = _rest(change, min(limit, len(change.name)))
    if change.kind == "flashed":
        return f"! {role}{name} came and went{rest}"
    if change.kind == "changed" and change.field == "text":
        return f"~ {role} {_transition(change, limit)} ({change.ref}){where}"
    if change.field == "order":
        return f"~ {role} ({change.ref}) was reordered, and now reads {quote(change.name, limit)}{rest}"
    if change.kind in ("changed", "scrolled"):
        field = inert(shorten(change.field or "", 40))
        return f"~ {role}{name} ({change.ref}){where} {field} {_transition(change, limit)}"
    verb = "" if change.kind in ("added", "removed") else f" {change.kind}"
    reading = ""
    if _is_only_controls(change):
        has_own_name = change.after and not change.after.startswith(change.name[:-1])
        name, rest = name if has_own_name else "", ""
    elif change.after:
        room = limit if change.notice else limit * 2
        # With no name of its own, it goes by the start of its text.
        is_nameless = change.name.endswith("…") and change.after.startswith(change.name[:-1])
        name, reading = ("", "") if is_nameless else (name, f", reading {quote(change.after, room)}")
        name = name or f" {quote(change.after, room)}"
        rest = _rest(change, min(room, len(change.after)))
    sign = SIGNS.get(change.kind, "~")
    return f"{sign} {role}{name} ({change.ref}){verb}{where}{reading}{rest}{_control_lines(change)}"


@dataclass
class Telling:
    """As much of some changes as fits in a reply."""

    lines: list[str]
    changes: list[Change]
    untold: int
    is_whole: bool
    """Whether only what is minor was left out."""


def tell(changes: list[Change], total: int, budget: int, limit: int = 100) -> Telling:
    """`changes` are in order of notice, and the first of `total`. A control is listed once."""
    notable = [change for change in changes if change.notice != "minor"]
    flashed = [change for change in notable if change.kind == "flashed"]
    surplus = {id(change) for change in flashed[:-MAX_FLASHED]}
    wanted = [change for change in notable if id(change) not in surplus] or changes[:_MINOR_LINES]
    lines: list[str] = []
    listed: set[str] = set()
    for change in wanted[:_MAX_LINES]:
        own = [hit for hit in change.controls or () if hit.ref not in listed]
        line = line_of(_with_controls(change, own, len(own)), limit)
        # The first change is always told, with as many of its controls as there is room for.
        for kept in reversed(range(len(own) if not lines else 0)):
            if len(line) < budget:
                break
            line = line_of(_with_controls(change, own, kept), limit)
        if lines and len(line) >= budget:
            break
        budget -= len(line) + 1
        listed.update(hit.ref for hit in own)
        lines.append(line)
    is_whole = len(lines) == len(wanted) and total == len(changes)
    return Telling(lines, wanted[: len(lines)], total - len(lines), is_whole)


def _with_controls(change: Change, controls: list[Hit], kept: int) -> Change:
    """The last two stay longest, since they tend to be the answers."""
    if not change.controls:
        return change
    tail = controls[len(controls) - min(kept, 2) :]
    more = (change.more_controls or 0) + len(controls) - kept
    return change.model_copy(update={"controls": controls[: kept - len(tail)] + tail, "more_controls": more})


def mutations_of(diff: Diff) -> list[Change]:
    return by_rank(diff.structure, diff.content)


def mutation_count(diff: Diff) -> int:
    return diff.counts.get("structure", 0) + diff.counts.get("content", 0)


def without_repeats(text: str) -> str:
    """Once a reply has said what an element is, its ref alone stands for it."""
    told = set()

    def shortest(mention: re.Match[str]) -> str:
        is_repeat = mention["title"] and mention["title"] in told
        told.add(mention["title"])
        return mention["ref"] if is_repeat else mention[0]

    return _ECHO.sub(r"\g<step>", _MENTION.sub(shortest, text))
