"""Records what a person does in one tab as steps of the session, and saves those as a routine."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.pipeline import Pipeline
from tabwarden.calls.step import Steps
from tabwarden.errors import CallError, TabwardenError
from tabwarden.home import Home
from tabwarden.page.element import Element, Flag
from tabwarden.page.entries import Input
from tabwarden.page.hits import hit_for, title_of
from tabwarden.policy.authority import BY_PERSON
from tabwarden.policy.cards import Intent
from tabwarden.protocol.events import PersonActed
from tabwarden.protocol.page import Teach
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.routines import files
from tabwarden.routines.requests import LessonRequest, LessonState
from tabwarden.routines.service import routine_in
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.interception import Cause, Causes
from tabwarden.tasks import Tasks
from tabwarden.text import MASK, count

_LOOK_SECONDS = 0.05
_LAST_ANSWER_SECONDS = 0.5
_ARGUMENTS = {"type": "text", "form": "value", "upload": "filePath", "key": "key"}


@dataclass
class _Lesson:
    told: LessonState
    mirror: Mirror
    first_step: int
    over: asyncio.Event = field(default_factory=asyncio.Event)
    documents: set[str] = field(default_factory=set)
    missed: int = 0
    is_dropped: bool = False


@dataclass
class Teaching:
    _home: Home
    _browser: Browser
    _gate: Gate
    _causes: Causes
    _steps: Steps
    _pipeline: Pipeline
    _recorder: Recorder
    _operator: Agent
    _tasks: Tasks
    _lesson: _Lesson | None = None
    _task: asyncio.Task[object] | None = None

    def __post_init__(self) -> None:
        self._browser.connection.on(PersonActed, self._on_action)

    @property
    def state(self) -> LessonState | None:
        return self._lesson.told if self._lesson else None

    async def _call(self, tool: str, **arguments: Any) -> Reply:
        reply = (await self._pipeline.submit(self._operator, tool, arguments, MAX_WAIT)).reply
        if reply.status != "done":
            raise TabwardenError(reply.text)
        return reply

    async def begin(self, request: LessonRequest) -> None:
        if files.path_for(self._home, request.name).exists():
            raise TabwardenError(
                f"There is a routine {request.name} already. Choose another name, or delete it first."
            )
        if self._task and not self._task.done():
            raise TabwardenError("Another job is being taught. Finish that first.")
        where = {"url": request.url, "newTab": True} if request.url else {"tabId": request.tab_id}
        tab_id = (await self._call("browse", **where, outline=False)).tab_id or 0
        if not (mirror := self._browser.mirrors.get(tab_id)):
            raise TabwardenError("That tab cannot be read. Open a web page in it first.")
        await self._call("tabs", action="switch", tabId=tab_id)
        self._lesson = lesson = _Lesson(LessonState(name=request.name), mirror, 0)
        lesson.first_step = self._record(lesson, "browse", None, {"url": mirror.page.url})
        await self._look(lesson)
        self._task = self._tasks.spawn(self._follow(lesson))

    async def end(self, *, is_dropped: bool = False) -> None:
        if self._lesson and self._task:
            self._lesson.is_dropped = is_dropped
            self._lesson.over.set()
            await asyncio.wait([self._task])

    async def _look(self, lesson: _Lesson) -> None:
        """An action's target is taken from the page as it was before it, so that is kept current."""
        mirror = lesson.mirror
        with suppress(CallError):
            if mirror.dirty.is_set() or not lesson.documents:
                await mirror.sync(sweep=True)
            mirror.is_unseen = False
            for frame in [
                frame for frame in mirror.page.frames.values() if frame.document not in lesson.documents
            ]:
                self._gate.permissions(self._operator).may_read(frame.address)
                await mirror.ask(frame, Teach(name=lesson.told.name))
                lesson.documents.add(frame.document)

    async def _follow(self, lesson: _Lesson) -> None:
        mirror, told = lesson.mirror, lesson.told
        while not lesson.over.is_set() and mirror.tab_id in self._browser.mirrors:
            await self._look(lesson)
            await asyncio.sleep(_LOOK_SECONDS)
        for frame in [*mirror.page.frames.values()] if mirror.tab_id in self._browser.mirrors else ():
            with suppress(CallError):
                await mirror.ask(frame, Teach(name=""))
        await asyncio.sleep(_LAST_ANSWER_SECONDS)
        with suppress(CallError):
            await mirror.sync(sweep=True)
        # The page is recorded with the next step.
        last = self._steps.new(self._operator, "teach", request="teach", tab_id=mirror.tab_id)
        last.announce(Intent(verb="save", subject=f"the routine {told.name}", call_class="free"))
        self._causes.forget(mirror.tab_id)
        try:
            told.message = await self._save(lesson, last.id)
            told.state = "saved"
        except (TabwardenError, OSError) as error:
            told.state, told.message = "failed", str(error)
        last.finish(
            Outcome(
                Reply(text=told.message, status="done" if told.state == "saved" else "failed"), told.state
            )
        )

    async def _save(self, lesson: _Lesson, last_step: int) -> str:
        if lesson.is_dropped or len(lesson.told.steps) < 2:
            raise TabwardenError(
                "Nothing was saved" + ("." if lesson.is_dropped else ", as nothing was done in the tab.")
            )
        steps = range(lesson.first_step, last_step)
        routine = await asyncio.to_thread(
            routine_in, self._recorder.journal.path, steps, self._operator.name, {}
        )
        path = files.save(self._home, lesson.told.name, routine)
        missed = f" {count(lesson.missed, 'action')} came too soon to be recorded, so try it with --dry-run."
        return f"Saved {path}.{missed * bool(lesson.missed)}"

    def _on_action(self, event: PersonActed) -> None:
        lesson = self._lesson
        if not lesson or lesson.told.state != "teaching" or event.tab_id != lesson.mirror.tab_id:
            return
        mirror = lesson.mirror
        if event.action == "done":
            lesson.over.set()
        elif event.action == "go":
            self._record(lesson, "browse", None, {"url": event.value})
        elif not (element := mirror.element(event.document, event.node)):
            lesson.missed += event.action != "edit"
        elif event.action == "edit":
            # From here on its field's changes are entries, and no longer how the page loaded.
            mirror.entries.note_input(Input.of(mirror.page, element, "type", None, sets_field=True))
        else:
            value = MASK if element.flags & Flag.SECRET and event.action == "type" else event.value
            given = {_ARGUMENTS[event.action]: value} if event.action in _ARGUMENTS else {}
            self._record(lesson, "act", element, {"action": event.action, "ref": element.ref} | given)

    def _record(self, lesson: _Lesson, tool: str, element: Element | None, arguments: dict[str, Any]) -> int:
        mirror, verb = lesson.mirror, arguments.get("action", tool)
        hit = element and hit_for(mirror.page, element)
        subject = title_of(hit) if hit else str(arguments.get("url"))
        step = self._steps.new(self._operator, tool, request="taught", tab_id=mirror.tab_id)
        step.arguments = arguments
        kind: Literal["input", "visit"] = "input" if element else "visit"
        step.announce(
            Intent(
                verb=verb,
                subject=subject,
                call_class=kind,
                tab_id=mirror.tab_id,
                url=mirror.page.url,
                target=hit,
            )
        )
        with suppress(CallError):
            step.record(BY_PERSON)
        if element:
            given = next((arguments[name] for name in _ARGUMENTS.values() if name in arguments), None)
            value = (
                ("no", "yes")[given]
                if isinstance(given, bool)
                else ", ".join(given)
                if isinstance(given, list)
                else given
            )
            mirror.entries.note_input(
                Input.of(mirror.page, element, verb, value, sets_field=verb in ("type", "form", "upload"))
            )
            cause = Cause(
                step.id,
                self._operator,
                f"{verb} {subject}",
                mirror.page.url,
                mirror.tab_id,
                allowed_by=str(BY_PERSON),
            )
            self._causes.note(mirror.tab_id, cause)
        step.finish(
            Outcome(Reply(text=f"You did this yourself: {verb} {subject}", effect="unverifiable"), "taught")
        )
        lesson.told.steps.append(f"{verb} {subject}")
        return step.id
