"""A one-line text field with a label. It is given its keys directly, so none can overtake another."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Static

from tabwarden_console.ink import ink


def _ignore(text: str) -> None:
    pass


class Field(Horizontal):
    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._label = Static()
        self._input = Input(compact=True, select_on_focus=False)
        self._input.cursor_blink = False
        self._input.can_focus = False
        self._submit: Callable[[str], None] = _ignore
        self._change: Callable[[str], None] = _ignore
        self._cancel: Callable[[str], None] = _ignore
        self._reported = ""
        self.special_keys: dict[str, Callable[[], None]] = {}
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._input

    @property
    def is_open(self) -> bool:
        return self._input.can_focus

    @property
    def value(self) -> str:
        return self._input.value

    @value.setter
    def value(self, text: str) -> None:
        self._reported = self._input.value = ink(text).plain
        self._input.cursor_position = len(self._reported)

    def open(
        self,
        label: str,
        *,
        value: str = "",
        placeholder: str = "",
        secret: bool = False,
        submit: Callable[[str], None] = _ignore,
        change: Callable[[str], None] = _ignore,
        cancel: Callable[[str], None] = _ignore,
    ) -> None:
        self._submit, self._change, self._cancel = submit, change, cancel
        self._label.update(ink(label))
        self._input.placeholder, self._input.password = ink(placeholder).plain, secret
        self.value = value
        self.display = self._input.can_focus = True
        self.screen.set_focus(self._input, scroll_visible=False)

    def close(self) -> None:
        self.display = self._input.can_focus = False
        self.screen.set_focus(None)

    async def take(self, event: events.Key) -> None:
        if event.key in ("enter", "escape", "ctrl+c"):
            self.close()
            (self._submit if event.key == "enter" else self._cancel)(self.value)
        elif event.key in self.special_keys:
            self.special_keys[event.key]()
        elif event.is_printable and event.character:
            self.insert(event.character)
        else:
            self.screen.set_focus(self._input, scroll_visible=False)
            bound = self.screen.active_bindings.get(event.key)
            if bound and bound.node is self._input:
                await self._input.run_action(bound.binding.action)
                self._report()

    def insert(self, text: str) -> None:
        self._input.replace(ink(text).plain, *self._input.selection)
        self._report()

    def _report(self) -> None:
        if self.value != self._reported:
            self._reported = self.value
            self._change(self.value)
