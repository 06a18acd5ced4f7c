"""Keeps a waiting card true while the operator changes the fields that it shows."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.calls.step import Step
from tabwarden.calls.tool import PreparedCall, VisitNeeded
from tabwarden.errors import CallError

_PAUSE = 0.3
"""Seconds between two looks at a page that keeps changing."""


@dataclass
class Renewal:
    """Only the operator's input renews a card. After any other change, approving it is refused."""

    _step: Step
    _browser: Browser
    _since: float = field(default_factory=time.perf_counter)
    """The operator's input from before this is on the card."""

    def restart(self) -> None:
        self._since = time.perf_counter()

    def _mirror_of(self, prepared: PreparedCall) -> Mirror | None:
        return self._browser.mirrors.get(prepared.intent.tab_id or 0) if prepared.renew else None

    async def renewed(self, prepared: PreparedCall) -> PreparedCall | None:
        """The call as it stands, if the operator has used its tab and a field on its card has changed."""
        mirror, now = self._mirror_of(prepared), time.perf_counter()
        if not (mirror and prepared.renew and mirror.touches.until > self._since):
            return None
        # Halfway through an edit, the button may be disabled.
        with suppress(CallError, VisitNeeded):
            if renewed := await prepared.renew():
                self._since = now
                return renewed
        return None

    async def watch(self, prepared: PreparedCall) -> PreparedCall | None:
        """Waits until the call has been renewed. None if it cannot be."""
        if not (mirror := self._mirror_of(prepared)):
            return None
        await mirror.touches.wait_for_one_after(self._since)
        # A choice in a dropdown, or the page's answer to an edit, comes with no further touch.
        seen = None
        while True:
            await mirror.touches.wait_for_rest()
            await self._browser.resumed.wait()
            if mirror.dirty.is_set() or seen != (mirror.page.version, mirror.touches.until):
                touched = mirror.touches.until
                try:
                    if renewed := await self.renewed(prepared):
                        return renewed
                finally:
                    self._step.unlock()
                seen = (mirror.page.version, touched)
            await asyncio.sleep(_PAUSE)
