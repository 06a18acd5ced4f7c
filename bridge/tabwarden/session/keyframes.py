"""Has a page stored whole again now and then, so that redrawing it never needs a long chain of patches."""

from dataclasses import dataclass, field

from tabwarden.page.element import Element
from tabwarden.page.inventory import Patch
from tabwarden.session.events import PagePatched

_PATCH_OVERHEAD = 500
"""Reading any patch takes about as long as reading this many more bytes."""
_ALWAYS_QUICK = 150_000


@dataclass
class _Chain:
    elements: dict[int, Element] = field(default_factory=dict)
    """Shared with the live page, so they cost no memory of their own."""
    first_cost: int = 0
    later_cost: int = 0


class Keyframes:
    """Redrawing costs at most about twice the page, and storing at most about twice its patches."""

    def __init__(self) -> None:
        self._chains: dict[int, _Chain] = {}

    def follow(self, event: PagePatched, size: int) -> PagePatched | None:
        """The whole page, if that should be stored in this patch's place. Follow it in turn."""
        patch = event.patch
        if patch.reset:
            self._chains[event.tab_id] = _Chain(first_cost=size)
        if not (chain := self._chains.get(event.tab_id)):
            return None
        for gone in patch.removed:
            chain.elements.pop(gone, None)
        chain.elements.update((element.id, element) for element in patch.elements)
        chain.later_cost += 0 if patch.reset else size + _PATCH_OVERHEAD
        if chain.later_cost <= max(chain.first_cost, _ALWAYS_QUICK):
            return None
        elements = list(chain.elements.values())
        whole = Patch.model_construct(reset=True, frames=patch.frames, elements=elements)
        return event.model_copy(update={"patch": whole})

    def forget(self, tab_ids: list[int]) -> None:
        for tab_id in tab_ids:
            self._chains.pop(tab_id, None)
