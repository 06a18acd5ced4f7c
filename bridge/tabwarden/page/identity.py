"""What an element means, and what an agent last saw of it.

By these, a ref or an approval never reaches something that means otherwise.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice
from weakref import WeakKeyDictionary

from tabwarden.page.context import (
    boxes_around,
    possible_rows,
    row_text,
    standing,
    text_cells,
    text_of,
    text_runs,
)
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import name_of
from tabwarden.page.icons import icon_words
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import Label, gist, has_words, key_of, label_of, timeless
from tabwarden.page.panes import subject_of
from tabwarden.page.records import (
    Standing,
    changes_named,
    has_counterpart,
    is_grave,
    is_message,
    is_surface,
    panel_word,
    shows_news,
)
from tabwarden.page.target_context import CELL_BREAK, TargetContext, context_of
from tabwarden.text import quote

_KEY_ATTRS = ("href", "formaction", "onclick", "data-id", "data-key")
_LEADING = frozenset({"link", "tab", "treeitem"})
_TEXT_RUNS = 500
_TOGGLED = Flag.CHECKED | Flag.PRESSED
_NAME_PARTS = 40

MAX_REMEMBERED = 20_000
PAGES_REMEMBERED = 10
"""In each tab. A ref from further back is not found, where a later one is explained as stale."""


@dataclass(frozen=True)
class Identity:
    element_id: int
    tag: str
    document: str
    version: int
    """The inventory's, when this was taken."""
    context: TargetContext
    meaning: dict[str, str]
    surroundings: str
    """The nearest text, for an element in no row. It counts only when choosing a stand-in."""
    panel: int | None = None
    """The panel whose record it would change, if it is in no row."""
    steady_name: Label | None = None
    """For a link or a tab, its name without a badge."""
    without_status: str = ""
    """For the same, its text without a status that it shows."""
    box_text: str = ""
    """What would be its row, were there others like it."""
    is_surface: bool = False
    steady_text: str | None = None
    """For a box that is named only by what it holds, that without its tips and status lines."""

    @property
    def row_id(self) -> int | None:
        return self.context.row_id

    @property
    def sources(self) -> list[int]:
        """The elements whose changes may change what it means."""
        context = self.context
        return [
            self.element_id,
            *(e.id for e in context.row_parts),
            *(label.element.id for label in context.labels),
            *([self.panel] if self.panel else []),
        ]


def identity_of(page: Inventory, element: Element) -> Identity:
    return page.derived(("identity", element.id), lambda: _identify(page, element))


def _identify(page: Inventory, element: Element) -> Identity:
    context, name = context_of(page, element), name_of(page, element)
    row = context.row_parts[-1] if context.row_parts else None
    # The text of a whole region is expected to change, and is not what makes it that region.
    is_container = not element.interactive and len(name) > 200
    meaning = {
        "role": element.role,
        "name": element.name if is_container else name,
        "row": context.row,
        "column": context.column,
        "heading": context.group,
        "state": "on" if element.flags & _TOGGLED else "off",
        **{key: element.attrs.get(key, "") for key in _KEY_ATTRS},
        "value": element.attrs.get("value", "") if element.value is None else "",
        "row's key": (row.attrs.get("data-id") or row.attrs.get("data-key", "")) if row else "",
    }
    box = None if row else next(boxes_around(page, element), None)
    subject = subject_of(page, element) if box else ()
    meaning["panel"] = CELL_BREAK.join(subject)
    surroundings = "" if row else _surroundings(page, element, box)
    unfolds = element.flags & (Flag.EXPANDED | Flag.COLLAPSED)
    leads = (element.role in _LEADING or unfolds) and name and not is_grave(page, element)
    return Identity(
        element.id,
        element.tag,
        page.frame_of(element).document,
        page.version,
        context,
        meaning,
        surroundings,
        box_text=row_text(page, box) if box else surroundings,
        is_surface=is_surface(page, element),
        steady_text=_steady_text(page, element),
        panel=box.id if box and subject else None,
        steady_name=Label(element, name if "aria-label" in element.attrs else label_of(page, element))
        if leads
        else None,
        without_status=_without_status(page, element) if leads else "",
    )


def _without_status(page: Inventory, element: Element) -> str:
    """Empty if it shows none, or nothing else."""
    statuses = {part.id for part in islice(page.walk(element), 1, _NAME_PARTS) if is_message(part)}
    rest = text_cells(page, element, statuses) if statuses and "aria-label" not in element.attrs else ""
    return rest if has_words(rest) else ""


def _steady_text(page: Inventory, box: Element) -> str | None:
    is_named = "aria-label" in box.attrs or "aria-labelledby" in box.attrs
    if is_named or not box.child_ids or (box.interactive and (box.role != "generic" or is_grave(page, box))):
        return None
    if box.name and not box.interactive:
        return None

    def is_aside(part: Element) -> bool:
        return not part.visible or is_message(part, surely=True)

    return timeless("".join(islice(text_runs(page.elements.__getitem__, box, is_aside), _TEXT_RUNS)))


