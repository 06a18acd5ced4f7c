"""Sends an action's gestures to the browser, all within one observation."""

from collections.abc import Callable

from tabwarden.calls.observation import Observation
from tabwarden.calls.settled import Settled
from tabwarden.errors import Failed, Refused
from tabwarden.page.element import Element
from tabwarden.tools.act.binding import ATTEMPTS, Binding, Needs
from tabwarden.tools.act.os_input import perform_for_real

_PATIENCE = 6


class Hand:
    def __init__(self, observation: Observation, *, verify: bool, is_real: bool = False) -> None:
        self.observation = observation
        self.view = observation.view
        self._verify, self._is_real = verify, is_real
        self.has_acted = False

    async def do(self, target: Binding, kind: str, **details: object) -> Settled:
        """The target must have been made ready."""
        settled = await self._send(target, kind, details)
        for _ in range(ATTEMPTS):
            # The page's guard swallowed it whole, so looking again and resending is not doing it twice.
            if settled.delivery not in ("missed", "changed") or self._is_real:
                break
            await self.view.mirror.sync()
            await target.get_ready(stakes_too=target.binds_stakes)
            settled = await self._send(target, kind, details)
        if settled.delivery in ("missed", "changed", "astray"):
            what = "changed" if settled.delivery == "changed" else "moved, or was covered,"
            raise Refused("changed", f"{target.title} {what} just as the input landed, so it was held back.")
        self.has_acted = True
        return settled

    async def _send(self, target: Binding, kind: str, details: dict[str, object]) -> Settled:
        gesture = {"kind": kind, "point": target.aimed_at, **details}
        if self._is_real:
            return await self.observation.absorb(perform_for_real(target, gesture, verify=self._verify))
        performing = self.view.mirror.request(
            "perform", target=target.address, gesture=gesture, first=not self.has_acted, verify=self._verify
        )
        return await self.observation.absorb(performing)

    async def click(
        self, target: Binding, button: str = "left", count: int = 1, modifiers: int = 0
    ) -> Settled:
        return await self.do(target, "click", button=button, count=count, modifiers=modifiers)

    async def reach(self, element: Element, needs: Needs) -> Binding:
        """A further target within the same action, such as an option of the list that it opened."""
        binding = await Binding.of(self.view, element, needs)
        await binding.get_ready(stakes_too=False)
        if binding.stakes.submits:
            raise Failed(
                f"{binding.title} would submit a form, which this call did not ask for. Click it yourself."
            )
        return binding

    async def look(self, target: Binding) -> Element | None:
        """The target as it is now, unless the page cannot be asked or it has gone."""
        if self.observation.interrupted:
            return None
        await self.view.mirror.sync(sweep=True)
        return self.view.page.elements.get(target.element.id)

    async def wait_until(self, is_there: Callable[[], bool]) -> None:
        """For what a gesture brings about a little later, such as suggestions after a pause in typing."""
        mirror = self.view.mirror
        for _ in range(_PATIENCE):
            await mirror.sync(sweep=True)
            if (
                is_there()
                or not (await self.observation.absorb(mirror.request("settle", grace=True))).stirred
            ):
                return
