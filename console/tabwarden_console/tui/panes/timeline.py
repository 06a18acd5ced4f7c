"""Every call of the session, and the search among them. The cursor chooses the moment that all panes show."""

import asyncio
import re
import time
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from rich.text import Text

from tabwarden.policy.cards import FieldChange
from tabwarden.session.events import OPERATOR
from tabwarden.session.state import ReceiptEntry, StepRecord
from tabwarden.session.wording import verdict_of
from tabwarden.text import count, fold, inert
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import TextModal
from tabwarden_console.tui.panes.pane import IncrementalFilter, Pane, parse_filter
from tabwarden_console.tui.render.steps import authority_of, diff_of, marked_verdict, step_in_full, subject_of
from tabwarden_console.tui.render.text import clock_time, column, duration, styled

_MARKS = {"agent": "\x01", "verdict": "\x02"}
_CHANGES_SEARCHED = 50
_SLICE_SECONDS = 0.015
_WORD = re.compile(r"^.|(?<=[\W_])\w")


def _searchable(step: StepRecord, ended: bool, unasked: Sequence[FieldChange]) -> str:
    """A term's words carry its mark, so that `agent:x` is a search for text like any other."""
    intent, reply = step.intent, step.result.reply if step.result else None
    agent = f"{step.agent} you" if step.agent == OPERATOR else step.agent
    verdict = f"{verdict_of(step, ended)[0]} {reply.status if reply else ''} {step.decision or ''}"
    marked = [
        _MARKS[term] + text[word.start() :]
        for term, text in (("agent", agent), ("verdict", verdict))
        for word in _WORD.finditer(text)
    ]
    said = f"{intent.arguments.get('text', '')} {intent.target.row or '' if intent.target else ''}"
    rest = f"{step.tool} {intent.verb} {intent.subject} {said} {intent.url or ''} {step.note or ''}"
    sent = (step.card or intent).changes[:_CHANGES_SEARCHED]
    rest += "".join(f" {change.record} {change.text[:400]}" for change in [*sent, *unasked])
    diff = diff_of(step)
    changes = [*diff.structure, *diff.content][:_CHANGES_SEARCHED] if diff else []
    rest += "".join(f" {change.name[:200]} {(change.after or '')[:200]}" for change in changes)
    return fold(f"{' '.join(marked)} {inert(rest)} {inert(authority_of(step))}")


class StepSearch:
    """Finds steps by their words. A long recording is read a slice at a time, so no key waits."""

    def __init__(self) -> None:
        self.steps: list[StepRecord] = []
        self.read = 0
        """How many of the steps, from the first, can be found so far."""
        self._ended = False
        self._texts: dict[tuple[int, float, int], str] = {}
        self._sent: dict[int, list[FieldChange]] = {}
        """By step: what the receipt has for it."""
        self._filter: IncrementalFilter[StepRecord] | None = None

    @property
    def is_complete(self) -> bool:
        return self.read == len(self.steps)

    def cover(self, steps: list[StepRecord], receipt: Iterable[ReceiptEntry] = (), *, ended: bool) -> None:
        self.steps, self.read, self._ended, self._filter, self._sent = steps, 0, ended, None, {}
        for entry in receipt:
            self._sent.setdefault(entry.sent.step, []).extend(entry.sent.changes[:_CHANGES_SEARCHED])

    def _key(self, step: StepRecord) -> tuple[int, float, int]:
        return step.seq, step.at, len(self._sent.get(step.id, ()))

    def read_on(self) -> None:
        deadline = time.perf_counter() + _SLICE_SECONDS
        for step in self.steps[self.read :]:
            sent = self._sent.get(step.id, [])
            is_new = self._key(step) not in self._texts
            if is_new:
                self._texts[self._key(step)] = _searchable(step, self._ended, sent)
            self.read, self._filter = self.read + 1, None
            if is_new and time.perf_counter() > deadline:
                return

    def find(self, typed: str) -> list[StepRecord]:
        wanted = parse_filter(typed, _MARKS)
        words = (*wanted.words, *(_MARKS[term] + fold(value) for term, value in wanted.terms.items()))
        if not words:
            return self.steps
        self.read_on()
        if not self._filter:
            self._filter = IncrementalFilter(
                self.steps[: self.read], lambda step: self._texts[self._key(step)]
            )
        return self._filter.find(words)


_SLICES_A_FRAME = 15