def _surroundings(page: Inventory, element: Element, box: Element | None) -> str:
    near = list(islice(page.ancestors(element), 4))
    nearest = next((up for up in near if row_text(page, up) not in ("", text_of(page, element))), None)
    is_panel = box and (element.role == "searchbox" or standing(page, box) is not Standing.RECORD)
    panel = box if is_panel else None
    if not (panel or is_grave(page, element)):
        has_news = nearest and nearest.tag != "body" and shows_news(page, nearest)
        panel = nearest if has_news else next(filter(panel_word, near), None)
    if not panel:
        return row_text(page, nearest) if nearest else ""
    # A panel is known by its markup, or by its title where the next has the same controls.
    title = row_text(page, panel).partition(CELL_BREAK)[0] if has_counterpart(page, panel, element) else ""
    icon = "" if has_words(element.name) else icon_words(page, element)
    return " ".join([panel.tag, panel_word(panel), title, icon])


def _is_same(aspect: str, was: Identity, now: Identity) -> bool:
    before, after = was.meaning[aspect], now.meaning[aspect]
    if before == after or timeless(before) == timeless(after):
        return True
    if aspect == "panel":
        # A line that only comes or goes, as a hint does, names no other record.
        old, new = ({gist(line) for line in side.split(CELL_BREAK) if line} for side in (before, after))
        return not (old - new and new - old) and bool(old) == bool(new)
    if aspect == "column":
        return was.context.column_key == now.context.column_key
    if aspect != "heading":
        return False
    if was.context.row or was.context.column:
        return was.context.group_key == now.context.group_key
    # For a control that is in no record, a heading that has come since takes nothing from the others.
    remaining = iter(now.context.group_key)
    if was.meaning["role"] != "textbox":
        return all(key in remaining for key in was.context.group_key)
    # An editor's box may add to its name what the editor has put out.
    return all(any(f"{new} ".startswith(f"{key} ") for new in remaining) for key in was.context.group_key)


def differences(was: Identity, now: Identity, ignoring: Collection[str] = ()) -> list[str]:
    return [
        f"its {aspect} changed from {quote(before, 200)} to {quote(now.meaning[aspect], 200)}"
        for aspect, before in was.meaning.items()
        if aspect not in ignoring and not _is_same(aspect, was, now)
    ]


def lookalikes(page: Inventory, identity: Identity) -> list[Element]:
    """Elements of the same kind and name, in any row."""
    role, tag = identity.meaning["role"], identity.tag

    def by_name() -> dict[str, list[Element]]:
        found: dict[str, list[Element]] = {}
        for element in page.elements.values():
            if element.role == role and element.tag == tag:
                found.setdefault(timeless(name_of(page, element)), []).append(element)
        return found

    return page.derived(("lookalikes", role, tag), by_name).get(timeless(identity.meaning["name"]), [])


def has_twin(page: Inventory, identity: Identity) -> bool:
    """Whether another element has its name and its row."""
    others = (
        other for other in lookalikes(page, identity) if other.id != identity.element_id and other.visible
    )
    return any(context_of(page, other).row == identity.context.row for other in others)


def _has_only_a_new_status(page: Inventory, was: Identity, element: Element) -> bool:
    """What is called a status may be all that tells it from another, and then it counts."""
    now = identity_of(page, element)
    if not was.without_status or was.without_status != now.without_status:
        return False
    if was.meaning["name"] == now.meaning["name"] or changes_named(page, element):
        return False
    others = (other for other in page.elements.values() if other.role == element.role and other.visible)
    return all(other is element or _without_status(page, other) != now.without_status for other in others)


def _excused(page: Inventory, was: Identity, element: Element) -> list[str]:
    """The aspects that read otherwise now, and mean the same."""
    now, excused = identity_of(page, element), []
    if bool(was.context.row) != bool(now.context.row):
        # A record is the same when it becomes the only one of its list, or gets company.
        around = [now.context.row, *(row_text(page, up) for up in islice(possible_rows(page, element), 4))]
        if (before := was.context.row or was.box_text) and timeless(before) in map(timeless, around):
            excused += ["row", "row's key", "panel"]
    has_same_text = was.steady_text is not None and was.steady_text == now.steady_text
    if was.is_surface or now.is_surface or has_same_text or _has_only_a_new_status(page, was, element):
        excused.append("name")
    old, new = was.steady_name, now.steady_name
    names = was.meaning["name"], now.meaning["name"]
    is_recounted = names[0] != names[1] and len({"".join(filter(str.isalpha, name)) for name in names}) == 1
    if old and new and is_recounted and gist(old.text) == key_of(page, new):
        excused.append("name")
    return excused


