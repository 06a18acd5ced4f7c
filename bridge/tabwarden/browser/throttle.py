"""Keeps a page that logs or renames itself without end from flooding the recording and the console."""

import asyncio
import time
from collections import Counter

from tabwarden.protocol.events import LogEntry
from tabwarden.rates import Allowance, Rate
from tabwarden.session.events import Logged, Tab, TabsChanged
from tabwarden.session.recorder import Recorder
from tabwarden.text import count

TAB_CHANGES = Rate(1000, 20)
LOG_ENTRIES = Rate(20_000, 200)
_CATCH_UP_SECONDS = 1


class EventThrottle:
    """Within its rate, an event is recorded at once. Past it, a summary follows shortly."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._tab_changes, self._log_entries = Allowance(TAB_CHANGES), Allowance(LOG_ENTRIES)
        self._latest: dict[int, Tab] = {}
        self._left_out: Counter[int] = Counter()
        self._timer: asyncio.TimerHandle | None = None

    def tabs_changed(self, changed: list[Tab], removed: list[int], *, may_wait: bool) -> None:
        self._latest |= {tab.id: tab for tab in changed}
        if may_wait and not self._tab_changes.spend():
            self._catch_up_soon()
            return
        for tab_id in removed:
            self._latest.pop(tab_id, None)
            self._left_out.pop(tab_id, None)
        self._record_tabs(removed)

    def logged(self, logged: Logged) -> None:
        if self._log_entries.spend(len(logged.entries)):
            self._recorder.emit(logged)
        else:
            self._left_out[logged.tab_id] += len(logged.entries)
            self._catch_up_soon()

    def catch_up(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        self._record_tabs([])
        while self._left_out:
            tab_id, number = self._left_out.popitem()
            text = f"({count(number, 'line')} not recorded: the limit is {LOG_ENTRIES})"
            notice = LogEntry(kind="console", at=time.time(), level="warning", text=text)
            self._recorder.emit(Logged(tab_id=tab_id, entries=[notice]))

    def _record_tabs(self, removed: list[int]) -> None:
        if self._latest or removed:
            self._recorder.emit(TabsChanged(changed=list(self._latest.values()), removed=removed))
            self._latest = {}

    def _catch_up_soon(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(_CATCH_UP_SECONDS, self.catch_up)
