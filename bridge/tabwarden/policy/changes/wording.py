"""How a reduced write reads on a card."""

from collections.abc import Iterator
from dataclasses import replace

from tabwarden.page.entries import ID_NAME
from tabwarden.page.surroundings import Surroundings
from tabwarden.policy import cards
from tabwarden.policy.cards import HIDDEN, NEW_RECORD, Fact, FieldChange
from tabwarden.policy.changes.names import has_letters
from tabwarden.policy.changes.records import QUERY, Record, Value
from tabwarden.policy.changes.reduction import TELLING, Reduction
from tabwarden.secrets.table import is_secret_name
from tabwarden.text import MASK, count, fitting, quote, shorten

MAX_CHANGES = 2000
"""The rest of a write that has more is shown as it is sent."""
NOT_SET = "the agent did not set this"
_NAME = 120
_LISTED = 200
"""Characters up to which unchanged values are spelt out."""
_FLAT = 3


def _title(value: Value, reduction: Reduction) -> str:
    """Without what only wraps the record."""
    wrapping = reduction.baseline.path if reduction.baseline else ()
    if value.label or not value.path:
        return value.title
    path = value.path[1:] if value.path[0] == QUERY else value.path
    path = path[len(wrapping) :] if path[: len(wrapping)] == wrapping and path[len(wrapping) :] else path
    return ".".join(map(str, path))


def texts_of(value: Value) -> tuple[str | None, str | None]:
    """Before and after, as they may be shown."""
    texts = (value.shown_before or value.before, value.shown_after or value.after)
    if MASK in (value.after or "") or is_secret_name(value.key, "request"):
        return texts[0] and MASK, texts[1] if MASK in (value.after or "") else texts[1] and MASK
    return texts


def _is_blank(value: Value) -> bool:
    """An empty field of a new record."""
    return value.before is None and not value.after and not value.is_entered


def _was_typed(value: Value, page: Surroundings) -> bool:
    """For a write that leaves in the middle of the typing, or after a draft has taken the same words."""
    before, after = value.before or "", value.after or ""
    latest = page.inputs[-1] if page.inputs else None
    if latest and latest.action == "type" and latest.value:
        starts = (after, after.removeprefix(before))
        if any(start and latest.value.startswith(start) for start in starts):
            return True
    # A number or a short word that was typed once may be the page's own in another field.
    telling = (text for text in page.typed if len(text) >= TELLING and has_letters(text))
    return any(text in after and text not in before for text in telling)


def _changes_in(record: Record, reduction: Reduction, *, marks_unset: bool) -> Iterator[FieldChange]:
    name = shorten(record.name, _NAME)
    if record.kind == "removed" or (not record.place and reduction.is_removal):
        yield FieldChange(record=name, field="", before=name, after=None, note="removed")
    if record.kind == "removed":
        return
    for value in record.changed:
        if value.noise or (_is_blank(value) and reduction.is_readable):
            continue
        before, after = texts_of(value)
        is_known = before is not None or bool(record.place and record.kind == "changed")
        is_set = value.is_entered or _was_typed(value, reduction.page)
        is_unset = marks_unset and not is_set and is_known and not ID_NAME.search(value.key)
        note = NOT_SET if is_unset else NEW_RECORD if record.kind == "added" else None
        is_correctable = value.element_id and not value.is_hidden and MASK not in (after or "")
        yield FieldChange(
            record=name,
            field=_title(value, reduction),
            before=before,
            after=after,
            note=note or (HIDDEN if value.is_hidden else None),
            is_entered=is_set,
            is_pressed=value.is_pressed,
            ref=f"e{value.element_id}" if is_correctable else "",
        )


def _as_told(reduction: Reduction) -> Reduction:
    """A form that is sent as it came, such as a payment, edits nothing. Its values are its news."""
    root = reduction.records[0]
    is_edit = any(value.before and not value.noise for value in root.changed) or any(
        value.is_entered and value.before == "" and value.after != MASK for value in root.changed
    )
    if reduction.baseline or root.kind != "changed" or is_edit or reduction.is_removal:
        return reduction
    values = [replace(value, before=None, shown_before=None, is_changed=True) for value in root.values]
    return replace(reduction, records=[replace(root, kind="sent", values=values)], unchanged=0)


def changes_of(reduction: Reduction) -> list[FieldChange]:
    """A press that changes one thing was for that, so it is not marked as the page's own doing."""
    reduction = _as_told(reduction)
    changed = [value for record in reduction.records for value in record.changed if not value.noise]
    marks_unset = len(changed) > 1 or any(given.sets_field for given in reduction.page.inputs)
    changes: list[FieldChange] = []
    told: set[tuple[str, str, str | None]] = set()
    for record in reduction.records:
        for change in _changes_in(record, reduction, marks_unset=marks_unset):
            if len(changes) == MAX_CHANGES:
                return changes
            said = (change.record, change.field, change.after)
            # An editor and the field behind it have one label.
            if not (change.before is None and change.is_entered and said in told):
                changes.append(change)
            told.update([said] if change.before is not None else ())
    if changes or reduction.baseline:
        return changes
    # With no value that differs, the request itself is all that can be said of it.
    sent, name = reduction.sent, shorten(reduction.records[0].name, _NAME)
    return [FieldChange(record=name, field="request", after=f"{sent.method} /{'/'.join(sent.segments)}")]


def _listed(titles: list[str]) -> str:
    return ", ".join(dict.fromkeys(quote(title, 30) for title in titles))


def _unchanged(reduction: Reduction) -> str:
    """A form's are spelt out as far as they fit, the hidden ones first: the page does not show those."""
    own = reduction.records[0].values
    kept = [value for value in own if not (value.is_changed or value.noise) and value.after]
    kept.sort(key=lambda value: bool(value.label))
    named = [f"{quote(_title(value, reduction), 30)} = {quote(texts_of(value)[1] or '')}" for value in kept]
    is_flat = reduction.unchanged <= len(own) and all(len(value.path) <= _FLAT for value in kept)
    spelt = fitting(named, _LISTED) if is_flat else []
    rest = reduction.unchanged - len(spelt)
    return ", ".join([*spelt, *([count(rest, "other field")] if rest > 0 else [])])


def facts_of(reduction: Reduction) -> list[Fact]:
    """All that its changes leave unsaid."""
    reduction = _as_told(reduction)
    root = reduction.records[0]
    values = [value for record in reduction.records if record.kind != "removed" for value in record.values]
    noise = [_title(value, reduction) for value in values if value.noise and value.is_changed]
    blank = [value for value in values if value.is_changed and _is_blank(value) and reduction.is_readable]
    has_values = any(value.after and not value.noise for value in root.changed)
    lines = {
        "the page asked": reduction.page.question and quote(reduction.page.question, 300),
        "cannot be read": not reduction.is_readable and "these are the actions that led to it",
        cards.BEFORE: reduction.is_readable
        and root.kind == "sent"
        and has_values
        and "none seen, so these are all its values",
        cards.UNCHANGED: _unchanged(reduction),
        cards.LEFT_EMPTY: _listed([_title(value, reduction) for value in blank]),
        cards.NOT_SENT: _listed(reduction.left_out),
        cards.NOISE: _listed(noise),
    }
    return [Fact(label=label, text=text) for label, text in lines.items() if isinstance(text, str) and text]
