"""A recording's events as the flow of the steps that ran, each with the effect that it had."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from tabwarden.flows.effects import drop_passing, expected_of, note_later, note_requests, note_return
from tabwarden.flows.evidence import (
    Line,
    carries,
    is_for_a_change,
    is_press,
    lines_of,
    lines_showing,
    rows_lost,
    rows_of,
    sort_writes,
)
from tabwarden.flows.from_call import draft_step, element_in, is_worth_repeating, source_tab_of
from tabwarden.flows.locators import shown_by
from tabwarden.flows.model import DialogAnswer, ExpectedWrite, Flow, FlowStep, ToolCall
from tabwarden.flows.variables import entered
from tabwarden.page.inventory import ChangeLog, Inventory
from tabwarden.policy.cards import CAUSED_BY, READ_VERB, USE_VERB, Intent
from tabwarden.protocol.events import LogEntry
from tabwarden.reply import Dialog, Diff, Reply
from tabwarden.session import events
from tabwarden.session.events import Event, Tab
from tabwarden.text import MASK

_VALUES_IN_PLAY = 40
_PAGES_KEPT = 4


@dataclass(eq=False)
class _Draft:
    """A call that is worth repeating, if it turns out to have run."""

    tool: str
    intent: Intent
    step: FlowStep | None = None
    """None outside the range."""
    page: Inventory | None = None
    """A new document gets a new inventory, so this stays the one that the call began on."""
    source_tab: int | None = None
    cause: "_Draft | None" = None
    """For a dialog, the call before it in its tab."""
    previous: "_Draft | None" = None
    began: float = 0
    ended: float = 0
    reply: Reply | None = None
    diff: Diff | None = None
    since: ChangeLog | None = None
    """What its page has done since the reply."""
    vetoed: bool = False
    """A request that it set off was denied, or was corrected and made again."""
    lines: list[Line] | None = None
    """What its tab said before it, if that is known."""
    lost: list[Line] = field(default_factory=list)
    """The rows that left its page, with it or during the next step."""
    entered: list[str] = field(default_factory=list)
    """The latest values that the flow had entered by its end."""

    @property
    def is_kept(self) -> bool:
        opener = self.cause if self.cause and self.cause.reply and self.cause.reply.dialog else None
        return self.step is not None and not self.vetoed and (opener is None or opener.is_kept)


class _FlowBuilder:
    def __init__(self, wanted: Container[int] | None, agent: str | None) -> None:
        self._wanted, self._agent = wanted, agent
        self._others: set[int] = set()
        """The steps of other agents."""
        self._left: dict[str, Inventory] = {}
        """The latest pages that were left, by address."""
        self._acted: dict[int, _Draft] = {}
        """By tab, the latest step that was no wait."""
        self._entered: list[str] = []
        self._sent: dict[int, tuple[events.ChangeSent, int | None]] = {}
        self._pages: dict[int, Inventory] = {}
        self._tabs: dict[int, Tab] = {}
        self._numbers: dict[int, int] = {}
        self._drafts: dict[int, _Draft] = {}
        self._latest: dict[int, _Draft] = {}
        """By tab, the last to be dispatched."""
        self._behind_writes: dict[int, _Draft] = {}
        self._ran: list[_Draft] = []
        self._left_out: set[int] = set()
        self._typed: set[str] = set()
        self._requests: defaultdict[int, list[LogEntry]] = defaultdict(list)
        self._now = 0.0

    def _wants(self, number: int) -> bool:
        return (self._wanted is None or number in self._wanted) and number not in self._others

    def read(self, event: Event) -> None:
        self._now = event.at
        match event:
            case events.TabsChanged():
                self._tabs |= {tab.id: tab for tab in event.changed}
            case events.PagePatched():
                self._patch(event)
            case events.Logged():
                self._requests[event.tab_id] += [entry for entry in event.entries if entry.method]
            case events.StepPlanned():
                self._planned(event)
            case events.ActionBegun():
                self._draft(event.step, "act", event.intent)
                self._dispatched(event.step)
            case events.CardOpened() if event.card.dialog:
                self._draft_answer(event.card.step, event.card, event.card.dialog)
            case events.StepDispatched():
                self._dispatched(event.step)
            case events.ActionEnded():
                self._ended(event.step, event.reply, event.reply.diff)
            case events.StepFinished():
                self._finished(event)
            case events.ChangeSent() | events.ChangeAnswered():
                self._note_receipt(event)

    def _note_receipt(self, event: events.ChangeSent | events.ChangeAnswered) -> None:
        if isinstance(event, events.ChangeSent):
            self._sent[event.number] = event, None
        elif event.is_unsent:
            self._sent.pop(event.number, None)
        elif event.number in self._sent:
            self._sent[event.number] = self._sent[event.number][0], event.status

    def _patch(self, event: events.PagePatched) -> None:
        page, patch = self._pages.get(event.tab_id), event.patch
        # A reset may also be the same document written out again.
        if page is None or (page.top and page.top.document) != (patch.frames and patch.frames[0].document):
            page = self._pages[event.tab_id] = Inventory()
        draft = self._latest.get(event.tab_id)
        if draft and draft.since and draft.since.page is page and not patch.reset:
            draft.since.note(patch)
        page.apply(patch)

    def _planned(self, event: events.StepPlanned) -> None:
        intent = event.intent
        if self._agent not in (None, event.agent):
            self._others.add(event.step)
        if event.tool == "write" and any(fact.label == CAUSED_BY for fact in intent.facts):
            if cause := self._latest.get(intent.tab_id or 0):
                self._behind_writes[event.step] = cause
        elif intent.call_class == "visit" and intent.verb in (USE_VERB, READ_VERB):
            return
        elif is_worth_repeating(event.tool, intent.arguments):
            self._draft(event.step, event.tool, intent)
        elif "steps" in intent.arguments:
            self._drafts[event.step] = _Draft(event.tool, intent)

    def _draft(self, number: int, tool: str, intent: Intent) -> None:
        draft = self._drafts[number] = _Draft(tool, intent, page=self._pages.get(intent.tab_id or 0))
        # A Recorder step that ended before it was classified is recorded masked, and cannot be read back.
        if self._wants(number) and not (tool == "recorder" and intent.call_class == "free"):
            draft.step = draft_step(number, tool, intent, self._pages, self._typed)
            draft.source_tab = source_tab_of(intent, self._pages)

    def _draft_answer(self, number: int, intent: Intent, dialog: Dialog) -> None:
        tab_id = intent.tab_id or 0
        cause, page = self._latest.get(tab_id), self._pages.get(tab_id)
        draft = self._drafts[number] = _Draft("dialog", intent, page=page, cause=cause)
        # A range that ends on a click takes that click's dialog along.
        if self._wants(number) or (cause and cause.step and (cause.reply is None or cause.reply.dialog)):
            answer = DialogAnswer(type=dialog.type, message=dialog.message, accept=False)
            draft.step = FlowStep(number=number, do=answer, url=page.url if page else "")

    def _dispatched(self, number: int) -> None:
        draft = self._drafts.get(number)
        if draft:
            draft.began = draft.began or self._now
        if draft is None or (tab_id := draft.intent.tab_id) is None or self._latest.get(tab_id) is draft:
            return
        # A step that leaves a page needs nothing of it.
        closes = draft.tool == "tabs" and draft.intent.arguments.get("action") == "close"
        self._close(tab_id, is_awaited=not (closes or draft.tool == "browse"))
        draft.previous, self._latest[tab_id] = self._latest.get(tab_id), draft
        if draft.step and (self._entered or draft.tool == "act") and (page := self._pages.get(tab_id)):
            draft.lines = lines_of(page) if draft.step.act_action not in ("hover", "scroll") else None

    def _close(self, tab_id: int, *, is_awaited: bool) -> None:
        """What a page did between two steps is put down to the first, if nothing else ran in between."""
        draft = self._latest.get(tab_id)
        if not (draft and draft.step and draft.since):
            return
        page, expected = self._pages[tab_id], draft.step.expect
        for each in filter(None, (draft, draft.previous)):
            if each.lines and each.page is page and not each.lost:
                each.lost = rows_lost(each.lines, lines_of(page))
        # What is waited for is the outcome of the action before it.
        cause = self._acted.get(tab_id) if draft.tool == "wait" else draft
        if cause and cause.step and cause.entered and cause.step.act_action not in ("hover", "scroll"):
            self._acted[tab_id], is_known = cause, cause.lines is not None or not cause.page
            cause.step.expect.shows = (
                lines_showing(lines_of(page), cause.lines or (), cause.entered, _chosen_by(cause.step))
                if is_known
                else []
            )
        else:
            self._acted.pop(tab_id, None)
        drop_passing(expected, draft.since)
        # A page is not recorded until its site is allowed, which may be after the step that led there.
        is_awaited |= draft.since.page.top is None
        if draft is self._ran[-1] and (is_awaited or draft.step.expect.effect not in ("confirmed", None)):
            note_later(expected, draft.since, page, draft.diff)
        draft.since = None

    def _finished(self, event: events.StepFinished) -> None:
        is_stopped = event.reply.status == "denied" or event.outcome == events.WRITE_CORRECTED
        if (cause := self._behind_writes.pop(event.step, None)) and is_stopped:
            cause.vetoed = True
        draft = self._drafts.get(event.step)
        if draft and draft.step and isinstance(answer := draft.step.do, DialogAnswer):
            answer.accept = event.outcome == events.DIALOG_ACCEPTED
            answer.text = MASK if answer.type == "login" and answer.accept else event.reply.value
            if draft.cause and event.reply.status == "denied":
                draft.cause.vetoed = True
        self._ended(event.step, event.reply, event.diff)

    def _ended(self, number: int, reply: Reply, diff: Diff | None) -> None:
        draft = self._drafts.pop(number, None)
        if draft is None:
            return
        draft.reply, draft.diff, draft.ended = reply, diff, self._now
        if reply.status != "done" and not (reply.status == "unknown" and self._was_answered(draft)):
            self._left_out.add(number)
        elif draft.step:
            self._keep(draft, draft.step, reply)

    def _was_answered(self, draft: _Draft) -> bool:
        """Then it ran, though the end of a second write, such as an autosave, is not known."""
        own = (
            status
            for sent, status in self._sent.values()
            if sent.tab_id == draft.intent.tab_id and 0 < draft.began <= (sent.began or 0)
        )
        return 0 < (next(own, None) or 0) < 400

    def _keep(self, draft: _Draft, step: FlowStep, reply: Reply) -> None:
        tab_id = draft.intent.tab_id or reply.tab_id
        page = self._pages.get(tab_id or 0)
        if draft.source_tab:
            step.source_tab = self._number(draft.source_tab, step.number, self._pages[draft.source_tab].url)
        if step.tool == "browse" and "url" in step.arguments:
            if tab_id not in self._numbers and self._numbers:
                step.arguments["newTab"] = True
            step.tab = self._numbers.setdefault(tab_id or 0, len(self._numbers))
        elif tab_id is not None and draft.is_kept:
            step.tab = self._number(tab_id, step.number, step.url)
        step.expect = expected_of(reply, draft.diff, draft.page, page, self._typed)
        if step.expect.navigation and page and draft.page and page is not draft.page:
            if (last_seen := self._left.get(page.url)) and is_for_a_change(step):
                note_return(step.expect.navigation, last_seen, page)
            self._left = dict([*self._left.items(), (draft.page.url, draft.page)][-_PAGES_KEPT:])
        if step.act_action == "type" and page is draft.page:
            # An autosave has moved the address, and may do that at another time.
            step.expect.navigation = None
        for popup in (reply.tabs or []) if reply.effect else []:
            step.expect.opens.append(self._numbers.setdefault(popup["tabId"], len(self._numbers)))
        if page and step.hints:
            element = element_in(page, draft.intent.target and draft.intent.target.ref)
            step.hints.shown = shown_by(page, draft.diff, element)
        self._note_entry(entered(step))
        draft.entered = self._entered
        if page is not None and tab_id:
            self._latest.setdefault(tab_id, draft)
            draft.since = ChangeLog(page) if draft.tool != "ask" else None
        self._ran.append(draft)

    def _note_entry(self, value: object) -> None:
        if isinstance(value, str):
            self._typed.add(value)
        if type(value) in (str, int, float):
            others = (other for other in self._entered[-_VALUES_IN_PLAY:] if other != str(value))
            self._entered = [*others, str(value)]

    def _number(self, tab_id: int, number: int, url: str) -> int:
        """A tab that no step of the flow opened gets a step that does."""
        if tab_id in self._numbers:
            return self._numbers[tab_id]
        tab = self._tabs.get(tab_id)
        opener = self._numbers.get(tab.opener_id or 0) if tab else None
        self._numbers[tab_id] = place = len(self._numbers)
        earlier = (draft.step for draft in reversed(self._ran) if draft.step and draft.step.tab == opener)
        if opener is not None and (opening := next(earlier, None)):
            opening.expect.opens.append(place)
        else:
            arguments = {"url": url or (tab.url if tab else "")} | ({"newTab": True} if place else {})
            opening = FlowStep(number=number, do=ToolCall(tool="browse", arguments=arguments), tab=place)
            self._ran.append(_Draft("browse", Intent(verb="browse", call_class="visit"), opening))
        return place

    def _note_writes(self) -> None:
        """Each goes to the step that had begun last, in its own tab if any had."""
        ran = sorted((draft for draft in self._ran if draft.began), key=lambda draft: draft.began)
        for sent, status in self._sent.values():
            end = bisect(ran, sent.began or 0, key=lambda draft: draft.began)
            earlier = ran[max(0, end - _VALUES_IN_PLAY) : end][::-1]
            draft = next(
                (d for d in earlier if d.intent.tab_id == sent.tab_id), earlier[0] if earlier else None
            )
            if sent.write and sent.began and draft and draft.step and self._wants(sent.step):
                values = [value for value in draft.entered if carries(sent.write, value)]
                delay = round(max(0, sent.began - draft.ended), 2)
                write = ExpectedWrite(write=sent.write, values=values, status=status, delay=delay)
                write.takes_row = bool(sent.write.removes and rows_of(sent.write.record, draft.lost))
                draft.step.expect.sends.append(write)

    def flow(self, title: str) -> Flow:
        for tab_id in self._latest:
            self._close(tab_id, is_awaited=False)
        for draft in self._ran:
            if draft.step and draft.reply:
                log = self._requests[draft.intent.tab_id or draft.reply.tab_id or 0]
                note_requests(draft.step.expect, log, draft.began, draft.ended)
        vetoed = {draft.step.number for draft in self._ran if draft.step and draft.vetoed}
        left_out = filter(self._wants, sorted({*self._left_out, *self._drafts, *vetoed}))
        steps = [draft.step for draft in self._ran if draft.step and draft.is_kept]
        self._note_writes()
        sort_writes(steps)
        _keep_telling_lines(steps)
        return Flow(title=title, steps=steps, left_out=list(left_out))


def _chosen_by(step: FlowStep) -> str | None:
    value = entered(step)
    return value if step.act_action == "form" and isinstance(value, str) else None


def _keep_telling_lines(steps: list[FlowStep]) -> None:
    """A line tells what was stored only once its values have been sent, if the flow sends anything."""
    has_writes, stored = any(step.expect.changes for step in steps), set[str]()
    for step in steps:
        expected = step.expect
        for sent in expected.changes:
            is_login = any(MASK in found.value for found in sent.write.fields if found.origin == "entered")
            # Of a write that cannot be read, nobody knows which values it had.
            values = (
                sent.values if sent.write.is_readable else (v for line in expected.shows for v in line.values)
            )
            # A choice that is saved at once may be sent as its id.
            stored.update(() if is_login else [*values, *filter(None, [_chosen_by(step)])])
        if has_writes:
            lines = (line for line in expected.shows if expected.changes or line.is_row)
            expected.shows = [line for line in lines if not stored.isdisjoint(line.values)]
        elif not is_press(step):
            expected.shows = []


def flow_from_events(
    history: Iterable[Event], title: str, steps: Container[int] | None = None, agent: str | None = None
) -> Flow:
    """With `agent`, of that one's steps alone."""
    builder = _FlowBuilder(steps, agent)
    for event in history:
        builder.read(event)
    return builder.flow(title)
