"""Tells the requests with which a page keeps house from those that change something."""

from collections.abc import Sequence

from tabwarden.change_words import destructive_words
from tabwarden.policy.changes.documents import Document, branches
from tabwarden.policy.changes.records import Record, TreeDiff
from tabwarden.policy.changes.reduction import Noise, Reduction


def is_background(reduction: Reduction, known: Sequence[Document], now: float, *, is_habitual: bool) -> bool:
    """A POST that an input led to would do its work twice, so only a whole state may follow one."""
    sent, page = reduction.sent, reduction.page
    like = [d for d in known if not d.is_response and (d.method, d.address) == (sent.method, sent.address)]
    if not reduction.is_readable or reduction.is_removal or not like:
        return False
    earlier = like[0]
    is_own = is_habitual or not (page.is_after_input or any(each.followed_input for each in like))
    is_state = sent.method in ("PUT", "PATCH") or earlier.is_whole
    if not (is_own or (is_state and not page.is_after_input)):
        return False
    diff, noise = TreeDiff([Record((), "changed")]), Noise(page, known, now)
    diff.compare(diff.records[0], (), earlier.tree, sent.tree, keeps_rest=sent.method == "PATCH")
    # The page may have fetched a newer state since, which this would undo.
    against_server = reduction.records if reduction.baseline else []
    return all(
        record.kind == "changed"
        and all(
            value.before is not None and (noise.of(value) or value.is_counter) for value in record.changed
        )
        for record in [*diff.records, *against_server]
    )


def is_own_state(reduction: Reduction) -> bool:
    """Whether it puts a nested document in the place of the last, as a saved layout does."""
    sent = reduction.sent
    is_nested = any(len(path) > 1 for path, _ in branches(sent.tree, 2))
    return sent.method == "PUT" and is_nested and bool(reduction.baseline or not sent.collections)


def is_impersonal(reduction: Reduction) -> bool:
    """Whether it has nothing that was entered, and leaves every record with an id as it is."""
    sent = reduction.sent
    if not reduction.is_readable or reduction.is_removal or destructive_words(" ".join(sent.segments)):
        return False
    # A layout names what was opened, and the press that opened it has had its own write.
    is_echo = is_own_state(reduction) and not reduction.page.is_after_input
    return not any(
        record.kind == "removed"
        or (record.place and record.id)
        or any(value.is_entered and not (is_echo and value.is_pressed) for value in record.changed)
        for record in reduction.records
    )
