"""A diff as lines of text."""

import re
from os.path import commonprefix

from tabwarden.page.diff import GROUPS
from tabwarden.page.hits import line_for
from tabwarden.reply import Change, Diff
from tabwarden.text import inert, quote, shorten

SIGNS = {"added": "+", "shown": "+", "removed": "-", "hidden": "-"}
_REPLY_CHANGES = 50
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
# The last choice steps over the page's own text, in which nothing is a mention.
_MENTION = re.compile(
    rf"(?P<title>[\w-]+ (?:near )?{_QUOTED} \((?P<ref>e\d+)\))"
    rf"(?: in (?:row {_QUOTED}|form)(?= value ))?|{_QUOTED}"
)
# A step of a batch that typed into an empty field, and the line that says no more than that.
_ECHO = re.compile(
    rf"^(?P<step>\d+\. confirmed: type (?:.* \()?(?P<ref>e\d+)\)? ← (?P<text>{_QUOTED}))"
    r'\n~ (?P=ref) value "" -> (?P=text)$',
    re.MULTILINE,
)


def _transition(change: Change, limit: int) -> str:
    """Two long texts are shown from near where they part."""
    before, after = change.before, change.after
    if before and after and (shared := len(commonprefix([before, after]))) > limit // 2:  # noqa: RUF071
        before, after = (f"…{text[shared - limit // 4 :]}" for text in (before, after))
    return " -> ".join("(none)" if text is None else quote(text, limit) for text in (before, after))


def line_of(change: Change, limit: int = 100) -> str:
    role = inert(shorten(change.role, 40))
    subject = f"{role} {quote(change.name, limit)}" if change.name else role
    where = f" in {change.where}" if change.where else ""
    if change.kind == "changed" and change.field == "text":
        return f"~ {role} {_transition(change, limit)} ({change.ref})"
    if change.field == "order":
        return f"~ {role} ({change.ref}) was reordered, and now reads {quote(change.name, limit)}"
    if change.kind in ("changed", "scrolled"):
        field = inert(shorten(change.field or "", 40))
        return f"~ {subject} ({change.ref}){where} {field} {_transition(change, limit)}"
    verb = "" if change.kind in ("added", "removed") else f" {change.kind}"
    where += f", reading {quote(change.after, limit * 2)}" if change.after else ""
    controls = "".join(f"\n    {line_for(hit, row=False, place=False)}" for hit in change.controls or ())
    return f"{SIGNS.get(change.kind, '~')} {subject} ({change.ref}){verb}{where}{controls}"


def mutation_lines(diff: Diff) -> list[str]:
    """One entry a change. A control inside two things that appeared is listed once."""
    changes = (diff.structure + diff.content)[:200]
    holders = {hit.ref: change for change in changes for hit in change.controls or ()}

    def with_own_controls(change: Change) -> Change:
        own = [hit for hit in change.controls or () if holders[hit.ref] is change]
        return change.model_copy(update={"controls": own}) if change.controls else change

    return [line_of(with_own_controls(change)) for change in changes]


def without_repeats(text: str) -> str:
    """Once a reply has said what an element is, its ref alone stands for it."""
    told = set()

    def shortest(mention: re.Match[str]) -> str:
        is_repeat = mention["title"] and mention["title"] in told
        told.add(mention["title"])
        return mention["ref"] if is_repeat else mention[0]

    return _ECHO.sub(r"\g<step>", _MENTION.sub(shortest, text))


def mutation_count(diff: Diff) -> int:
    return diff.counts.get("structure", 0) + diff.counts.get("content", 0)


def cut_short(diff: Diff) -> Diff:
    """What goes into a reply. The handle leads to the rest."""
    return diff.model_copy(update={group: getattr(diff, group)[:_REPLY_CHANGES] for group in GROUPS})


def merge(diffs: list[Diff]) -> Diff:
    merged = Diff(mutated=any(diff.mutated for diff in diffs))
    for diff in diffs:
        if diff.tools:
            merged.tools = merged.tools.then(diff.tools) if merged.tools else diff.tools
        for group in GROUPS:
            getattr(merged, group).extend(getattr(diff, group))
        for group_name, size in diff.counts.items():
            merged.counts[group_name] = merged.counts.get(group_name, 0) + size
    return merged
