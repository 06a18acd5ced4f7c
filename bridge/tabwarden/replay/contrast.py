"""Sets what a step did when it was recorded beside what it did now."""

import re

from tabwarden.page.diff import line_of
from tabwarden.replay.effects import Comparison, Mismatch, changes_in, result_text
from tabwarden.replay.progress import Divergence
from tabwarden.text import count, quote

_SHOWN = 8


def _quoted(texts: list[str]) -> list[str]:
    return [quote(text, 200) for text in texts if text]


def _few(lines: list[str]) -> list[str]:
    """Refs mean nothing from one run to the next."""
    lines = list(dict.fromkeys(re.sub(r" \(e\d+\)", "", line) for line in lines))
    rest = [f"and {count(len(lines) - _SHOWN, 'more line')}"] if lines[_SHOWN:] else []
    return [*lines[:_SHOWN], *rest] or ["no change"]


def contrast(comparison: Comparison, mismatch: Mismatch) -> Divergence:
    expected, observed = comparison.expected, comparison.observed
    was = [*map(line_of, changes_in(expected.diff)), *(f"+ {quote(text)}" for text in expected.later)]
    now = [line_of(change) for change in observed.changes]
    if arrival := expected.navigation:
        page = [*_quoted([arrival.title, *arrival.lines]), *(f"- {quote(text)}" for text in arrival.gone)]
        was = [f"at {quote(comparison.adapter.address(arrival.url), 200)}", *(page or was)]
    if observed.url:
        gist = observed.gist
        page = _quoted([gist.title, *gist.lines, *gist.records]) if gist else []
        now = [f"at {quote(observed.url, 200)}", *page, *now]
    if observed.reply.tools:
        was.insert(0, quote(result_text(expected.value), 200))
        now.insert(0, quote(result_text(observed.reply.value), 200))
    was += [f"opens {count(len(expected.opens), 'tab')}"] * bool(expected.opens)
    was += [f"downloads {quote(name)}" for name in expected.downloads]
    was += ["sends a request"] * (expected.writes and not was)
    return Divergence(problem=mismatch.problem, expected=_few(was), found=_few(now), dispatched=True)
