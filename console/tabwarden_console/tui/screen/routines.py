"""The commands about routines: pick one and run it, or teach a new one in the browser."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from tabwarden.errors import TabwardenError
from tabwarden.routines.requests import POLL_SECONDS, LessonRequest, RowResult
from tabwarden.text import count
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import FormField, FormModal, GuardedPicker, MenuItem, Picker
from tabwarden_console.tui.render.text import styled
from tabwarden_console.tui.screen.command_line import path_of

# A routine's file brings every tool of the bridge with it, which would slow each start of the console.
if TYPE_CHECKING:
    from tabwarden.client.console import ConsoleClient
    from tabwarden.routines.files import RoutineFile
    from tabwarden_console.run_order import RunOrder


def _fields_for(file: "RoutineFile") -> dict[str, FormField]:
    about = "Empty takes it from the file. A value here is for every row."
    fields = {
        name: FormField(name, hint=f"as {each.example}" if each.example else each.default or "", about=about)
        for name, each in file.routine.parameters.items()
    }
    about = "Empty takes the stored secret."
    return fields | {
        name: FormField(name, "", "a secret", about, secret=True) for name in file.routine.secrets
    }


class RoutineCommands:
    def __init__(self, ctx: ScreenContext) -> None:
        self._ctx = ctx

    def can(self, name: str) -> bool:
        return self._ctx.can_act

    async def do_routines(self) -> None:
        from tabwarden.routines import files

        home = self._ctx.home
        told = {name: files.summary_of(home, name) for name in files.names(home)}
        choices = [
            MenuItem(name, partial(self._offer_run, name), text.removeprefix(name).lstrip(",: "), about=text)
            for name, text in told.items()
        ]
        choices.append(MenuItem("Teach a new one…", self.do_teach, key=self._ctx.keymap.label("teach")))
        await self._ctx.app.push_screen(Picker("Run a routine", choices))

    async def _offer_run(self, name: str) -> None:
        from tabwarden.routines import files
        from tabwarden_console.run_order import RunOrder

        with self._ctx.reporting():
            file = files.load(self._ctx.home, name)
            rows = FormField(
                "rows from", hint="a CSV or XLSX file", about="Empty runs it once, with the values below."
            )
            out = FormField("results to", hint="nowhere", about="A CSV file, with a line for each row.")
            values = _fields_for(file)

            async def submit() -> Callable[[], None]:
                given = {key: field.value for key, field in values.items() if field.value}
                source, target = (path_of(each.value) if each.value.strip() else None for each in (rows, out))
                order = await asyncio.to_thread(RunOrder, file, given, source, target)
                return partial(self._ctx.attempt, partial(self._run, order))

            intro = styled(
                f"{count(sum(line.is_action for line in file.routine.steps), 'step')} on {file.routine.site}"
            )
            form = FormModal(
                self._ctx, f"Run {name}", [rows, *values.values(), out], submit, verb="run", intro=intro
            )
            await self._ctx.app.push_screen(form)

    async def _run(self, order: "RunOrder", controls: "ConsoleClient") -> None:
        """Its card and its progress are a plan's."""
        self._ctx.view.go_live()
        if order.remark:
            self._ctx.say(order.remark, "doubtful")
        async for reply in controls.run_routine(
            order.arguments | {"watcher": "console"}, None, lambda: False
        ):
            if reply.status == "pending":
                continue
            self._ctx.say(reply.text, "bad" if reply.is_error else "accent")
            if reply.records:
                order.write_results([*map(RowResult.model_validate, reply.records)])

    async def do_teach(self) -> None:
        if self._ctx.view.lesson:
            await self._offer_to_end()
            return
        tab = self._ctx.view.tab
        name = FormField("name", hint="such as expenses")
        url = FormField(
            "address", hint=tab.url if tab else "", about="Empty takes the tab that is on show here."
        )

        async def submit() -> Callable[[], None]:
            if not (self._ctx.controls and (tab or url.value.strip())):
                raise TabwardenError("Give the address at which the job begins.")
            request = LessonRequest(
                name=name.value.strip(), url=url.value.strip() or None, tab_id=tab.id if tab else None
            )
            self._ctx.view.lesson = await self._ctx.controls.teach(request)
            return partial(self._ctx.attempt, self._follow_lesson)

        intro = styled("You do the job once in the browser, and it is saved as a routine.")
        await self._ctx.app.push_screen(
            FormModal(self._ctx, "Teach a routine", [name, url], submit, verb="begin", intro=intro)
        )

    async def _follow_lesson(self, controls: "ConsoleClient") -> None:
        view = self._ctx.view
        try:
            while (lesson := await controls.lesson()).state == "teaching":
                view.lesson = lesson
                self._ctx.redraw()
                await asyncio.sleep(POLL_SECONDS)
        finally:
            view.lesson = None
        self._ctx.say(lesson.message, "accent" if lesson.state == "saved" else "doubtful")

    async def _offer_to_end(self) -> None:
        def end(*, is_dropped: bool) -> None:
            self._ctx.attempt(lambda controls: controls.end_lesson(is_dropped=is_dropped))

        choices = [
            MenuItem("Save it", partial(end, is_dropped=False)),
            MenuItem("Go on", lambda: None),
            MenuItem("Drop it", partial(end, is_dropped=True), "What you did on the site stays done"),
        ]
        await self._ctx.app.push_screen(GuardedPicker("Is the job done?", choices, self._ctx))
