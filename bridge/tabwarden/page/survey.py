"""What one pass over a page finds for its outline. It is kept until the page changes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from tabwarden.page.context import is_region
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory

ANNOUNCEMENTS = frozenset({"alert", "status"})
_LOOSE_TEXT = 700


@dataclass
class Survey:
    """Only what is visible, and in no veiled frame."""

    visible: list[Element]
    controls: list[Element]
    regions: list[Element]
    headings: list[Element]
    announcements: list[Element]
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
            if any(
                e.interactive or e.role == "heading" or e.tag in ("label", "caption", "legend")
                for e in lineage
            ):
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


def _take(page: Inventory, restricted: frozenset[int]) -> Survey:
    visible = [e for e in page.elements.values() if e.flags & Flag.VISIBLE and e.id not in restricted]
    marked = [e for e in visible if e.role not in ("generic", "none") or e.id in page.hosted]
    roles = Counter([element.role for element in marked])
    del roles["generic"], roles["none"]
    return Survey(
        visible=visible,
        controls=[e for e in visible if e.flags & Flag.INTERACTIVE and e.tag != "option"],
        regions=[e for e in marked if is_region(e) or e.id in page.hosted],
        headings=[element for element in marked if element.role == "heading"],
        announcements=[element for element in marked if element.role in ANNOUNCEMENTS],
        roles=roles,
        tags=Counter([element.tag for element in visible]),
    )
