"""Records each change that reaches a site, whether or not its write had a card, and the server's answer."""

import asyncio
import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from tabwarden.browser.tabs import Browser
from tabwarden.policy.cards import FieldChange
from tabwarden.policy.changes.background import is_impersonal, is_own_state
from tabwarden.policy.changes.fields import SentWrite, sent_write
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.changes.wording import changes_of
from tabwarden.policy.writes import Write
from tabwarden.protocol.events import LogEntry, WritePassed
from tabwarden.secrets.vault import Vault
from tabwarden.session.events import ChangeAnswered, ChangeSent
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.changing_gets import ChangingGets
from tabwarden.supervision.interception import Cause, Causes
from tabwarden.supervision.page_data import Outgoing, PageData
from tabwarden.tasks import Tasks

_KEPT = 500


@dataclass(eq=False)
class Released:
    """A write that has left, for whoever checks what came of an action."""

    write: SentWrite
    agent: str
    began: float
    answer: asyncio.Future[LogEntry]


@dataclass
class Receipt:
    _browser: Browser
    _causes: Causes
    _gets: ChangingGets
    _data: PageData
    _recorder: Recorder
    _vault: Vault
    _tasks: Tasks
    _numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def __post_init__(self) -> None:
        self.released: deque[Released] = deque(maxlen=_KEPT)
        """The latest, also those that changed nothing."""
        self._browser.connection.on(WritePassed, self._on_passed)

    def _on_passed(self, event: WritePassed) -> None:
        write, tab = Write.model_construct(id="", **dict(event)), self._browser.tabs.get(event.tab_id)
        load = self._causes.take_load(write)
        if load or self._gets.judge(write, tab.url if tab else "", ()) is not None:
            self._gets.note_sent(write)
            self.note_unasked(write, load or self._causes.of(write.tab_id), is_load=bool(load))

    def outgoing(self, write: Write) -> Outgoing:
        return self._data.outgoing(write)

    def note_unasked(self, write: Write, cause: Cause | None, *, is_load: bool = False) -> None:
        """For a write with no step. One that no action led to is the page's own, or the person's.

        `is_load`: the agent went straight to it, so the page that the tab shows says nothing of its record.
        """
        tab = self._browser.tabs.get(write.tab_id)
        if write.only_reads or write.is_foreign_beacon([tab.url if tab else ""]):
            return
        is_change = cause and not (write.is_upkeep or write.is_bare_beacon)
        outgoing = self._data.outgoing(write, with_page=bool(is_change) and not is_load)
        outgoing.await_answer()
        if cause and is_change:
            self._tasks.spawn(self._reduce_and_note(outgoing, cause))
        else:
            outgoing.remember()

    async def _reduce_and_note(self, outgoing: Outgoing, cause: Cause) -> None:
        reduction = await outgoing.reduce()
        changes = await outgoing.aside(lambda: changes_of(reduction))
        self.note(outgoing, reduction, changes, cause.step, cause.agent.name, cause.allowed_by)

    def note(
        self,
        outgoing: Outgoing,
        reduction: Reduction,
        changes: list[FieldChange],
        step: int,
        agent: str,
        by: str,
    ) -> int | None:
        """Call as the write is released. Returns its entry's number, if it changes anything."""
        outgoing.remember(reduction)
        write = outgoing.write
        is_routine = (write.is_upkeep or is_own_state(reduction)) and is_impersonal(reduction)
        told = self._vault.hide(sent_write(reduction, is_housekeeping=is_routine), write.tab_id)
        self.released.append(Released(told, agent, outgoing.began, outgoing.answer))
        if outgoing.is_background or not changes:
            return None
        number, connection = next(self._numbers), self._browser.connection
        request = f"{write.method} {write.url}"
        sent = ChangeSent(
            number=number,
            step=step,
            agent=agent,
            allowed_by=by,
            request=request,
            changes=changes,
            write=told,
            tab_id=write.tab_id,
            began=outgoing.began,
            profile=connection.shown_profile(connection.link_of(write.tab_id)),
        )
        self._recorder.emit(self._vault.hide(sent, write.tab_id))
        outgoing.answer.add_done_callback(lambda answer: self._note_answer(number, answer.result()))
        return number

    def _note_answer(self, number: int, entry: LogEntry) -> None:
        self._recorder.emit(ChangeAnswered(number=number, status=entry.status, error=entry.error))

    def take_back(self, number: int) -> None:
        """Its release failed, so it never left."""
        self._recorder.emit(ChangeAnswered(number=number, is_unsent=True))
