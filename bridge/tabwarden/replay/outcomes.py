"""Waits for a step's outcome: its write, the server's answer, and what the page then says of its values."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from tabwarden.calls.receipt import Released
from tabwarden.flows.evidence import MESSAGE, Line, carries, is_shown, lines_of, mentions, new_lines, rows_of
from tabwarden.flows.model import Expected, ExpectedLine, ExpectedWrite
from tabwarden.policy.access_requests import path_of
from tabwarden.protocol.input import READING_METHODS
from tabwarden.replay.progress import Divergence
from tabwarden.replay.session import Diverged, ReplaySession
from tabwarden.replay.substitutions import Substitutions
from tabwarden.text import quote

_FULL_LIST = 20
"""Rows from which a list may have more pages."""
_SHOWN = 6


def failure(problem: str, expected: Sequence[str] = (), found: Sequence[str] = ()) -> Diverged:
    return Diverged(
        Divergence(problem=problem, expected=[*expected], found=[*found][:_SHOWN], dispatched=True)
    )


def in_words(sent: Released) -> str:
    values = (quote(found.shown or found.value, 40) for found in sent.write.fields if found.origin != "page")
    return " ".join([sent.write.method, quote(path_of(sent.write.url), 120), ", ".join(values)]).strip()


class OutcomeCheck:
    """Make it just before the step."""

    def __init__(self, session: ReplaySession, tab_id: int | None) -> None:
        page = session.known_page(tab_id)
        self._session, self._before = session, lines_of(page) if page else []
        self._began = time.time()
        self.status: int | None = None
        """Of the server's latest answer."""
        self._is_unchanged = False
        """Its write left a record as it was, so the page has nothing new to show."""

    async def await_write(
        self,
        wanted: str,
        pick: Callable[[], Released | None],
        tab_id: int,
        timeout: int,
        known_status: int = 0,
    ) -> Released:
        """Raises Diverged unless it is sent, and the server takes it."""
        session, sent = self._session, None
        page = session.known_page(tab_id)
        document = page and page.top and page.top.document
        async for _ in session.attempts(timeout, tab_id):
            await session.flush_log(tab_id)
            if (sent := sent or pick()) and (sent.answer.done() or sent.write.method == MESSAGE):
                break
            view = await session.look(tab_id)
            # A page that has been left takes its answers along.
            if sent and view and view.page.top and view.page.top.document != document:
                break
        else:
            others = [*map(in_words, session.unclaimed_writes)][-_SHOWN:] or ["no write"]
            problem = "The server has not answered its write." if sent else "Its write was not sent."
            raise failure(problem, [wanted], [in_words(sent)] if sent else others)
        session.claim(sent)
        answer = sent.answer.result() if sent.answer.done() else None
        self.status = answer.status if answer else None
        if answer and answer.status != known_status and (not answer.status or answer.status >= 400):
            problem = (
                f"The server answered HTTP {answer.status}." if answer.status else "Its write did not arrive."
            )
            raise failure(problem, [wanted], [in_words(sent)])
        self._is_unchanged |= any(found.origin == "kept" for found in sent.write.fields) and not any(
            found.origin == "entered" for found in sent.write.fields
        )
        return sent

    async def await_lines(
        self,
        wanted: Sequence[ExpectedLine],
        tab_id: int,
        timeout: int,
        *,
        as_news: bool,
        is_borne_out: bool = False,
    ) -> None:
        """With `as_news`, a line that was there before the step does not count.

        If another line bears the step out, a row may be on a later page of its list.
        """
        values = {value for line in wanted for value in line.values if value.strip()}
        missing, seen = [*wanted], Counter[Line]()
        async for _ in self._session.attempts(timeout, tab_id):
            if not (view := await self._session.look(tab_id)):
                continue
            lines = lines_of(view.page)
            before = self._before if as_news and not self._is_unchanged else []
            seen |= Counter([*new_lines(lines, before, values), *self._session.passed_messages(view)])
            missing = [line for line in wanted if not is_shown(line, seen.elements())]
            if not missing or (
                (is_borne_out or len(missing) < len(wanted)) and _may_be_on_another_page(missing, lines)
            ):
                return
        said = " and ".join(quote(value, 60) for value in missing[0].values)
        found = [quote(line.text, 200) for line in seen] or ["nothing of the kind"]
        kind = "row" if missing[0].is_row else "line"
        if missing[0].times_alone:
            raise failure(f"The page shows {said} in fewer places than it did.", [said], found)
        raise failure(f"No {'new ' * as_news}{kind} shows {said}.", [said], found)

    async def check(
        self, expected: Expected, substitutions: Substitutions, tab_id: int, timeout: int
    ) -> None:
        """Against a recording."""
        for recorded in expected.changes:
            # Only a hold tells such a GET from the others.
            if recorded.write.method not in READING_METHODS:
                sent = await self._await_recorded(recorded, substitutions, tab_id, timeout)
                if recorded.takes_row:
                    record = sent.write.record or substitutions.text(recorded.write.record)
                    await self._await_removal(record, tab_id, timeout)
        if expected.shows:
            wanted = [
                line.model_copy(update={"values": [*map(substitutions.value, line.values)]})
                for line in expected.shows
            ]
            await self.await_lines(wanted, tab_id, timeout, as_news=bool(expected.changes))

    async def _await_removal(self, record: str, tab_id: int, timeout: int) -> None:
        """Another record may have the same name."""
        if not (had := rows_of(record, self._before)):
            return
        async for _ in self._session.attempts(timeout, tab_id):
            if (view := await self._session.look(tab_id)) and rows_of(record, lines_of(view.page)) < had:
                return
        raise failure(f"{quote(record, 200)} is still there.")

    async def _await_recorded(
        self, recorded: ExpectedWrite, substitutions: Substitutions, tab_id: int, timeout: int
    ) -> Released:
        write, values = recorded.write, [*filter(str.strip, map(substitutions.value, recorded.values))]

        def is_it(sent: Released) -> bool:
            # A draft may have given the record an address by now, so its values count for more.
            is_there = write.method == MESSAGE or substitutions.is_same_address(
                write.url, sent.write.url, query=False
            )
            # And what a draft has stored is no news in the write that follows it.
            drafts = self._session.unclaimed_writes if sent.began >= self._began else []
            writes = [sent.write, *(draft.write for draft in drafts if draft.began < sent.began)]
            has_values = all(any(carries(each, value) for each in writes) for value in values)
            return sent.write.method == write.method and has_values and bool(is_there or values)

        wanted = " ".join(
            [write.method, quote(path_of(write.url), 120), ", ".join(quote(v, 40) for v in values)]
        )
        return await self.await_write(
            wanted.strip(),
            lambda: next(filter(is_it, self._session.unclaimed_writes), None),
            tab_id,
            timeout + round(recorded.delay * 1000),
            recorded.status or 0,
        )


def _may_be_on_another_page(missing: list[ExpectedLine], lines: list[Line]) -> bool:
    """Whether they are rows of a list that is full, and has no row for their record."""
    rows = [line.text for line in lines if line.is_row]
    return len(rows) > _FULL_LIST and all(
        line.is_row and not any(mentions(row, line.values[0]) for row in rows) for line in missing
    )
