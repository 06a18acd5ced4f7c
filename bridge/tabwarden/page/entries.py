"""What has been entered in a page since its last write, and what its fields held as it loaded."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from tabwarden.page.context import dialog_around, naming_cells, row_text
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import name_of
from tabwarden.page.inventory import Inventory, Patch
from tabwarden.page.nameless import guess_label
from tabwarden.page.target_context import context_of

FORM_TAGS = frozenset({"input", "select", "textarea", "option"})
ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|pk|uuid|guid))$|[a-z]I[dD]$")
_STATE = Flag.CHECKED | Flag.SELECTED
_MAX_INPUTS = 200
_MAX_MARKED = 200
_MARKS = re.compile(r"id|href|action|formaction|value|name|for|on\w+|data-.+|hx-.+")
_PART = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[^\W_]+")


def parts_of(source: str, text: str) -> dict[str, str]:
    """Whatever in a text could be an id, each under the place where it stands."""
    found = [text, *islice((part[0] for part in _PART.finditer(text)), 20)]
    return {f"{source}:{place}": part for place, part in enumerate(found)}


def _own_marks(element: Element) -> frozenset[str]:
    return frozenset(
        text for name, text in element.attrs.items() if name == "value" or name.startswith("data-")
    )


@dataclass(frozen=True)
class Input:
    """One action, as its target was before it: by the time of a write, its row may have gone."""

    action: str
    element_id: int
    role: str
    name: str
    value: str | None = None
    """What it typed or chose."""
    sets_field: bool = False
    row: tuple[str, ...] = ()
    """Cell by cell."""
    own_marks: frozenset[str] = frozenset()
    """The values of the attributes by which its page may know the target."""
    marks: dict[str, str] = field(default_factory=dict)
    """The same for its whole row, each under the place where it stands."""
    choices: dict[str, str] = field(default_factory=dict)
    """The options that it has pressed in a menu: their words, by the values that the page knows them by."""
    naming: tuple[str, ...] = ()
    """The cells of its row that are more than links for any record."""
    dialog: int = 0
    """The page's own dialog that the target is in."""

    @classmethod
    def of(
        cls, page: Inventory, element: Element, action: str, value: str | None, *, sets_field: bool
    ) -> Self:
        rows = context_of(page, element).row_parts
        marked = [element, *(e for row in rows for e in islice(page.walk(row), _MAX_MARKED))]
        marks: dict[str, str] = {}
        for holder in marked:
            for name, text in holder.attrs.items():
                if _MARKS.fullmatch(name):
                    marks = parts_of(f"{holder.tag} {holder.attrs.get('name', '')} {name}", text) | marks
        # The parts of a split row are in no order of their own.
        text = context_of(page, element).row if rows[1:] else "".join(row_text(page, row) for row in rows)
        cells = tuple(text.split(" · ")) if rows else ()
        name = name_of(page, element) or (guess_label(page, element) if sets_field else "")
        dialog = dialog_around(page, element)
        return cls(
            action,
            element.id,
            element.role,
            name,
            value,
            sets_field,
            cells,
            _own_marks(element),
            marks,
            naming=naming_cells(page, cells, rows),
            dialog=dialog.id if dialog else 0,
        )

    @property
    def names(self) -> tuple[str, ...]:
        """What its record may be called."""
        return self.naming or self.row


def opener_of(inputs: Sequence[Input]) -> Input | None:
    """If the last of them is in a dialog: the press in a row that came just before that dialog's."""
    dialog = inputs[-1].dialog if inputs else 0
    before = next((given for given in reversed(inputs) if given.dialog != dialog), None) if dialog else None
    return before if before and before.row and not (before.sets_field or before.dialog) else None


def _state_of(control: Element) -> tuple[str | None, int]:
    return control.value, control.flags & _STATE


class Entries:
    """Follows one tab's page, at the cost of only the controls that change."""

    def __init__(self, page: Inventory) -> None:
        self._page = page
        self.inputs: deque[Input] = deque(maxlen=_MAX_INPUTS)
        """Since the page loaded, or since the last write that they led to."""
        self.entered: set[int] = set()
        """The fields that those have set."""
        self.spent: Input | None = None
        """The last input before that write. One press may lead to several."""
        self.typed: deque[str] = deque(maxlen=_MAX_INPUTS)
        """What has been put in fields since the page loaded. A draft may be sent before its record is."""
        self.late: set[int] = set()
        """Controls that came into a form while it was in use, and so have no state as loaded."""
        self.question = ""
        """What a dialog has asked since the latest."""
        self._loaded: dict[int, Element] = {}
        self._has_had_input = False

    def as_loaded(self, control: Element) -> Element:
        if control.id in self.late:
            return control._replace(value=None, flags=control.flags & ~_STATE)
        return self._loaded.get(control.id, control)

    def note_input(self, given: Input) -> None:
        self._has_had_input, self.question = True, ""
        self.inputs.append(given)
        if given.sets_field:
            self.entered.add(given.element_id)
            self.typed.append(given.value or "")

    def note_choice(self, option: Element) -> None:
        """The latest input presses it on its way."""
        if self.inputs and (words := name_of(self._page, option)):
            self.inputs[-1].choices.update(dict.fromkeys(_own_marks(option) - {""}, words))

    def note_sent(self, inputs: tuple[Input, ...]) -> None:
        spent = {id(given) for given in inputs}
        self.inputs = deque((given for given in self.inputs if id(given) not in spent), maxlen=_MAX_INPUTS)
        self.entered = {given.element_id for given in self.inputs if given.sets_field}
        self.spent = inputs[-1] if inputs else self.spent

    def note_patch(self, patch: Patch) -> None:
        """Call before the patch is applied."""
        if patch.reset:
            self.inputs.clear()
            self.typed.clear()
            self.entered, self.late, self.spent, self.question = set(), set(), None, ""
            self._loaded, self._has_had_input = {}, False
            return
        for gone in patch.removed if self._loaded or self.late else ():
            self._loaded.pop(gone, None)
            self.late.discard(gone)
        known, controls = self._page.elements, [new for new in patch.elements if new.tag in FORM_TAGS]
        pairs = [(known[new.id], new) for new in controls if new.id in known]
        added = [new for new in controls if new.id not in known]
        if self.entered or (self._has_had_input and not any(new.visible for new in added)):
            self.late.update(new.id for new in added)
        is_loading = not self._has_had_input or (not self.entered and self._loads_record(patch, pairs))
        for old, new in pairs:
            if is_loading:
                self._loaded.pop(new.id, None)
            elif _state_of(old) != _state_of(new):
                self._loaded.setdefault(new.id, old)

    def _loads_record(self, patch: Patch, pairs: list[tuple[Element, Element]]) -> bool:
        """A page may fill one form with each record in turn."""
        if patch.frames and patch.frames[0].url != self._page.url:
            return True
        return any(
            (new.visible and not old.visible)
            or (old.value != new.value and ID_NAME.search(new.attrs.get("name") or new.attrs.get("id", "")))
            for old, new in pairs
        )
