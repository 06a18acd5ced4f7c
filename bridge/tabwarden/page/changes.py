"""Remembers how a page was, at the cost of only what has changed since."""

from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory, Patch


class ChangeLog:
    def __init__(self, page: Inventory) -> None:
        self.page = page
        self.restart()

    def restart(self) -> None:
        """Makes the page as it is now the one to compare with."""
        self.before: dict[int, Element | None] = {}
        """Each changed element as it was, or None if it is new."""
        self.url = self.page.url
        self.frame_roots = {host: frame.root for host, frame in self.page.hosted.items()}
        self.replaced = False
        """Whether the tab has another document now, which leaves nothing to compare."""

    def note(self, patch: Patch) -> None:
        """Call before the patch is applied."""
        if patch.reset or self.replaced:
            self.before, self.replaced = {}, True
            return
        for element in patch.elements:
            self.before.setdefault(element.id, self.page.elements.get(element.id))
        for gone in patch.removed:
            if self.before.setdefault(gone, self.page.elements[gone]) is None:
                del self.before[gone]

    def old(self, element_id: int) -> Element:
        return self.before.get(element_id) or self.page.elements[element_id]

    def is_new(self, element_id: int) -> bool:
        return element_id in self.before and self.before[element_id] is None
