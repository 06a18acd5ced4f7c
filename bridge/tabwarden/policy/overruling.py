"""Finds the rules that never decide, because a stricter one applies wherever they do."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tabwarden.policy.rules import PRECEDENCE, Rule
from tabwarden.text import fold, squeeze

_Anchor = tuple[str, str]
"""A condition, and a text that is in every value which one of its patterns covers."""
_ANYWHERE: _Anchor = ("", "")


def _anchors(key: str, patterns: tuple[str, ...]) -> list[_Anchor]:
    # "*.example.org" also covers example.org, and "commit" also covers "write".
    runs = ((run.strip(".") for run in fold(squeeze(pattern)).split("*")) for pattern in patterns)
    return [_ANYWHERE] if key == "class" else [(key, max(each, key=len)) for each in runs]


def overruled(rules: Sequence[Rule]) -> dict[int, int]:
    """By its position, the first such rule's. Each is compared only with those that share a text with it."""
    conditions = [rule.conditions for rule in rules]
    choices = [[_anchors(*condition) for condition in own.items()] or [[_ANYWHERE]] for own in conditions]
    commonness = Counter(anchor for own in choices for anchors in own for anchor in anchors)
    commonness[_ANYWHERE] = len(rules)
    filed: defaultdict[tuple[str, _Anchor], list[int]] = defaultdict(list)
    for position, own in enumerate(choices):
        for anchor in min(own, key=lambda anchors: sum(commonness[each] for each in anchors)):
            filed[rules[position].decision, anchor].append(position)
    lengths = {len(text) for _, (_, text) in filed}

    def texts_in(own: dict[str, tuple[str, ...]]) -> Iterator[_Anchor]:
        yield _ANYWHERE
        for key, items in own.items():
            item = fold(squeeze(items[0]))
            yield from ((key, item[at : at + size]) for size in lengths for at in range(len(item) - size + 1))

    found = {}
    for position, rule in enumerate(rules):
        stricter, texts = PRECEDENCE[: PRECEDENCE.index(rule.decision)], set(texts_in(conditions[position]))
        others = {other for kind in stricter for text in texts for other in filed.get((kind, text), ())}
        if (first := next((n for n in sorted(others) if rules[n].includes(rule)), None)) is not None:
            found[position] = first
    return found
