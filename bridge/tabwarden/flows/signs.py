"""Finds a target that the app has renamed or rebuilt, by the agreement of its signs. Doubt finds nothing."""

import re
from collections.abc import Collection
from itertools import islice

from tabwarden.change_words import OPENERS, change_words, destructive_words
from tabwarden.flows.model import Target
from tabwarden.flows.similarity import ids_in, segments_of
from tabwarden.flows.targets import fitting, has_aspect, regions_of, words_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.nameless import guess_label
from tabwarden.page.target_context import context_of
from tabwarden.policy.tokens import is_random, words_in

_KIN = (
    {"button", "link", "menuitem", "tab", "generic"},
    {"textbox", "searchbox", "spinbutton", "combobox"},
    {"combobox", "listbox"},
    {"checkbox", "switch", "menuitemcheckbox"},
    {"option", "menuitem", "treeitem"},
)
_IDENTITY = {"name": 3, "data-testid": 3, "id": 2, "href": 3, "placeholder": 1.5}
_ENOUGH, _LEAD = 4, 2
_MAX_RANKED = 2000
_MAX_LOOKALIKES = 6


def _name_of(page: Inventory, element: Element) -> str:
    return words_of(page, element) or guess_label(page, element)


def _are_kin(role: str, other: str) -> bool:
    return role == other or any({role, other} <= kin for kin in _KIN)


def _overlap(one: str, other: str) -> float:
    """From 0 to 1, which is for the same words."""
    first, second = set(words_in(one)), set(words_in(other))
    shared = len(first & second)
    return shared and (shared / min(len(first), len(second)) + shared / len(first | second)) / 2


def lookalikes_of(page: Inventory, element: Element) -> list[str]:
    """Were the element to go, none of these would be it under another name."""
    own = _name_of(page, element)
    kin = (
        e for e in page.elements.values() if e.interactive and e.visible and _are_kin(e.role, element.role)
    )
    names = {other.name: _overlap(own, other.name) for other in islice(kin, _MAX_RANKED) if other.name != own}
    return sorted(filter(names.get, names), key=lambda name: -names[name])[:_MAX_LOOKALIKES]


def _says_another_thing(was: str, now: str) -> bool:
    """Save may become Save changes, but not Delete, and Order 2 is never Order 3."""
    had, has = (change_words(name) - OPENERS for name in (was, now))
    is_other_verb = destructive_words(was) != destructive_words(now) or bool(had and has - had)
    return is_other_verb or ids_in(was) != ids_in(now)


def _numbers_in(name: str) -> list[str]:
    """Address line 1 is not Address line 2."""
    return re.findall(r"\b\d+\b", name)


def _has_lost_a_hint(was: str, now: str) -> bool:
    """Or gained one, as "Phone (optional)" and "Editor; press F1 for help" have."""
    return len({tuple(words_in(re.split(r"[;:(,.]", name)[0])) for name in (was, now)}) == 1


def _is_elsewhere(page: Inventory, target: Target, element: Element) -> bool:
    """A region's name may gain or lose words. Billing address is not Shipping address."""
    wanted = next((region for region in reversed(target.regions) if region.name), None)
    if not wanted:
        return False
    was = set(words_in(wanted.name))
    now = [
        set(words_in(each.name))
        for each in regions_of(page, element)
        if each.role == wanted.role and each.name
    ]
    return bool(now) and not any(was <= words or words <= was for words in now)


def _attribute_signs(target: Target, element: Element) -> float:
    score = 0.0
    for attribute, weight in _IDENTITY.items():
        was, now = target.attrs.get(attribute), element.attrs.get(attribute)
        if attribute == "href":
            was, now = ("/".join(segments_of(href or "")) for href in (was, now))
        if was and now and not is_random(was):
            # An id is often made anew for each page, so one that differs says nothing.
            score += weight if was == now else -weight * (attribute in ("name", "href"))
    if (was := target.attrs.get("type")) and (now := element.attrs.get("type")):
        score += 0.5 if was == now else -1
    return score


def _score(page: Inventory, target: Target, element: Element) -> float:
    was, now = target.name or target.label, _name_of(page, element)
    is_renamed = words_in(was) != words_in(now)
    is_press = not element.flags & (Flag.FIELD | Flag.EDITABLE)
    is_other = _says_another_thing(was, now) if is_press else _numbers_in(was) != _numbers_in(now)
    if is_renamed and (is_other or now in target.lookalikes):
        return 0
    if _is_elsewhere(page, target, element):
        return 0
    score = (
        3 * _overlap(was, now)
        + 1.5 * bool(was and not is_renamed)
        + _attribute_signs(target, element)
        + (element.role == target.role)
    )
    score += 0.5 * (element.tag == target.tag) + (is_renamed and not is_press and _has_lost_a_hint(was, now))
    score += 0.5 * bool(target.groups and has_aspect(page, element, target, "group"))
    score += 0.5 * bool(target.regions and has_aspect(page, element, target, "region"))
    return score + 0.5 * bool(target.near and has_aspect(page, element, target, "near"))


def ranked(page: Inventory, target: Target, restricted: Collection[int] = ()) -> list[tuple[float, Element]]:
    """The controls in the target's own row, column and frame, the likeliest first."""
    kin = (
        element
        for element in page.elements.values()
        if element.visible and element.interactive and element.id not in restricted
        if _are_kin(element.role, target.role)
    )
    told_by = [aspect for aspect in target.told_by if aspect in ("column", "group", "frame")]
    place = target.model_copy(update={"name": "", "told_by": told_by, "regions": []})
    candidates = [*islice(kin, _MAX_RANKED)]
    pool = fitting(page, place, candidates, 0)
    if target.name and target.column and "column" not in told_by:
        # Its column told it from no other, and has only gained some words.
        words = words_in(" ".join(target.column))
        grown = [
            e for e in candidates if words_in(" ".join(context_of(page, e).column_key))[: len(words)] == words
        ]
        pool += [e for e in fitting(page, place.model_copy(update={"column": []}), grown, 0) if e not in pool]
    return sorted(((_score(page, target, element), element) for element in pool), key=lambda pair: -pair[0])


def clear_winner(page: Inventory, target: Target, restricted: Collection[int] = ()) -> Element | None:
    """One of several that looked the same has only its position, which is no sign."""
    (best, element), (second, _), *_ = [*ranked(page, target, restricted), (0, None), (0, None)]
    return element if target.alike == 1 and best >= _ENOUGH and best - second >= _LEAD else None
