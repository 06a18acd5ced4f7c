"""A held write's change with the operator's values in it, and whether a later write makes just that."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Self

from tabwarden.policy.changes.reduction import Reduction
from tabwarden.text import squeeze


def _spelling(text: str | None, *, is_entered: bool) -> Hashable:
    """A page may send the 189 that was typed as 189.00."""
    if text is None or not is_entered:
        return text
    try:
        return Decimal(text).normalize()
    except InvalidOperation:
        return squeeze(text)


def _effects(reduction: Reduction, values: Mapping[int, str]) -> Counter[Hashable]:
    effects: Counter[Hashable] = Counter()
    for record in reduction.records:
        place = (record.place, record.kind, "" if record.kind == "added" else record.id)
        for value in record.news:
            is_entered = bool(value.element_id)
            after = _spelling(
                values.get(value.element_id, value.shown_after or value.after), is_entered=is_entered
            )
            is_new_id = record.kind == "added" and value.after == record.id
            if not is_new_id and after != _spelling(
                value.shown_before or value.before, is_entered=is_entered
            ):
                effects[place, value.path, after] += 1
    return effects


def _destination(reduction: Reduction) -> tuple[str, str, str]:
    return reduction.sent.method, reduction.sent.address, reduction.sent.operation


@dataclass(frozen=True)
class Correction:
    _destination: tuple[str, str, str]
    _effects: Counter[Hashable]

    @classmethod
    def of(cls, reduction: Reduction, values: Mapping[int, str]) -> Self:
        """`values` are by the element that holds each."""
        return cls(_destination(reduction), _effects(reduction, values))

    def is_made_by(self, reduction: Reduction) -> bool:
        is_there = reduction.is_readable and _destination(reduction) == self._destination
        return is_there and _effects(reduction, {}) == self._effects
