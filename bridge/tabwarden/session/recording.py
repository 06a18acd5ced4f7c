"""A recording, opened for looking through. Steps, pages and logs are decoded only when they are wanted."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.policy.cards import Intent
from tabwarden.protocol.events import LogEntry
from tabwarden.reply import Reply
from tabwarden.session.events import Event, Logged, PagePatched, StepFinished, StepPlanned, Tab
from tabwarden.session.files import is_live
from tabwarden.session.journal import Journal, Row, damage, decode
from tabwarden.session.state import MAX_LOG, SessionState, StepRecord, ToolList

_CUT_OFF = "unknown: The recording ends during this step, which may or may not have taken effect."


class Recording:
    """It keeps no file open, so any thread may use it, and a live session can still end cleanly."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.state = SessionState()
        """As at the end, but with no pages, logs or waiting cards. Its steps are in order."""
        self.session_events: list[Event] = []
        """The events that are about no step, page or log: modes, grants, agents, tabs and the like."""
        self.seq = 0
        self.live = False
        self._step_rows: defaultdict[int, list[Row]] = defaultdict(list)
        self._surroundings: dict[int, tuple[dict[int, Tab], dict[int, ToolList]]] = {}
        self._log_rows: defaultdict[int | None, list[Row]] = defaultdict(list)
        self._last_page: dict[int, Event] = {}
        """Its patches by `seq`: the next page that is wanted mostly has the same."""
        self._last_log: dict[int, Logged] = {}
        if not self.refresh():
            raise no_events(path)

    def refresh(self) -> bool:
        """Takes in what has been written since, and says whether there was any."""
        was_live, self.live = self.live, is_live(self.path)
        with closing(Journal.open(self.path)) as journal:
            rows = journal.rows("seq > :seq AND kind != 'page_patched'", seq=self.seq)
        just_ended = was_live and not self.live
        advanced = {number for number in self._step_rows if self.ending_of(number)} if just_ended else set()
        for row in rows:
            if row.step is not None:
                self._step_rows[row.step].append(row)
                self._surroundings[row.step] = self.state.tabs, self.state.tools
                advanced.add(row.step)
            elif row.kind == "logged":
                self._log_rows[row.tab].append(row)
            else:
                self.session_events.append(decode(self.path, row))
                self.state.apply(self.session_events[-1])
            self.seq = row.seq
        steps = self.state.steps | {number: self._unread(number) for number in advanced}
        self.state.steps = {number: steps[number] for number in sorted(steps)}
        return bool(rows or advanced)

    def _unread(self, number: int) -> StepRecord:
        rows = self._step_rows[number]
        return StepRecord.unread(number, rows[0].at, rows[-1].seq, self.read_step)

    def events_of(self, number: int) -> list[Event]:
        """A step's own events: each intent, card and decision, the dispatch and the result."""
        rows = self._step_rows[number]
        events = [decode(self.path, row) for row in rows]
        if not isinstance(events[0], StepPlanned):
            raise damage(self.path, rows[0], "belongs to a step whose beginning is missing")
        ending = self.ending_of(number)
        return [*events, ending] if ending else events

    def ending_of(self, number: int) -> StepFinished | None:
        """For a step that was dispatched and will never have a result: what stands in for one."""
        rows = self._step_rows[number]
        kinds = {row.kind for row in rows}
        if self.live or "step_finished" in kinds or "step_dispatched" not in kinds:
            return None
        return _unknown(number, rows[-1], "unknown", _CUT_OFF)

    def fold_step(self, number: int, events: list[Event]) -> StepRecord:
        tabs, tools = self._surroundings[number]
        state = SessionState(tabs=tabs, tools=tools)
        for event in events:
            state.apply(event)
        return state.steps[number]

    def read_step(self, number: int) -> StepRecord:
        """A damaged step says so in its own row, and the others can still be looked at."""
        try:
            return self.fold_step(number, self.events_of(number))
        except TabwardenError as error:
            last = self._step_rows[number][-1]
            intent = Intent(verb="?", subject="(this step's record is corrupt)", call_class="commit")
            result = _unknown(number, last, "damaged", str(error))
            return StepRecord(
                number, last.at, "", "", intent, last.seq, *self._surroundings[number], result=result
            )

    def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        """The patches that add up to a tab's page as it was at an event."""
        with closing(Journal.open(self.path)) as journal:
            rows = journal.page_rows(tab_id, seq)
        patches = {row.seq: self._last_page.get(row.seq) or decode(self.path, row) for row in rows}
        self._last_page = patches
        return [event for event in patches.values() if isinstance(event, PagePatched)]

    def log_at(self, tab_id: int, seq: int) -> list[LogEntry]:
        """A tab's log as it was at an event."""
        known, batches, size = self._last_log, {}, 0
        for row in reversed(self._log_rows[tab_id]):
            if size >= MAX_LOG:
                break
            if row.seq <= seq and isinstance(event := known.get(row.seq) or decode(self.path, row), Logged):
                batches[row.seq] = event
                size += len(event.entries)
        self._last_log = batches
        return [entry for event in reversed(batches.values()) for entry in event.entries][-MAX_LOG:]


def _unknown(number: int, last: Row, outcome: str, text: str) -> StepFinished:
    reply = Reply(status="unknown", text=text)
    return StepFinished(seq=last.seq, at=last.at, step=number, reply=reply, outcome=outcome, elapsed_ms=0)


def no_events(path: Path) -> TabwardenError:
    return TabwardenError(
        f"{path} holds no events. If it was copied while its bridge ran, or after that was killed, "
        f"copy {path.name}-wal along with it."
    )
