"""What a screen reader says of a widget from other elements: its active option, and its column's order."""

from collections.abc import Iterator
from itertools import islice

from tabwarden.page.context import text_of, text_under
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import ChangeLog, Inventory
from tabwarden.text import MASK, shorten

_ACTIVE = "aria-activedescendant"
_LONGEST = 120


def states_of(page: Inventory, element: Element) -> list[str]:
    """The button that sorts a column is said with its header's order."""
    around = islice(page.ancestors(element), 3) if element.interactive else ()
    order = next((up.sort_order for up in around if up.sort_order), "")
    secret = "password" if element.flags & Flag.SECRET else ""
    return [*element.states, *filter(None, [order, secret])]


def active_option(page: Inventory, element: Element) -> Element | None:
    """What the keys are on while the focus stays in a list, a menu or a combobox."""
    if element.flags & Flag.COLLAPSED:
        return None
    return next(iter(page.referred_to(element, _ACTIVE)), None)


def active_name(page: Inventory, element: Element) -> str | None:
    option = active_option(page, element) if _ACTIVE in element.attrs else None
    return (shorten(option.name or text_of(page, option), _LONGEST) or None) if option else None


def _former_active_name(log: ChangeLog, old: Element) -> str | None:
    if old.flags & Flag.COLLAPSED or not (html_id := old.attrs.get(_ACTIVE)):
        return None
    changed = (e for e in log.before.values() if e and e.attrs.get("id") == html_id)
    option = next(changed, None) or active_option(log.page, old)
    if option is None or log.is_new(option.id):
        return None
    return shorten(option.name or text_under(log.old, option), _LONGEST) or None


def state_changes(log: ChangeLog, old: Element, new: Element) -> Iterator[tuple[str, str | None, str | None]]:
    """Each field that a person would hear differently, with its words before and after."""
    if old.value and MASK in (new.value or "") and MASK not in old.value:
        # What has only now turned out to be a secret was one before, too.
        yield "value", MASK, new.value
    elif old.spoken_value != new.spoken_value:
        yield "value", old.spoken_value, new.spoken_value
    elif old.value != new.value:
        yield "value", old.value, new.value
    # A select's own value says which option is chosen.
    if old.states != new.states and old.interactive == new.interactive and new.tag != "option":
        yield "state", " ".join(old.states), " ".join(new.states)
    if old.attrs.get(_ACTIVE) != new.attrs.get(_ACTIVE):
        before, after = _former_active_name(log, old), active_name(log.page, new)
        if after and before != after:
            yield "active option", before, after


def is_told_as_state(attribute: str, old: Element, new: Element) -> bool:
    """Whether `state_changes` has all that there is to say of a change to it."""
    if attribute in ("aria-valuenow", "aria-valuetext"):
        return old.spoken_value != new.spoken_value
    return attribute in (_ACTIVE, "aria-sort")
