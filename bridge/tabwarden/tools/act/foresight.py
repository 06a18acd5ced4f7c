"""What a batch's card could say of each step, and whether a step still is that when its turn comes."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice, takewhile

from tabwarden.page.context import text_cells
from tabwarden.page.element import Element, Flag
from tabwarden.page.identity import Identity, differences, relocate
from tabwarden.page.inventory import Inventory
from tabwarden.page.target_context import CELL_BREAK
from tabwarden.reply import Hit
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.drag import DragAction
from tabwarden.tools.act.target import ResolvedTarget

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_LOOKED_AT = 500


def _is_still(identity: Identity, now: ResolvedTarget) -> bool:
    # No card shows whether a box is ticked, and an earlier step may well tick it.
    found = relocate(now.view.page, identity, ignoring=("state",))
    return found is not None and found.id == now.element.id


def _is_only_edited(was: ResolvedTarget, now: ResolvedTarget, own_rows: Collection[int]) -> bool:
    """Whether the batch's own steps changed its row, as + does a quantity, and left it the same record.

    Its first cell stands, and so does every other row: in a list drawn by position they would all move up.
    """
    page, before, after = now.view.page, was.identity, now.identity
    if (
        before.element_id != after.element_id
        or after.row_id not in own_rows
        or differences(before, after, ("row", "state"))
    ):
        return False
    first, now_first = (side.context.row.partition(CELL_BREAK)[0] for side in (before, after))
    rows = [page.elements[row] for row in now.rows_beside if row not in own_rows]
    is_list_still = now.rows_beside == was.rows_beside and all(
        page.touched_at(row) <= before.version for row in rows
    )
    return len(was.rows_beside) > 1 and is_list_still and first == now_first and any(map(str.isalpha, first))


def _only_echoes(was: ResolvedTarget, now: ResolvedTarget, keyed: str) -> bool:
    """Whether a field's row has gained only what was keyed into it, as an editor draws its own lines."""
    before, after = was.identity, now.identity
    if not (keyed and now.element.flags & Flag.EDITABLE and before.element_id == after.element_id):
        return False
    old, new = (Counter(filter(str.isalnum, side.context.row)) for side in (before, after))
    return old <= new <= old + Counter(keyed) and not differences(before, after, ("row",))


def is_as_shown(shown: Action, action: Action, own_rows: Collection[int] = (), keyed: str = "") -> bool:
    """The same record's control, under the same name, that leads to the same place.

    `own_rows` are those in which the batch has acted since its card, and `keyed` is what its keys have
    put into this target.
    """
    was, now = shown.target, action.target
    if (
        isinstance(shown, DragAction)
        and isinstance(action, DragAction)
        and not _is_still(shown.destination.identity, action.destination)
    ):
        return False
    is_same_way = (was.details.href, was.details.lands_on) == (now.details.href, now.details.lands_on)
    may_be_edited = action.call_class != "commit" and (
        _is_only_edited(was, now, own_rows) or _only_echoes(was, now, keyed)
    )
    return is_same_way and (may_be_edited or _is_still(was.identity, now))


@dataclass(frozen=True)
class DormantStep:
    """Its target is on the page, but hidden, covered or disabled until an earlier step has run."""

    identity: Identity
    hit: Hit

    def covers(self, action: Action) -> bool:
        target = action.target
        has_other_link = target.details.href and not self.hit.href
        is_plain = not (has_other_link or target.details.lands_on or isinstance(action, DragAction))
        return is_plain and _is_still(self.identity, target)


def words_in(text: str) -> set[str]:
    """Also those of a selector: "#saveDraft" has save and draft."""
    return {word.casefold() for word in _WORD.findall(text)}


def _news_around(page: Inventory, element: Element, newest: int) -> str:
    """The prose that came with an element, such as the question that its button answers."""
    arrived = [element, *takewhile(lambda up: up.id > newest, page.ancestors(element))]
    holder = page.parent(arrived[-1]) or arrived[-1]
    fresh = [child for child in page.children(holder) if child.id > newest and child.visible]
    parts = (part for child in fresh for part in page.walk(child))
    controls = {part.id for part in islice(parts, _LOOKED_AT) if part.interactive or part.tag == "label"}
    return " ".join(text_cells(page, child, controls) for child in fresh if child.id not in controls)


def is_foretold(action: Action, told: str, known: Collection[str], newest: int) -> bool:
    """Whether a card that gave only a step's selector has said all that there is to say of it.

    `known` are the headings that the card gave for other steps, and `newest` the last id on its page.
    """
    if action.call_class == "read":
        return True
    target, page = action.target, action.view.page
    if target.details.href or target.details.lands_on or isinstance(action, DragAction):
        return False
    # The card showed that a secret is typed, and this is a field for one.
    if action.is_secret and action.sets_field:
        return True
    hit, context = target.hit, target.identity.context
    name = hit.name or hit.label or ""
    headings = (group for group in context.subgroups if group not in known)
    said = " ".join(
        [name, context.row, context.column, *headings, _news_around(page, target.element, newest)]
    )
    return bool(words_in(name)) and words_in(said) <= words_in(told)
