"""What a list holds, from its chips, ticks and marks, against what was asked for."""

import re
from functools import cached_property
from typing import NamedTuple

from tabwarden.page.element import Element
from tabwarden.page.options import (
    is_selected,
    key_of,
    keys_of,
    matches_for,
    short_label_of,
    tick_of,
)
from tabwarden.page.verdict import ReadBack
from tabwarden.page.widgets import POPUPS, Chip, looks_multiple, shown_lines
from tabwarden.text import quote
from tabwarden.tools.act.widgets.base import WidgetAction, listed
from tabwarden.tools.act.widgets.picker import Picker
from tabwarden.tools.act.widgets.toggles import RADIOS

_HIGHLIGHTED = re.compile(r"highlight|focus|hover", re.IGNORECASE)


class Held(NamedTuple):
    """One of the values that a list holds."""

    label: str
    keys: set[str]
    option: Element | None = None
    chip: Chip | None = None


class SelectionAction(WidgetAction):
    """The part of setting a list that sends no input."""

    @cached_property
    def picker(self) -> Picker:
        return Picker(self)

    @property
    def wanted(self) -> list[str]:
        return list({key_of(label): label for label in super().wanted if label.strip()}.values())

    @cached_property
    def _keys(self) -> dict[str, set[str]]:
        """By each label that was asked for: what else its option is called, once that has been seen."""
        return {label: {key_of(label)} for label in self.wanted}

    def _learn(self, label: str, option: Element) -> None:
        self._keys[label] |= keys_of(self.page, option)

    def _says_multiple(self) -> bool:
        page = self.page
        lists = [e for popup in self.picker.popups() for e in page.walk(popup) if e.role in POPUPS]
        return any(e.attrs.get("aria-multiselectable") == "true" for e in [self.picker.control, *lists])

    def _marked(self) -> list[Element]:
        page, picker = self.page, self.picker
        options = picker.options()
        ticks = {option.id: tick_of(page, option) for option in options}
        if any(tick is not None for tick in ticks.values()):
            return [option for option in options if ticks[option.id]]
        selected = list(filter(is_selected, options))
        if not picker.text_field() or len(selected) > 1:
            return selected
        # Under a text field, one selected option is mostly the one that Enter would take.
        is_meant = self._says_multiple() and not picker.chips()
        return [e for e in selected if is_meant and not _HIGHLIGHTED.search(e.attrs.get("class", ""))]

    def held(self) -> list[Held]:
        page = self.page
        held = [Held(chip.label, {key_of(chip.label)}, chip=chip) for chip in self.picker.chips()]
        chips = {key for value in held for key in value.keys}
        marked = (Held(short_label_of(page, e), keys_of(page, e), e) for e in self._marked())
        return held + [value for value in marked if not value.keys & chips]

    def holds(self) -> list[str]:
        return [value.label for value in self.held()] or super().holds()

    def _is_multiple(self) -> bool:
        page, picker = self.page, self.picker
        options = [option for option in picker.options() if option.role not in RADIOS]
        if self._says_multiple() or any(tick_of(page, option) is not None for option in options):
            return True
        chips = picker.chips()
        if len(self._marked()) > 1 or chips[1:] or any(chip.remover for chip in chips):
            return True
        return not picker.is_standing and bool(self.present()) and looks_multiple(page, self.control)

    def _is_held(self, label: str, held: list[Held]) -> bool:
        return any(self._is_value_of(label, value) for value in held)

    def _is_value_of(self, label: str, value: Held) -> bool:
        """Two options may share a first line, so one that is there is matched among the others."""
        if value.option and (matches := matches_for(self.page, self.picker.options(), label)):
            return any(match.id == value.option.id for match in matches)
        return bool(self._keys[label] & value.keys)

    def _surplus(self) -> list[Held]:
        held, page = self.held(), self.page
        kept = [value for value in held if any(self._is_value_of(label, value) for label in self.wanted)]
        if kept and all(value.option and value.option.role in RADIOS for value in kept):
            return []
        # What only looks like a chip, such as a row with a Remove button, never has a choice beside it.
        has_chips = not self.wanted or any(value.chip for value in kept)
        options = self.picker.options()
        return [
            value
            for value in held
            if value not in kept
            and not (value.option and value.option.role in RADIOS)
            and (value.option or has_chips or matches_for(page, options, value.label))
        ]

    def _shown(self) -> list[str]:
        control, apart = self.present(), {popup.id for popup in self.picker.popups()}
        return shown_lines(self.page, control, apart) if control and not self.picker.is_standing else []

    @cached_property
    def _chosen(self) -> dict[str, tuple[str, set[str]]]:
        """By each label that was asked for: its option's own, and the other cells of that one's row."""
        return {}

    def _judge_several(self) -> ReadBack:
        held = self.held()
        labels = [value.label for value in held]
        if not self._surplus() and all(self._is_held(label, held) for label in self.wanted):
            return ReadBack("confirmed", value=", ".join(labels))
        if held or any(tick_of(self.page, e) is not None or "aria-selected" in e.attrs for e in self._own()):
            return ReadBack(
                "failed", f"The page did not take that: it holds {listed(labels)}.", ", ".join(labels)
            )
        if len(self.wanted) == 1:
            return self._judge_one()
        return ReadBack(
            "unverifiable", "The options were clicked, but the list does not show which it holds."
        )

    def _own(self) -> list[Element]:
        """The options, where their marks are to be believed."""
        return [] if self.picker.text_field() else self.picker.options()

    def _judge_one(self) -> ReadBack:
        [label] = self.wanted
        name, row = self._chosen.get(label, (label, set()))
        shown, held = self._shown(), self.held()
        keys, lines = self._keys[label] | row, set(map(key_of, shown))
        others = {key for e in self.picker.options() for key in keys_of(self.page, e)} - keys
        says_it = any(
            re.search(rf"(?<!\w){re.escape(key)}(?!\w)", line) for key in keys for line in lines - others
        )
        if says_it or (self._is_held(label, held) and not lines & others):
            return ReadBack("confirmed", value=name)
        text = " ".join(shown) or ", ".join(value.label for value in held)
        if (
            lines & others
            or held
            or (self.picker.is_standing and any("aria-selected" in e.attrs for e in self._own()))
        ):
            return ReadBack("failed", f"The option was clicked, but the control holds {quote(text)}.", text)
        return ReadBack("unverifiable", f"The option was clicked, but the control shows {quote(text)}.", text)