class TimelinePane(Pane[StepRecord]):
    label = "Timeline"
    filter_hint = "words, agent:claude, verdict:denied"
    enter = "open_step"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self.mark_from: int | None = None
        """The step at which the marked range begins. It ends at the cursor."""
        self._hides_reads = False
        self._listed: object = None
        self._steps: list[StepRecord] = []
        self._search, self._searched_at = StepSearch(), -1

    @property
    def steps(self) -> list[StepRecord]:
        """Those that the filter lets through, in order."""
        view, search = self.view, self._search
        if self._searched_at != view.revision:
            self._searched_at = view.revision
            steps = sorted(view.state.steps.values(), key=lambda step: step.id)
            shown = (
                [step for step in steps if step.intent.mutates or step.card] if self._hides_reads else steps
            )
            search.cover(shown, view.state.receipt.values(), ended=view.ended)
        if (view.revision, self.typed, self.typed and search.read) != self._listed:
            self._steps = search.find(self.typed)
            self._listed = view.revision, self.typed, self.typed and search.read
            if self.typed and not search.is_complete:
                self._read_on_behind()
        return self._steps

    @property
    def marked(self) -> range | None:
        if self.mark_from is None:
            return None
        first, last = sorted(
            [self.mark_from, self.view.past.id if self.view.past else max(self.view.state.steps)]
        )
        return range(first, last + 1)

    def draw(self) -> None:
        view, steps = self.view, self.steps
        if self.mark_from not in view.state.steps:
            self.mark_from = None
        if not view.state.steps and view.recorded:
            self.show_empty("No call was made in this session.")
        elif not view.state.steps:
            self.show_empty(
                "Each call is listed here, an agent's or your own. Try ",
                self.key("command_line"),
                ("browse example.org", "key"),
            )
        elif not steps:
            self.show_no_match()
        else:
            total = count(len(view.state.steps), "step")
            self.status = f"{len(steps):,} of {total}" if self.typed or self._hides_reads else total
            self.status += " · reads hidden" if self._hides_reads else ""
            place = bisect_left(steps, view.past.id, key=lambda step: step.id) if view.past else len(steps)
            if marked := self.marked:
                self.status = f"steps {marked[0]} to {marked[-1]} marked · {self.status}"
            self.show_rows(steps, place, marked)
        if self.typed and not self._search.is_complete:
            self.status = f"searching… {len(steps):,} in the first {self._search.read:,} steps"

    def do_filter(self) -> None:
        super().do_filter()
        self._read_on_behind()

    def _read_on_behind(self) -> None:
        async def read_on() -> None:
            slices = 0
            while not self._search.is_complete:
                await asyncio.sleep(0.001)
                self._search.read_on()
                slices += 1
                if self.typed and (self._search.is_complete or slices % _SLICES_A_FRAME == 0):
                    self.ctx.redraw()

        self.ctx.start("read steps", read_on)

    def paint(self, item: StepRecord, width: int) -> Text:
        wide, intent = width >= 110, item.intent
        took = duration(item.result.elapsed_ms) if item.result else ""
        agent = column("you" if item.agent == OPERATOR else item.agent, 13 if wide else 7)
        is_marked = item.id in (self.marked or ())
        number = str(item.id), "accent.badge" if is_marked else "muted"
        left = styled(
            ("" if self.mark_from is None else "┃" if is_marked else " ", "accent"),
            column(number, len(str(len(self.view.state.steps))), "right"),
            (f"  {clock_time(item.at)}  " if wide else " ", "muted"), agent, " ",
            column((intent.verb, intent.call_class), 8 if wide else 7), " ",
        )  # fmt: skip
        verdict = marked_verdict(item, self.view.ended)
        has_stopped = item.result or self.view.ended or (item.card and not item.decision)
        if self.view.state.paused and not item.allowed_by and not has_stopped:
            verdict = styled(("‖ paused", "waiting"))
        right = styled(
            " ", column(verdict, 22 if wide else 16),
            styled(column((took, "muted"), 8, "right"), "  ") if wide else " ",
            column((authority_of(item)[:100], "muted"), max(22, width - 120) if wide else 9),
        )  # fmt: skip
        return styled(left, column(subject_of(item), width - left.cell_len - right.cell_len), right)

    def moved(self, item: StepRecord) -> None:
        self.view.playing = False
        self.view.go_to(item)

    def do_down(self) -> None:
        """Below the last step is the present."""
        if self.rows.cursor == len(self._steps) - 1:
            self.view.go_live()
        else:
            super().do_down()

    def can(self, name: str) -> bool:
        if name == "back":
            return self.mark_from is not None
        return self.rows.current is not None if name == "mark" else super().can(name)

    def do_hide_reads(self) -> None:
        self._hides_reads, self._searched_at, self._listed = not self._hides_reads, -1, None

    def do_mark(self) -> None:
        self.mark_from = self.rows.current.id if self.mark_from is None and self.rows.current else None

    def do_back(self) -> None:
        self.mark_from = None

    def copies(self) -> dict[str, str]:
        if not (step := self.rows.current):
            return {}
        target = step.intent.target
        reply = step.result.reply.text if step.result else ""
        return {"reply": reply, "ref": target.ref if target else "", "URL": step.intent.url or ""}

    async def do_open_step(self) -> None:
        if step := self.rows.current:
            content = step_in_full(step, self.view.ended)
            await self.app.push_screen(TextModal(f"Step {step.id}", content))
