"""Takes in the extension's lists of page tools, and passes them on to the recording and the consoles."""

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.protocol.events import ToolsReported
from tabwarden.session.events import ToolsListed
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.interception import Causes
from tabwarden.supervision.policy_store import PolicyStore


class ToolFeed:
    def __init__(self, browser: Browser, store: PolicyStore, causes: Causes, recorder: Recorder) -> None:
        self._browser, self._store, self._causes, self._recorder = browser, store, causes, recorder
        browser.connection.on(ToolsReported, self._reported)
        store.listeners.append(self._publish_all)

    def _reported(self, report: ToolsReported) -> None:
        mirror = self._browser.mirrors.get(report.tab_id)
        if mirror and mirror.tab_id not in self._browser.given_back:
            cause = self._causes.of(mirror.tab_id) if report.acting else None
            step = mirror.tools.navigating or (cause.step if cause else None)
            mirror.tools.update(report, prompted=step is not None)
            self._publish(mirror, step)

    def _publish_all(self) -> None:
        for mirror in self._browser.mirrors.values():
            if mirror.tools.offers:
                self._publish(mirror, None)

    def _publish(self, mirror: Mirror, step: int | None) -> None:
        listing, tab = mirror.tools, self._browser.tab(mirror.tab_id)
        policy = self._store.policy.in_profile(mirror.link.profile)
        tools = [offer.for_operator(policy, tab) for offer in listing.offers]
        if listing.published != (current := (listing.origin, listing.mechanism, tools)):
            listing.published = current
            self._recorder.emit(
                ToolsListed(
                    tab_id=tab.id, origin=listing.origin, mechanism=listing.mechanism, tools=tools, step=step
                )
            )
