"""Pairs removed subtrees with the added ones that replace them.

Many pages redraw a whole list to change one line. Without pairing, the diff would be the list twice.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from tabwarden.page.context import ROWS, Lookup

Shape = tuple[tuple[object, ...], ...]


@dataclass
class Twins:
    """Old ids by the id of their replacement."""

    identical: dict[int, int] = field(default_factory=dict)
    similar: dict[int, int] = field(default_factory=dict)


def _shape(lookup: Lookup, root: int) -> Shape:
    parts, stack = [], [root]
    while stack:
        element = lookup(stack.pop())
        children = element.child_ids
        attrs = tuple(element.attrs.items())
        parts.append((element.tag, element.flags, element.own_text, element.value, attrs, len(children)))
        stack += children
    return tuple(parts)


def _resemble(old: Shape, new: Shape) -> bool:
    shared = (Counter(old) & Counter(new)).total()
    return len(old) > 1 and shared * 2 >= min(len(old), len(new))


def pair(old: Lookup, gone: list[int], new: Lookup, came: list[int]) -> Twins:
    twins = Twins()
    if not gone or not came:
        return twins
    shapes = {root: _shape(old, root) for root in gone} | {root: _shape(new, root) for root in came}
    waiting: defaultdict[Shape, deque[int]] = defaultdict(deque)
    for root in gone:
        waiting[shapes[root]].append(root)
    unpaired: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for root in came:
        if waiting[shapes[root]]:
            twins.identical[root] = waiting[shapes[root]].popleft()
        else:
            unpaired[new(root).tag][1].append(root)
    for root in (root for roots in waiting.values() for root in roots):
        unpaired[old(root).tag][0].append(root)
    for olds, news in unpaired.values():
        # One record in place of another is a removal and an addition, however alike they look.
        is_sole = len(olds) == len(news) == 1 and new(news[0]).role not in ROWS
        if is_sole and _resemble(shapes[olds[0]], shapes[news[0]]):
            twins.similar[news[0]] = olds[0]
    return twins
