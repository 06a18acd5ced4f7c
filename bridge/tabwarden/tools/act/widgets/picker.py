"""A list in use: opening it, filtering it, finding an option in it, and closing it again."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import ChangeLog
from tabwarden.page.options import is_stated_option, matches_for, options_in, short_label_of, with_note
from tabwarden.page.roles import OPTIONS
from tabwarden.page.widgets import POPUPS, Chip, appeared, chips_of, named_popups, parts_of
from tabwarden.protocol.input import ScrollGesture, ScrollOffsets
from tabwarden.protocol.page import ScrollPosition
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.target import Actionability, ResolvedTarget
from tabwarden.tools.act.widgets.base import KEYS_ONLY, WidgetAction, no_such_option, pick
from tabwarden.tools.locators import resolve_focus

_NO_MATCH = "\N{EMPTY SET}"
_APPLIES = re.compile(r"apply|ok|done|save|confirm", re.IGNORECASE)
_MAX_SCROLLS = 60
_SCROLL_PIXELS = 200
_MAX_BRANCHES = 12


@dataclass
class Picker:
    action: WidgetAction
    log: ChangeLog | None = None
    """Since the action began, once it has."""
    has_opened: bool = False
    _tells_state: bool = False
    """Its aria-expanded has been seen to be true, and so can be believed when it is false."""
    _options: tuple[int, list[Element]] | None = None
    """As of that version of the page."""
    _unfiltered: dict[int, str] = field(default_factory=dict)
    """By field: the text that it had before it was used to filter."""

    @property
    def is_standing(self) -> bool:
        """Whether the control is the list itself, and has nothing to open."""
        control = self.action.target.element
        opens = "aria-expanded" in control.attrs or "aria-haspopup" in control.attrs
        return not (control.role in ("combobox", "button") or control.flags & Flag.EDITABLE or opens)

    @property
    def control(self) -> Element:
        return self.action.present() or self.action.target.element

    def popups(self) -> list[Element]:
        """The lists that the control names; failing that, those that have appeared."""
        page, control = self.action.page, self.action.present()
        if control is None or self.is_standing:
            return [control] if control else []
        new = [e for e in appeared(self.log) if e.id not in self.action.view.restricted] if self.log else []
        if named := named_popups(page, control):
            # What is named may be only a part of what opened, without the search field.
            outside = page.with_ancestors([control.id])
            roots = {e.id: e for e in new if e.id not in outside}
            return [next((roots[up.id] for up in page.ancestors(e) if up.id in roots), e) for e in named]
        own = [e for e in page.children(control) if any(part.role in OPTIONS for part in page.walk(e))]
        inside = {part.id for child in own for part in page.walk(child)}
        if lists := own + [e for e in new if e.id not in inside and self._is_list(e)]:
            return lists
        if not control.flags & Flag.EXPANDED:
            return []
        visible = (e for e in page.walk() if e.visible and e.id not in self.action.view.restricted)
        return [e for e in visible if e.role in ("listbox", "menu", "tree") and e.tag != "select"]

    def _is_list(self, root: Element) -> bool:
        page = self.action.page
        if any(part.role in POPUPS for part in islice(page.walk(root), 50)):
            return True
        options = options_in(page, root)
        return len(options) > 1 or any(map(is_stated_option, options))

    def chips(self) -> list[Chip]:
        page, control = self.action.page, self.action.present()
        if control is None or self.is_standing:
            return []
        is_own = not named_popups(page, control)
        apart = {e.id for e in self.popups() if not (is_own and page.parents.get(e.id) == control.id)}
        return chips_of(page, control, apart)

    def options(self) -> list[Element]:
        """Also those that are hidden."""
        if self._options is None or self._options[0] != self.action.page.version:
            self._options = self.action.page.version, self._read_options()
        return self._options[1]

    def _read_options(self) -> list[Element]:
        page, popups = self.action.page, self.popups()
        roots = page.children(popups[0]) if self.is_standing and popups else popups
        found = {option.id: option for root in roots for option in options_in(page, root)}
        for chip in self.chips():
            for part in page.walk(chip.element):
                found.pop(part.id, None)
        return list(found.values())

    def showing(self) -> list[Element]:
        return [option for option in self.options() if option.visible]

    @property
    def is_open(self) -> bool:
        flags = self.control.flags
        self._tells_state |= bool(flags & Flag.EXPANDED)
        if flags & Flag.COLLAPSED and (self._tells_state or not self.has_opened):
            return False
        return bool(flags & Flag.EXPANDED or self.showing())

    def text_field(self) -> Element | None:
        """Where the list is filtered: in the control, or in its popup."""
        page, control = self.action.page, self.action.present()
        if control is None or self.is_standing:
            return None
        popups = [popup for popup in self.popups() if popup.visible]
        # A search field is often beside the list that is named.
        beside = [e for e in appeared(self.log) if self._is_list(e)] if self.log else []
        parts = (part for scope in (control, *popups, *beside) for part in parts_of(page, scope))
        return next((e for e in parts if e.takes_typing), None)

    def apply_button(self) -> Element | None:
        """In a popup whose choices count only once it is pressed."""
        buttons = (e for e in self.showing() if e.role == "button" and not self.is_standing)
        return next((button for button in buttons if _APPLIES.fullmatch(button.name)), None)

    async def open(self, driver: InputDriver) -> None:
        if self.is_standing or self.is_open:
            return
        action = self.action
        # A press in the middle of a box of chips could remove one.
        aim = (self.chips() and self.text_field()) or action.control
        await action.click_part(driver, await action.surface_of(aim))
        self.has_opened = True
        if self.is_open and self.showing():
            return
        if not self.text_field():
            await driver.wait_until(lambda: bool(self.showing()))
            if not self.is_open and action.control.flags & Flag.FIELD:
                await action.press_key(driver, action.control, "ArrowDown")

    async def type(self, driver: InputDriver, text: str) -> None:
        if (box := self.text_field()) and (box.value or "") != text:
            self._unfiltered.setdefault(box.id, box.value or "")
            await driver.type(await driver.reach(box, KEYS_ONLY), text)
            await driver.look(self.action.target)

    @property
    def has_typed(self) -> bool:
        return bool(self._unfiltered)

    async def unfilter(self, driver: InputDriver) -> None:
        if (box := self.text_field()) and box.id in self._unfiltered:
            await self.type(driver, self._unfiltered[box.id])

    async def find(self, driver: InputDriver, label: str) -> Element:
        """Opens the list, and filters, unfolds or scrolls it, until the option shows."""
        page = self.action.page

        def matches() -> list[Element]:
            return matches_for(page, self.showing(), label)

        await self.open(driver)
        seen = self._labels()
        if not matches():
            await self._unfold(driver, label)
        if not matches() and self.text_field():
            await self.type(driver, label)
            await driver.wait_until(lambda: bool(matches()))
            label = label if matches() else with_note(page, self.showing(), label)
            seen = seen or self._labels() or await self._unfiltered_labels(driver)
        elif not matches():
            seen += await self._scroll_to(driver, label)
        if not (found := matches()):
            if seen or self.text_field():
                is_free = self.control.takes_typing
                raise no_such_option(label, seen, ' For a text of your own, use action "type".' * is_free)
            advice = "Click it, and then what you want in it."
            raise Refused("not_found", f"{self.action.target.title} showed no list of options. {advice}")
        option = pick(page, found, label)
        # Some lists have each option twice: one that is drawn, and one for screen readers.
        for twin in (option, *found) if found[1:] else ():
            with suppress(Refused):
                await ResolvedTarget.of(self.action.view, twin, Actionability())
                return twin
        return option

    def _labels(self) -> list[str]:
        return [short_label_of(self.action.page, option) for option in self.showing()]

    async def _unfiltered_labels(self, driver: InputDriver) -> list[str]:
        await self.type(driver, "")
        if not self.showing() and (box := self.text_field()):
            await self.action.press_key(driver, box, "ArrowDown")
        return self._labels()

    async def _unfold(self, driver: InputDriver, label: str) -> None:
        """Opens the branches of a tree, or the submenus, that hide the option."""
        page = self.action.page
        for _ in range(_MAX_BRANCHES):
            hidden = next((e for e in matches_for(page, self.options(), label) if not e.visible), None)
            above = page.ancestors(hidden) if hidden else ()
            folded = (up for up in above if up.role in OPTIONS and up.visible and up.flags & Flag.COLLAPSED)
            if (branch := next(folded, None)) is None:
                return
            if branch.flags & Flag.FOCUSABLE:
                await self.action.press_key(driver, branch, "ArrowRight")
            if page.elements.get(branch.id, branch).flags & Flag.COLLAPSED:
                await self.action.click_part(driver, branch)
            if page.elements.get(branch.id, branch).flags & Flag.COLLAPSED:
                return

    async def scroller(self) -> tuple[Element, ScrollOffsets] | None:
        """The box in which the options scroll, if they do."""
        page, mirror, showing = self.action.page, self.action.view.mirror, self.showing()
        for box in islice(page.ancestors(showing[-1]), 4) if showing else ():
            if box.tag in ("body", "html"):
                break
            if (position := await mirror.ask_about(box, ScrollPosition())).max_y > _SCROLL_PIXELS:
                return box, position
        return None

    async def _scroll_to(self, driver: InputDriver, label: str) -> list[str]:
        """A long list may draw only the options that are in view. Returns the labels that passed by."""
        if (scroller := await self.scroller()) is None:
            return []
        page, (box, start) = self.action.page, scroller
        first, y = self._labels(), start.y
        seen: list[str] = []
        for delta in [*([-y] if y else []), *[_SCROLL_PIXELS] * _MAX_SCROLLS]:
            target = await driver.reach(box, Actionability(pointer=False, enabled=False))
            await driver.do(target, ScrollGesture(delta_x=0, delta_y=delta))
            await driver.look(self.action.target)
            seen, y = seen + self._labels(), y + delta
            is_drawn_whole = self._labels() == first and abs(y - start.y) >= 5 * _SCROLL_PIXELS
            is_done = y >= start.max_y or is_drawn_whole or box.id not in page.elements
            if is_done or matches_for(page, self.showing(), label):
                break
        return seen

    async def close(self, driver: InputDriver) -> None:
        """By leaving it first: some lists save as they close, and Escape may cancel, or close a dialog."""
        action = self.action

        async def has_closed() -> bool:
            await driver.look(action.target)
            if not driver.observation.interrupted and action.present() and self.is_open:
                await driver.wait_until(lambda: not self.is_open)
            return driver.observation.interrupted or not (action.present() and self.is_open)

        if self.is_standing or driver.observation.interrupted or not (action.present() and self.is_open):
            return
        focus = await resolve_focus(action.view)
        if focus.tag not in ("body", "html"):
            await driver.leave(focus)
            if await has_closed():
                return
        if not (self.control.flags & Flag.EDITABLE or self.chips()):
            with suppress(Refused):
                await action.click_part(driver, action.control)
                if await has_closed():
                    return
        focus = action.page.elements.get(focus.id) or action.control
        await action.press_key(driver, focus if focus.flags & Flag.FOCUSABLE else action.control, "Escape")

    async def abandon(self, driver: InputDriver) -> None:
        """Leaves the control as it was found."""
        if self.is_standing or driver.observation.interrupted or not self.action.present():
            return
        if self.has_typed and (box := self.text_field()):
            if self.showing():
                # A list may take its first match when it loses the focus, so it is left with none.
                await self.type(driver, f"{box.value or ''}{_NO_MATCH}")
            await self.unfilter(driver)
        if self.has_opened or self.has_typed:
            await self.close(driver)
        if self.has_typed and (box := self.text_field()):
            await driver.leave(box)
