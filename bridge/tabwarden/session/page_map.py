"""The pages that steps went through, and the edges of a Mermaid flowchart of them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tabwarden.session.state import Step
from tabwarden.session.wording import doing
from tabwarden.text import inert, shorten, squeeze

# All that could end a label or start markup, and the words that Mermaid acts on even within quotes.
_ACTIVE = re.compile(r"[^\w ./:?=-]|\b_|_\b|d(?=irection )|f(?=a.?:fa-)|s(?=tyle.*:)|c(?=lassDef.*:)")


class Move(NamedTuple):
    source: str
    to: str
    step: Step | None
    """None if the page moved on by itself, or a person moved it."""


def moves_in(steps: Iterable[Step]) -> list[Move]:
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

    ways: defaultdict[tuple[str, str], list[Step]] = defaultdict(list)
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
