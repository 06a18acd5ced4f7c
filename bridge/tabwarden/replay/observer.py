"""Follows a tab from just before a step until it has done what the recording says, or the time is up."""

import time

from tabwarden.flows import effects
from tabwarden.flows.effects import changes_in
from tabwarden.flows.model import Expected
from tabwarden.page.diff import Comparison
from tabwarden.replay.comparison import Observed, StepComparison, divergence_of
from tabwarden.replay.outcomes import OutcomeCheck
from tabwarden.replay.progress import StepReport
from tabwarden.replay.session import Diverged, ReplaySession
from tabwarden.replay.substitutions import Substitutions
from tabwarden.reply import Change, Reply

_CATCH_UP_SECONDS = 5
"""For what came late in the recording. It may have been the page's own doing, and never come again."""


def _gist(change: Change) -> tuple[str | None, ...]:
    """Its rank depends on what else has changed by then."""
    return change.kind, change.ref, change.name, change.field, change.before, change.after


def _is_like(coarse: Change, recorded: Change) -> bool:
    """A redrawn list has a row's words in it, and that does not show that the row came or went."""
    is_cut = recorded.after or recorded.name.endswith("…")
    fits = is_cut or len(coarse.name) <= len(recorded.name) * 1.5 + 2
    is_loss = (change.kind in ("removed", "hidden") for change in (coarse, recorded))
    return bool(fits) and coarse.role == recorded.role and len(set(is_loss)) == 1


class EffectObserver:
    def __init__(self, session: ReplaySession, substitutions: Substitutions, tab_id: int | None) -> None:
        self._session, self._substitutions, self.tab_id = session, substitutions, tab_id
        self._log = session.change_log(tab_id)
        self._began = time.time()
        self._tabs_before = set(session.own_tabs)
        self._frames = {frame.document for frame in self._log.page.frames.values()} if self._log else set()
        self.outcome, self.is_typing = OutcomeCheck(session, tab_id), False
        session.follow_messages(tab_id)

    @property
    def _popups(self) -> list[int]:
        return [tab for tab in self._session.new_tabs if tab not in self._tabs_before and tab != self.tab_id]

    async def _observe(self, tab_id: int, expected: Expected, observed: Observed, report: StepReport) -> None:
        session, log, reply = self._session, self._log, observed.reply
        view = await session.look(tab_id)
        observed.popups = max(observed.popups, len(self._popups), len(reply.tabs or ()))
        # A step's own write is checked by itself, and a draft or a preview that fails is no evidence.
        of_writes = not (self._substitutions.is_judged_by_writes and (expected.sends or not expected.writes))
        requests = await session.log_since(tab_id, self._began)
        observed.http_errors = list(effects.http_errors_in(requests, of_writes=of_writes))
        if view is None:
            return
        if log is None or log.replaced:
            observed.url, observed.changes = view.page.url, []
            observed.summary = effects.summarize_page(view.page)
            return
        if effects.goes_somewhere(log.url, view.page.url):
            observed.url = view.page.url
        elif expected.navigation and self._substitutions.is_same_address(
            expected.navigation.url, view.page.url
        ):
            # An autosave took it there earlier than it did in the recording.
            observed.url = view.page.url if expected.effect else observed.url
        if expected.navigation and not (observed.url or expected.effect):
            # Chrome's Recorder asserts a frame's navigation as it does the page's.
            loaded = (frame.url for frame in view.frames if frame.document not in self._frames)
            observed.url = next((url for url in loaded if url != "about:blank"), "")
        # What the page was seen to do by itself is no effect. A notice that came and went still is one.
        ambient = {change.ref for change in (reply.diff.ambient if reply.diff else ())}
        comparison = Comparison(log, {}, view.restricted)
        diff = effects.essence_of(comparison.diff)
        if old := [change for change in changes_in(expected.diff) if change.rank is None]:
            known = set(map(_gist, observed.coarse))
            coarse = (change for change in comparison.coarse_changes() if _gist(change) not in known)
            observed.coarse += [change for change in coarse if any(_is_like(change, one) for one in old)]
        fresh = [c for c in changes_in(diff) if c.ref not in ambient or c.field != "text"]
        known = set(map(_gist, observed.changes))
        observed.changes += [change for change in fresh if _gist(change) not in known]
        report.live = diff if diff.mutated else report.live

    async def check(
        self, expected: Expected, reply: Reply, timeout: int, report: StepReport, *, strictly: bool
    ) -> None:
        """Raises Diverged unless the step did what was expected. What it did goes into the report."""
        self.tab_id = tab_id = self.tab_id or reply.tab_id or 0
        report.live = reply.diff and effects.essence_of(reply.diff)
        observed = Observed(reply, changes_in(report.live), is_typing=self.is_typing)
        if reply.navigation and effects.goes_somewhere(reply.navigation.from_, reply.navigation.to):
            observed.url = reply.navigation.to
        comparison, started = StepComparison(expected, observed, self._substitutions), time.monotonic()
        mismatch = None
        # Where steps have writes to show for themselves, one with none is borne out by the next.
        only_sends = expected.effect == "unverifiable" and expected.writes
        strictly &= bool(expected.changes) or only_sends or not self._substitutions.is_judged_by_writes
        async for _ in self._session.attempts(timeout, tab_id):
            await self._observe(tab_id, expected, observed, report)
            mismatch = comparison.mismatch(strictly=strictly)
            is_patient = (
                strictly and time.monotonic() - started < _CATCH_UP_SECONDS and not comparison.has_caught_up
            )
            is_loading = self._is_loading(tab_id, expected, observed)
            if mismatch.is_final if mismatch else not (is_patient or is_loading):
                break
        if mismatch:
            raise Diverged(divergence_of(comparison, mismatch))
        await self.outcome.check(expected, self._substitutions, tab_id, timeout)
        if expected.navigation:
            self._session.note_navigation(tab_id)
        self._session.tabs |= dict(zip(expected.opens, self._popups, strict=False))
        self._learn(expected, observed)

    def _is_loading(self, tab_id: int, expected: Expected, observed: Observed) -> bool:
        """Whether a page that should be judged has an address already, but nothing to read yet."""
        is_due = expected.effect and expected.navigation and expected.navigation.troubles is not None
        is_open = self._session.tab(tab_id) and not self._session.dialog_in(tab_id)
        return bool(is_due and is_open and self._log and self._log.replaced and observed.summary is None)

    def _learn(self, expected: Expected, observed: Observed) -> None:
        if expected.navigation and expected.effect:
            self._substitutions.learn_from_address(expected.navigation.url, observed.url)
        recorded = [*map(effects.text_gained, changes_in(expected.diff)), *expected.later]
        recorded += expected.navigation.lines if expected.navigation else []
        found = [*observed.summary.lines, *observed.summary.records] if observed.summary else observed.gained
        self._substitutions.learn_from_texts(list(filter(None, recorded)), found)
