"""Listboxes, comboboxes, menus, trees and groups of boxes, set to exactly the options that are asked for."""

from contextlib import suppress

from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.options import (
    is_disabled,
    key_of,
    keys_of,
    matches_for,
    short_label_of,
    tick_of,
)
from tabwarden.page.roles import OPTIONS
from tabwarden.page.verdict import ReadBack
from tabwarden.page.widgets import POPUPS
from tabwarden.protocol.input import MODIFIER_BITS
from tabwarden.reply import Change
from tabwarden.text import quote
from tabwarden.tools.act.driver import InputDriver, shortcut_modifier
from tabwarden.tools.act.target import ATTEMPTS, Actionability, ResolvedTarget
from tabwarden.tools.act.twins import Twin, choosing, choosing_by_label
from tabwarden.tools.act.widgets.base import listed, pick
from tabwarden.tools.act.widgets.selection import Held, SelectionAction
from tabwarden.tools.act.widgets.toggles import RADIOS

_MAX_REMOVALS = 200


class ListAction(SelectionAction):
    """Its options may exist only once it is open."""

    actionability = Actionability(use="press", pointer=False)
    _has_chosen = False
    _was_multiple = False
    """A list that leaves the page as it closes takes the signs of that with it."""
    _shown_before: set[str]

    async def prepare(self) -> None:
        page, picker, control = self.page, self.picker, self.target.element
        await self.surface_of(control)
        if control.attrs.get("aria-readonly") == "true" and picker.is_standing:
            raise Refused("disabled", f"{self.target.title} is read-only.")
        options, popups = picker.options(), picker.popups()
        parts = [part for popup in popups for part in page.walk(popup)]
        may_grow = control.tag == "input" or any(
            part.flags & (Flag.EDITABLE | Flag.COLLAPSED) or "aria-setsize" in part.attrs
            for part in [*parts, *filter(None, [picker.text_field()])]
        )
        for label in self.wanted if options else ():
            is_there = matches_for(page, options, label)
            may_come = may_grow or any(key_of(label) == key_of(e.own_text) for e in parts)
            if is_there or not (may_come or self._is_held(label, self.held()) or await picker.scroller()):
                self._learn(label, pick(page, options, label))
        if picker.is_standing:
            self._require_fitting()
            if locked := [v.label for v in self._surplus() if v.option and is_disabled(v.option)]:
                raise Refused("disabled", f"{listed(locked)} cannot be taken out. Put that in your list.")

    def _require_fitting(self) -> None:
        """An empty text field gives no sign of how many it takes, so that is seen from the first choice."""
        control, page = self.control, self.page
        radios = [e for e in self.picker.options() if e.role in RADIOS]
        groups = [page.parents[m[0].id] for label in self.wanted if (m := matches_for(page, radios, label))]
        shown = set(map(key_of, self._shown()))
        holds_one = control.value or any(shown & keys_of(page, e) for e in self.picker.options())
        is_typed_in = control.takes_typing
        is_open_to_any = is_typed_in and not (holds_one and self.wanted)
        is_radios = bool(groups) and len(groups) == len(self.wanted)
        fits = len(self.wanted) == 1 or is_radios or is_open_to_any or self._is_multiple()
        if not fits or len(set(groups)) < len(groups):
            raise Refused("invalid", f"{self.target.title} takes exactly one option.")

    def twins(self) -> list[Twin]:
        page, options = self.page, self.picker.options()
        found = super().twins()
        for label in self.wanted:
            found += choosing(page, matches_for(page, options, label)) or choosing_by_label([label])
        dropped = self._surplus() if self._is_multiple() else []
        return found + choosing(page, filter(None, (v.chip.remover if v.chip else v.option for v in dropped)))

    def is_effect(self, change: Change) -> bool:
        """Opening, filtering and closing the list choose nothing."""
        page, picker = self.page, self.picker
        if self._has_chosen:
            return True
        if change.ref == self.target.element.ref:
            return change.field in ("value", "text", "name")
        element = page.elements.get(parse_ref(change.ref) or 0)
        if element is None or change.kind == "hidden":
            return key_of(change.name) in self._shown_before - set(map(key_of, self._shown()))
        is_chrome = (change.field or "").startswith("@") or (change.kind == "shown" and element.interactive)
        if is_chrome or not (element.visible and change.name) or change.field == "order":
            return False
        around, lists = [element, *page.ancestors(element)], {popup.id for popup in picker.popups()}
        is_told = any("aria-live" in e.attrs and e.role != "status" for e in around)
        is_listing = any(e.id in lists or e.role in OPTIONS | {"listbox", "menu", "tree"} for e in around)
        holds_list = change.kind != "changed" and any(e.role in OPTIONS | POPUPS for e in page.walk(element))
        return not (is_told or is_listing or holds_list)

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        picker = self.picker
        self._shown_before = set(map(key_of, self._shown()))
        picker.log = driver.observation.log
        try:
            if len(self.wanted) != 1:
                await self._survey(driver)
            for label in self.wanted:
                await self._add(driver, label)
                if driver.observation.interrupted or not self.present():
                    return None
            is_multiple = len(self.wanted) != 1 or (self._was_multiple and not self._is_its_text())
            if is_multiple:
                await self._remove_surplus(driver)
        except Refused as refusal:
            if refusal.reason in ("not_found", "ambiguous", "disabled", "invalid"):
                with suppress(Refused):
                    await picker.abandon(driver)
            raise
        verdict = self._judge_several() if is_multiple else self._judge_one()
        if self._has_chosen and (button := picker.apply_button()):
            [hit] = self.view.show([button])
            return ReadBack("unverifiable", f"The list is still open. To apply it, click {hit.ref}.")
        if picker.has_opened or self._has_chosen:
            await picker.close(driver)
        if await driver.look(self.target) and (self.held() or not is_multiple):
            # Closing may take a choice back, or be what shows it.
            later = self._judge_several() if is_multiple else self._judge_one()
            verdict = later if later.effect != "unverifiable" or verdict.effect != "confirmed" else verdict
        if verdict.effect == "confirmed" and not self._has_chosen:
            return ReadBack("suspected_noop", "It held that already.", verdict.value)
        return verdict

    def _is_its_text(self) -> bool:
        """Whether the choice has become the field's text, as it does only where there is one."""
        control = self.control
        is_closed_field = control.tag == "input" and self._has_chosen and not self.picker.is_open
        return is_closed_field and any(key_of(control.value or "") in keys for keys in self._keys.values())

    async def _survey(self, driver: InputDriver) -> None:
        """Makes sure of every option before it chooses any."""
        missing = [label for label in self.wanted if not self._is_held(label, self.held())]
        if missing or not self.held():
            await self.picker.open(driver)
        self._require_fitting()
        for label in missing:
            if not self._is_held(label, self.held()):
                self._learn(label, await self.picker.find(driver, label))

    async def _add(self, driver: InputDriver, label: str) -> None:
        def is_there() -> bool:
            self._was_multiple |= self._is_multiple()
            control = self.picker.control
            is_shown = control.tag != "input" and key_of(control.value or "") in self._keys[label]
            is_plain = self._was_multiple or self.picker.is_standing
            return self._is_held(label, self.held()) if is_plain else is_shown

        # Late suggestions can redraw the list at any moment, and then the option is looked for again.
        for attempts_left in reversed(range(ATTEMPTS)):
            if is_there():
                return
            option = await self.picker.find(driver, label)
            self._learn(label, option)
            if is_there():
                return
            self._chosen[label] = (short_label_of(self.page, option), self._row_keys(option))
            try:
                await self._press(driver, option)
                break
            except Refused as refusal:
                if refusal.reason not in ("stale", "changed") or not attempts_left:
                    raise
            await driver.look(self.target)
        self._was_multiple |= self._is_multiple()
        if len(self.wanted) > 1 and self.present() and not self._was_multiple:
            await self._take_back(driver)

    def _row_keys(self, option: Element) -> set[str]:
        row = self.page.parent(option) if option.role == "gridcell" else None
        return {key for cell in self.page.children(row) for key in keys_of(self.page, cell)} if row else set()

    async def _take_back(self, driver: InputDriver) -> None:
        """The first of several choices has shown that the field takes only one."""
        if self.control.flags & Flag.EDITABLE and self.control.value:
            await self.picker.type(driver, "")
            await self.picker.close(driver)
            self._has_chosen = bool(self.control.value)
        raise Refused("invalid", f"{self.target.title} takes exactly one option.")

    async def _press(self, driver: InputDriver, option: Element) -> None:
        # In many lists of several, a plain click would drop the others.
        adds = self.picker.is_standing and self._says_multiple() and tick_of(self.page, option) is None
        held = MODIFIER_BITS[shortcut_modifier(self.call.link.platform)]
        is_link = option.tag == "a" and "href" in option.attrs
        before = [value.label for value in self.held()]
        await self.click_part(driver, option, held if adds and not is_link else 0)
        self._has_chosen = True

        def has_taken() -> bool:
            now = [value.label for value in self.held()]
            return now != before or not (self.present() and self.picker.is_open)

        if not (driver.observation.interrupted or has_taken()):
            await driver.wait_until(has_taken)

    async def _remove_surplus(self, driver: InputDriver) -> None:
        picker, tried = self.picker, set()
        if not self.wanted and self.control.flags & Flag.EDITABLE and self.control.value:
            await picker.type(driver, "")
            self._has_chosen = True
        elif picker.has_typed and (box := picker.text_field()) and box.value:
            await picker.type(driver, "")
        for _ in range(_MAX_REMOVALS):
            if not (picker.chips() or picker.options()):
                await picker.open(driver)
            value = next((value for value in self._surplus() if value.label not in tried), None)
            if value is None or driver.observation.interrupted:
                return
            tried.add(value.label)
            await self._remove(driver, value)

    async def _remove(self, driver: InputDriver, value: Held) -> None:
        picker = self.picker
        if value.chip and value.chip.remover:
            try:
                await self.click_part(driver, value.chip.remover)
            except Refused as refusal:
                if refusal.reason != "covered":
                    raise
                await picker.close(driver)
                await self.click_part(driver, value.chip.remover)
            self._has_chosen = True
            await driver.wait_until(lambda: all(chip.label != value.label for chip in picker.chips()))
        elif value.chip and (box := picker.text_field()):
            await self._rub_out(driver, box, value.label)
        else:
            await picker.open(driver)
            shown = next((e for e in picker.showing() if value.option and e.id == value.option.id), None)
            await self._press(driver, shown or await picker.find(driver, value.label))

    async def _rub_out(self, driver: InputDriver, box: Element, label: str) -> None:
        """Backspace takes the last chip, so those after this one go too and are put back."""
        for _ in range(2 * len(self.picker.chips())):
            if all(chip.label != label for chip in self.picker.chips()):
                break
            await self.press_key(driver, self.picker.text_field() or box, "Backspace")
            self._has_chosen = True
        for wanted in self.wanted:
            await self._add(driver, wanted)


class TagsAction(ListAction):
    """A text field that turns what is typed into chips."""

    async def _survey(self, driver: InputDriver) -> None:
        """Any text will do."""

    async def _add(self, driver: InputDriver, label: str) -> None:
        def is_there() -> bool:
            return self._is_held(label, self.held())

        if is_there():
            return
        # Enter is the usual key, but in a form it might submit.
        probe = await ResolvedTarget.of(self.view, self.control, Actionability(use="enter", pointer=False))
        for key in (",",) if probe.details.submits else ("Enter", ","):
            await self.picker.type(driver, label)
            await self.press_key(driver, self.control, key)
            await driver.wait_until(is_there)
            if is_there():
                self._has_chosen = True
                return
        advice = 'Use action "type", and then the key that adds it.'
        raise Refused("invalid", f"{self.target.title} made no tag of {quote(label)}. {advice}")