def relocate(page: Inventory, identity: Identity, ignoring: Collection[str] = ()) -> Element | None:
    """The element itself if it still means the same, or else the one that has taken its place."""
    element = page.elements.get(identity.element_id)

    def means_the_same(candidate: Element) -> bool:
        excused = [*ignoring, *_excused(page, identity, candidate)]
        return not differences(identity, identity_of(page, candidate), excused)

    if element and means_the_same(element):
        return element

    def stands_in(candidate: Element) -> bool:
        now = identity_of(page, candidate)
        # A twin that was there all along is another thing, however alike.
        parts = now.context.row_parts or [candidate]
        return (
            any(page.touched_at(part) > identity.version for part in parts)
            and now.document == identity.document
            and means_the_same(candidate)
            and now.context.group_key == identity.context.group_key
            and (
                bool(now.context.row) != bool(identity.context.row)
                or timeless(now.surroundings) == timeless(identity.surroundings)
            )
        )

    stand_ins = list(islice(filter(stands_in, lookalikes(page, identity)), 2))
    return stand_ins[0] if len(stand_ins) == 1 else None


def what_became_of(page: Inventory, identity: Identity) -> str:
    if element := page.elements.get(identity.element_id):
        return "; ".join(differences(identity, identity_of(page, element)))
    if any(frame.document == identity.document for frame in page.frames.values()):
        return "it was removed from the page"
    return "its page is no longer the one in this tab"


def _place_of(identity: Identity) -> list[str]:
    """What tells it from its twins, apart from the text of the box that it is in."""
    context = identity.context
    lead = context.row.partition(CELL_BREAK)[0] if context.row_parts[1:] else ""
    return [timeless(lead), *context.column_key, *context.group_key]


@dataclass
class Sighting:
    identity: Identity
    own_change: Identity | None = None
    """What the agent's own actions have made of it since, as their diffs told."""
    outdated: bool = False
    """Something else has changed it, so no later diff tells the whole story."""


class Memory:
    """What one agent last saw of each element that it was shown."""

    def __init__(self) -> None:
        self._sightings: dict[int, Sighting] = {}
        self._visits: WeakKeyDictionary[Inventory, list[tuple[str, set[int]]]] = WeakKeyDictionary()
        """By tab, oldest first: each top document, and the ids that were seen in it."""

    def _seen_on(self, page: Inventory) -> set[int]:
        visits, document = self._visits.setdefault(page, []), page.top.document if page.top else ""
        if not visits or visits[-1][0] != document:
            visits.append((document, set()))
        if len(visits) > PAGES_REMEMBERED:
            for element_id in visits.pop(0)[1]:
                self._sightings.pop(element_id, None)
        return visits[-1][1]

    def see(self, page: Inventory, element: Element) -> None:
        self._seen_on(page).add(element.id)
        self._sightings.pop(element.id, None)
        self._sightings[element.id] = Sighting(identity_of(page, element))
        if len(self._sightings) > MAX_REMEMBERED:
            oldest = next(iter(self._sightings))
            del self._sightings[oldest]
            self._seen_on(page).discard(oldest)

    def identity(self, element_id: int) -> Identity | None:
        sighting = self._sightings.get(element_id)
        return sighting.identity if sighting else None

    def resolve(self, page: Inventory, element_id: int) -> Element | None:
        """What the agent means by a ref, if that is still on the page."""
        sighting = self._sightings.get(element_id)
        if sighting is None:
            return page.elements.get(element_id)
        found = relocate(page, sighting.identity)
        return found or (relocate(page, sighting.own_change) if sighting.own_change else None)

    def note_changes(
        self, page: Inventory, changed: Collection[int], *, own: bool, successors: Mapping[int, int] = {}
    ) -> None:
        """`own` changes are those that the agent's action made and its reply spelled out.

        `successors` are the elements that such a change drew in place of others, by the ids of those.
        """
        touched = page.with_ancestors(changed)
        affected = [
            (sighting, identity_of(page, page.elements[element_id]))
            for element_id, sighting in self._sightings.items()
            if element_id in page.elements and not touched.isdisjoint(sighting.identity.sources)
        ]
        for sighting in self._sightings.values() if successors else ():
            if successor := successors.get((sighting.own_change or sighting.identity).element_id):
                affected.append((sighting, identity_of(page, page.elements[successor])))
        # In a list drawn by position, removing a row gives its button to the next row.
        seen = (sighting.identity for sighting in self._sightings.values()) if affected else ()
        seen_rows = {(identity.document, identity.meaning["row"]): identity.row_id for identity in seen}
        for sighting, now in affected:
            row = now.meaning["row"]
            is_new_row = row != sighting.identity.meaning["row"]
            took_over = is_new_row and seen_rows.get((now.document, row), now.row_id) != now.row_id
            if _place_of(now) != _place_of(sighting.identity):
                twins = (other for other in lookalikes(page, now) if other.id != now.element_id)
                took_over = took_over or any(twin.visible for twin in twins)
            if own and not sighting.outdated and not took_over:
                sighting.own_change = now
            elif differences(sighting.own_change or sighting.identity, now):
                sighting.outdated = True
