"""Tells a request that only repeats what its page has sent from one that changes something."""

import re
from collections.abc import Sequence

from tabwarden.policy.changes.documents import Document
from tabwarden.policy.changes.records import Record, TreeDiff, Value
from tabwarden.policy.changes.reduction import Noise, Reduction
from tabwarden.policy.tokens import words_in

_COUNTERS = frozenset({"version", "rev", "revision", "seq", "sequence", "counter", "tick", "beat", "n", "i"})


def _is_counter(value: Value) -> bool:
    """It takes the name too, or one more of something in a basket would pass for one."""
    numbers = [
        int(text) for text in (value.before, value.after) if re.fullmatch(r"[0-9]{1,15}", text or "") and text
    ]
    return (
        len(numbers) == 2 and numbers[0] < numbers[1] and not _COUNTERS.isdisjoint(words_in(value.key)[-1:])
    )


def is_background(reduction: Reduction, known: Sequence[Document], now: float, *, is_habitual: bool) -> bool:
    """A POST that an input led to would do its work twice, so only a whole state may follow one."""
    sent, page = reduction.sent, reduction.page
    like = [d for d in known if not d.is_response and (d.method, d.address) == (sent.method, sent.address)]
    if not reduction.is_readable or reduction.is_removal or not like:
        return False
    earlier = like[0]
    is_own = is_habitual or not (page.is_after_input or any(each.followed_input for each in like))
    is_state = sent.method == "PUT" or earlier.is_whole
    if not (is_own or (is_state and not page.is_after_input)):
        return False
    diff, noise = TreeDiff([Record((), "changed")]), Noise(page, known, now)
    diff.compare(diff.records[0], (), earlier.tree, sent.tree)
    # The page may have fetched a newer state since, which this would undo.
    against_server = reduction.records if reduction.baseline else []
    return all(
        record.kind == "changed"
        and all(
            value.before is not None and (noise.of(value) or _is_counter(value)) for value in record.changed
        )
        for record in [*diff.records, *against_server]
    )
