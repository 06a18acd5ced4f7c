"""What one pass over a page finds of its controls, regions and headings."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from tabwarden.page.context import is_region
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import TOP_FRAME, Inventory
from tabwarden.page.roles import WIDGETS
from tabwarden.text import inert, shorten

ANNOUNCEMENTS = frozenset({"alert", "status"})
_LABELS = frozenset({"label", "caption", "legend"})
_LOOSE_TEXT = 700
_COMMONEST = 6


@dataclass
class Survey:
    """What one pass over a page finds: only what is visible, and in no restricted frame."""

    visible: list[Element]
    controls: list[Element]
    regions: list[Element]
    headings: list[Element]
    announcements: list[Element]
    sorted_by: list[Element]
    """The headers of the columns by which tables are sorted."""
    roles: Counter[str]
    tags: Counter[str]

    def loose_text(self, page: Inventory) -> list[Element]:
        """The lines of prose on a page that has little of it, such as instructions or an error."""
        found: dict[int, Element] = {}
        size = 0
        for element in self.visible:
            if not element.own_text:
                continue
            lineage = [element, *islice(page.ancestors(element), 6)]
            if any(e.interactive or e.role == "heading" or e.tag in _LABELS for e in lineage):
                continue
            block = next((e for e in lineage if e.flags & Flag.BLOCK), element)
            line = block if block.own_text else element
            size += len(element.own_text)
            if size > _LOOSE_TEXT:
                return []
            found[line.id] = line
        return list(found.values())


def survey_of(page: Inventory, restricted: Collection[int]) -> Survey:
    left_out = frozenset(restricted)
    return page.derived(("survey", left_out), lambda: _take(page, left_out))


def _is_echo(page: Inventory, control: Element) -> bool:
    """A custom element that only wraps a real control of the same name."""
    if control.role != "generic" or not control.flags & Flag.SHADOW_HOST or not control.name:
        return False
    inside = (part for part in islice(page.walk(control), 1, 6) if part.visible)
    return any(part.role in WIDGETS and part.name == control.name for part in inside)


def _take(page: Inventory, restricted: frozenset[int]) -> Survey:
    visible = [e for e in page.elements.values() if e.flags & Flag.VISIBLE and e.id not in restricted]
    marked = [e for e in visible if e.role not in ("generic", "none") or e.id in page.hosted]
    roles = Counter([element.role for element in marked])
    del roles["generic"], roles["none"]
    return Survey(
        visible=visible,
        controls=[
            e for e in visible if e.flags & Flag.INTERACTIVE and e.tag != "option" and not _is_echo(page, e)
        ],
        regions=[e for e in marked if is_region(e) or e.id in page.hosted],
        headings=[element for element in marked if element.role == "heading"],
        announcements=[element for element in marked if element.role in ANNOUNCEMENTS],
        sorted_by=[element for element in marked if element.sort_order],
        roles=roles,
        tags=Counter([element.tag for element in visible]),
    )


def controls_of(page: Inventory, restricted: Collection[int]) -> list[Element]:
    return survey_of(page, restricted).controls


def title_of_page(page: Inventory) -> str:
    parts = page.children(page.elements[page.frames[TOP_FRAME].root])
    return next((e.own_text for part in parts for e in page.children(part) if e.tag == "title"), "")


def vocabulary(page: Inventory, restricted: Collection[int]) -> str:
    def commonest(words: Counter[str]) -> str:
        return ", ".join(f"{inert(shorten(word, 30))} {n}" for word, n in words.most_common(_COMMONEST))

    survey = survey_of(page, restricted)
    return f"roles: {commonest(survey.roles)}\ntags: {commonest(survey.tags)}"
