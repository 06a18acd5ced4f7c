"""Steps and the pages that they went through in words, for the console, the command line and the exports."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tabwarden.session.state import SessionState, StepRecord
from tabwarden.text import inert, shorten, squeeze

MARKS = {"good": "✓", "doubtful": "?", "bad": "✗", "waiting": "…", "muted": "·"}

# All that could end a label or start markup, and the words that Mermaid acts on even within quotes.
_ACTIVE = re.compile(r"[^\w ./:?=-]|\b_|_\b|d(?=irection )|f(?=a.?:fa-)|s(?=tyle.*:)|c(?=lassDef.*:)")


def doing(step: StepRecord) -> str:
    return f"{step.intent.verb} {step.intent.subject}".strip()


def verdict_of(step: StepRecord, ended: bool = False) -> tuple[str, str]:
    """Its words and their style. Once the session has `ended`, nothing runs or waits."""
    if not step.result and ended:
        return ("unknown", "doubtful") if step.allowed_by else ("never ran", "muted")
    if not step.result:
        return "waiting" if step.card and not step.decision else "running", "waiting"
    reply = step.result.reply
    if reply.status == "unknown" or reply.effect in ("suspected_noop", "unverifiable"):
        return step.result.outcome, "doubtful"
    if reply.is_error or reply.effect == "failed":
        return step.result.outcome, "bad"
    return step.result.outcome, "good" if reply.effect == "confirmed" else "muted"


def span(seconds: float) -> str:
    """Such as "180 ms", "7.5 s", "4 min 05 s" or "2 h 10 min"."""
    if seconds < 1:
        return f"{max(0, seconds) * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


class Move(NamedTuple):
    source: str
    to: str
    step: StepRecord | None
    """None if the page moved on by itself, or a person moved it."""


def moves_in(steps: Iterable[StepRecord]) -> list[Move]:
    moves: list[Move] = []
    places: dict[int | None, str] = {}
    for step in steps:
        if not step.result:
            continue
        reply, went = step.result.reply, step.result.reply.navigation
        if here := went.from_ if went else reply.url:
            if (known := places.get(step.tab_id, here)) != here:
                moves.append(Move(known, here, None))
            places[step.tab_id] = went.to if went else here
        if went:
            moves.append(Move(went.from_, went.to, step))
        if reply.effect and step.intent.url:
            moves += [
                Move(step.intent.url, popup["url"], step) for popup in reply.tabs or () if popup.get("url")
            ]
    return moves


def label(text: str) -> str:
    """Quoted, with Mermaid's own escapes."""
    plain = inert(shorten(squeeze(text), 100)) or " "
    return '"' + _ACTIVE.sub(lambda mark: f"#{ord(mark[0])};", plain) + '"'


def mermaid_edges(moves: list[Move], *, labelled: bool) -> list[str]:
    """One line for each pair of pages, however often that way was taken."""
    names: dict[str, str] = {}

    def node(url: str) -> str:
        if url in names:
            return names[url]
        names[url] = f"p{len(names) + 1}"
        return f"{names[url]}[{label(url)}]"

    ways: defaultdict[tuple[str, str], list[StepRecord]] = defaultdict(list)
    for move in moves:
        ways[move.source, move.to] += [move.step] if move.step else []
    edges = []
    for (source, to), steps in ways.items():
        arrow = "-->" if steps else "-.->"
        if steps and labelled:
            first, times = steps[0], f" ({len(steps)} times)" if len(steps) > 1 else ""
            action = first.intent.verb if first.intent.subject == to else shorten(doing(first), 70)
            arrow += f"|{label(f'{first.id}: {action}{times}')}|"
        edges.append(f"  {node(source)} {arrow} {node(to)}")
    return edges


def linked_browsers(state: SessionState) -> str:
    """By their profiles' names, once there are several."""
    linked = (link for link in state.links.values() if link.state == "connected")
    return ", ".join(link.profile if len(state.links) > 1 else link.browser or "browser" for link in linked)
