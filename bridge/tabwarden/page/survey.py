"""What one pass over a page finds for its outline. It is kept until the page changes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from tabwarden.page.context import is_region
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import TOP_FRAME, Frame, Inventory

ANNOUNCEMENTS = frozenset({"alert", "status"})
_LOOSE_TEXT = 700


@dataclass
class Survey:
    """Only what is visible, and in no veiled frame."""

    veiled: frozenset[int]
    frames: list[Frame]
    visible: list[Element] = field(default_factory=list)
    controls: list[Element] = field(default_factory=list)
    regions: list[Element] = field(default_factory=list)
    headings: list[Element] = field(default_factory=list)
    announcements: list[Element] = field(default_factory=list)
    roles: Counter[str] = field(default_factory=Counter)
    tags: Counter[str] = field(default_factory=Counter)

    def take(self, page: Inventory) -> None:
        # Plain integers, since each operation on a Flag costs as much as the rest of the loop.
        visible, interactive = int(Flag.VISIBLE), int(Flag.INTERACTIVE)
        self.visible = [e for e in page.elements.values() if e.flags & visible and e.id not in self.veiled]
        self.controls = [e for e in self.visible if e.flags & interactive and e.tag != "option"]
        self.tags = Counter([element.tag for element in self.visible])
        marked = [e for e in self.visible if e.role not in ("generic", "none") or e.id in page.hosted]
        self.roles = Counter([element.role for element in marked])
        del self.roles["generic"], self.roles["none"]
        self.regions = [e for e in marked if is_region(e) or e.id in page.hosted]
        self.headings = [element for element in marked if element.role == "heading"]
        self.announcements = [element for element in marked if element.role in ANNOUNCEMENTS]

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


def survey_of(page: Inventory, veiled: Collection[int]) -> Survey:
    wanted = Survey(frozenset(veiled), list(page.frames.values()))
    if page.top is None:
        return wanted
    cache, root = page.cache("survey"), page.frames[TOP_FRAME].root
    kept: Survey | None = cache.get(root)
    if kept and (kept.veiled, kept.frames) == (wanted.veiled, wanted.frames):
        return kept
    wanted.take(page)
    cache[root] = wanted
    return wanted
