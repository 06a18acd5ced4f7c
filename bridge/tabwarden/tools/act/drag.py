"""A drag, which is judged by what lasts once the thing dragged has come to rest."""

from collections.abc import Iterator

from tabwarden.page.context import text_under
from tabwarden.page.element import Element, parse_ref
from tabwarden.page.inventory import ChangeLog
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Fact
from tabwarden.protocol.commands import Settle
from tabwarden.protocol.input import DragGesture
from tabwarden.protocol.page import DragEnd, DropSpot, EndDrag
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.details import context_in_words
from tabwarden.tools.act.driver import InputDriver, bits_of
from tabwarden.tools.act.target import Actionability, ResolvedTarget
from tabwarden.tools.act.twins import Twin, twins_on
from tabwarden.tools.locators import resolve, resolve_point

_SPRING_MS = 1200
"""How long a page that has set a timer is given to put a thing back."""
_NOTICES = ("alert", "alertdialog", "status", "tooltip")
_NOT_LIFTED = "Nothing lasting came of it. If it has a handle, drag that."


def _additions(log: ChangeLog, holder: int) -> Iterator[Element]:
    """The new children of what has grown. A redraw adds none, and what joins the body is a tip or a toast."""
    page = log.page
    for old in filter(None, log.before.values()):
        new = page.elements.get(old.id)
        if (
            new
            and len(new.child_ids) > len(old.child_ids)
            and (new.tag != "body" or holder in (new.id, page.parents.get(new.id)))
        ):
            yield from (child for child in page.children(new) if child.visible and log.is_new(child.id))


class DragAction(Action):
    # Pressing and releasing on one element is also a click on it.
    actionability = Actionability(use="press", itself=True)
    destination: ResolvedTarget

    async def prepare(self) -> None:
        args = self.args
        if args.to_ref:
            element, point = await resolve(self.view, args.to_ref), None
        else:
            element, point = await resolve_point(self.view, args.to_x or 0, args.to_y or 0)
        needs = Actionability(pointer=False, enabled=False)
        self.destination = await ResolvedTarget.of(self.view, element, needs, point)
        await self._refuse_if_unreachable()

    async def _refuse_if_unreachable(self) -> None:
        source, to = self.target.address, self.destination.address
        if to.point:
            return
        asked = DropSpot(dragged=source.node if source.document == to.document else None)
        spot = await self.view.mirror.ask_about(self.destination.element, asked)
        if not (spot.point or spot.untried):
            raise self.destination.out_of_reach(to.document, spot.cover)

    @property
    def detail(self) -> str:
        args = self.args
        return f"to {self.destination.title}" + ("" if args.to_ref else f" at {args.to_x:g}, {args.to_y:g}")

    @property
    def scene(self) -> Element:
        return self.destination.element

    def twins(self) -> list[Twin]:
        return [*super().twins(), *twins_on(self.view.page, self.destination.element, "drag")]

    def facts(self) -> list[Fact]:
        return [
            Fact(label="drop on", text=self.destination.title + context_in_words(self.destination.hit)),
            *super().facts(),
        ]

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        await self.destination.verify(details_too=False)
        await self._refuse_if_unreachable()
        observation, words = driver.observation, self._words_of(self.target.element)
        gesture = DragGesture(to=self.destination.address, modifiers=bits_of(self.args.modifiers))
        settled = await driver.do(self.target, gesture)
        if not self.args.verify:
            return None
        end = await self._come_to_rest(driver, _SPRING_MS if settled.set_timer or settled.requests else 0)
        if (
            end
            and end.fate == "stayed"
            and end.was_carried
            and not await self._has_arrived(driver, end, words)
        ):
            await observation.absorb(self.view.mirror.send(Settle(grace=True)))
            end = await self._come_to_rest(driver, 0)
        if end is None or end.fate == "gone":
            return None
        if end.fate == "astray":
            return ReadBack(
                "failed", "It changed places in its own list, and did not go where it was dropped."
            )
        if end.fate == "moved":
            return ReadBack("confirmed")
        if end.fate == "shifted" and not end.was_carried:
            # A splitter moves by its neighbour's style. So does all below a banner that grows by itself.
            await observation.has_changed_page(self.is_effect)
            is_restyled = any(change.field == "@style" for change in observation.evidence.diff.visual)
            return ReadBack("confirmed") if is_restyled else None
        if not end.was_carried:
            observation.evidence.noop_remark = _NOT_LIFTED
            return None
        return None if await self._has_arrived(driver, end, words) else self._sprang_back(driver, end)

    async def _come_to_rest(self, driver: InputDriver, quiet: int) -> DragEnd | None:
        observation, mirror = driver.observation, self.view.mirror
        if observation.interrupted or observation.settled.committed:
            return None
        end = await mirror.send(EndDrag(document=self.target.identity.document, quiet=quiet))
        # A page may save the new order only once its items have stopped sliding.
        await observation.absorb(mirror.send(Settle()))
        return None if observation.interrupted else end

    def _words_of(self, element: Element) -> str:
        return text_under(self.view.page.elements.__getitem__, element)

    async def _has_arrived(self, driver: InputDriver, end: DragEnd, words: str) -> bool:
        """Whether the drop has left something behind, though the thing dragged is where it was."""
        page, observation = self.view.page, driver.observation
        await observation.has_changed_page(self.is_effect)
        evidence = observation.evidence
        if evidence.navigation or evidence.new_document or evidence.opened:
            return True
        under, holder, log = self.target.element_for(end.under), self.destination.element.id, observation.log
        at_drop = page.with_ancestors([under.id]) if under else set()
        around = page.with_ancestors([holder])

        def is_notice(element: Element) -> bool:
            lineage = (element, *page.ancestors(element))
            return any(up.role in _NOTICES and up.id not in around for up in lineage)

        def is_copy(element: Element) -> bool:
            return element.id in at_drop or bool(words and self._words_of(element) == words)

        if any(is_copy(element) and not is_notice(element) for element in _additions(log, holder)):
            return True
        # What a tray says of a thing that has sprung back may well be a refusal.
        if end.left_its_place or holder in page.with_ancestors([self.target.element.id]):
            return False
        changes = evidence.diff.structure + evidence.diff.content
        told = (c for c in changes if c.kind in ("added", "shown") or c.field in ("text", "value"))
        changed = filter(None, (page.elements.get(parse_ref(change.ref) or 0) for change in told))
        return any(holder in page.with_ancestors([e.id]) and not is_notice(e) for e in changed)

    def _sprang_back(self, driver: InputDriver, end: DragEnd) -> ReadBack:
        evidence, requests = driver.observation.evidence, driver.observation.settled.requests
        back = "It sprang back to where it was" if end.left_its_place else "It is still where it was"
        if any(request.is_write and (request.error or (request.status or 0) >= 400) for request in requests):
            return ReadBack("failed", f"{back}, and the page's request failed.")
        if evidence.writes or evidence.blind:
            return ReadBack(
                "unverifiable", f"{back}, but the page sent a request. Check before you repeat this."
            )
        changes = evidence.diff.structure + evidence.diff.content
        if any(not (change.field or "").startswith("@") for change in changes):
            return ReadBack("unverifiable", f"{back}. Judge by what else changed whether the drop was taken.")
        return ReadBack(
            "failed" if end.left_its_place else "suspected_noop", f"{back}: the drop was not taken."
        )
