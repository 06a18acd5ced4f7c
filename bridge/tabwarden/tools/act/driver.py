"""Input to a page: keystrokes, and gestures sent by the debugger or by the real mouse and keyboard."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.os_device import Device, device, require_device
from tabwarden.calls.arguments import plain
from tabwarden.calls.observation import Observation
from tabwarden.calls.tool import ToolContext
from tabwarden.errors import CallError, Failed, Refused
from tabwarden.page.element import Element
from tabwarden.protocol import commands
from tabwarden.protocol import input as gestures
from tabwarden.protocol.input import MODIFIER_BITS, ElementAddress, Gesture, GestureSettled, Point, Stroke
from tabwarden.protocol.page import Blur
from tabwarden.text import count, quote, suggest
from tabwarden.tools.act.arguments import ActionArguments, modifier_name
from tabwarden.tools.act.target import ATTEMPTS, Actionability, ResolvedTarget
from tabwarden.tools.editors import is_editor

_SHIFT = MODIFIER_BITS["shift"]
_SHORTCUT = MODIFIER_BITS["ctrl"] | MODIFIER_BITS["meta"]
_JOINT = re.compile(r"(?<=\w) *\+ *(?=.)")

_NAMED = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Escape": 27, "PageUp": 33,
    "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
    "Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93, **{f"F{n}": 111 + n for n in range(1, 13)},
}  # fmt: skip
_BY_WORD = {name.lower(): name for name in _NAMED} | {
    "return": "Enter", "esc": "Escape", "del": "Delete", "space": " ", "spacebar": " ", "plus": "+",
    "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight", "ctrl": "Control",
    "pgup": "PageUp", "pgdn": "PageDown", "ins": "Insert", "cmd": "Meta", "uparrow": "ArrowUp",
    "downarrow": "ArrowDown", "leftarrow": "ArrowLeft", "rightarrow": "ArrowRight",
}  # fmt: skip

# A US keyboard: each key's code, key code, and its characters without and with shift.
_LAYOUT = [
    *((f"Key{c}", ord(c), c.lower() + c) for c in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    *((f"Digit{digit}", 48 + digit, f"{digit}{symbol}") for digit, symbol in enumerate(")!@#$%^&*(")),
    ("Space", 32, "  "), ("Semicolon", 186, ";:"), ("Equal", 187, "=+"), ("Comma", 188, ",<"),
    ("Minus", 189, "-_"), ("Period", 190, ".>"), ("Slash", 191, "/?"), ("Backquote", 192, "`~"),
    ("BracketLeft", 219, "[{"), ("Backslash", 220, "\\|"), ("BracketRight", 221, "]}"), ("Quote", 222, "'\""),
]  # fmt: skip
_KEYS = {character: key for key in _LAYOUT for character in key[2]}
_CYRILLIC = dict(
    zip("йцукенгшщзхъфывапролджэячсмитьбюёіїєґў", "qwertyuiop[]asdfghjkl;'zxcvbnm,.`s]'\\o", strict=True)
)
_SPECIAL = {"\n": "Enter", "\t": "Tab", "End": "End"}
_BY_CODE = {code.lower(): characters[0] for code, _, characters in _LAYOUT}
_EDITING = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo", "y": "redo"}
_MAC_MOVES = {
    "ArrowLeft": "moveToLeftEndOfLine", "ArrowRight": "moveToRightEndOfLine",
    "ArrowUp": "moveToBeginningOfDocument", "ArrowDown": "moveToEndOfDocument",
}  # fmt: skip

_OS_ACTIONS = ("click", "doubleclick", "rightclick", "hover", "type", "key")
_OS_GESTURES = (gestures.ClickGesture, gestures.HoverGesture, gestures.KeyGesture, gestures.TypeGesture)
_MAX_TYPED = 500
_KEYS_PER_CHECK = 4
_CORRECTIONS = 4
_PATIENCE = 6


class FieldAltered(Refused):
    """A field that the batch had set changed as it lost the focus, so the guard held the press back."""


def bits_of(modifiers: Iterable[str]) -> int:
    return sum({MODIFIER_BITS[modifier] for modifier in modifiers})


def modifier_names(bits: int) -> list[str]:
    return [name for name, bit in MODIFIER_BITS.items() if bits & bit]


def shortcut_modifier(platform: str) -> str:
    return "meta" if platform == "mac" else "ctrl"


def on_platform(stroke: Stroke, platform: str) -> Stroke:
    """On macOS it is the system that gives Command with an arrow a meaning, and the debugger skips it."""
    if platform != "mac" or stroke.modifiers & ~_SHIFT != MODIFIER_BITS["meta"]:
        return stroke
    if move := _MAC_MOVES.get(stroke.key):
        return stroke.model_copy(
            update={"commands": [move + "AndModifySelection" * bool(stroke.modifiers & _SHIFT)]}
        )
    return (
        stroke.model_copy(update={"commands": ["deleteToBeginningOfLine"]})
        if stroke.key == "Backspace"
        else stroke
    )


def _has_key(character: str) -> bool:
    """Wide characters, as of Chinese, Japanese and Korean, come from an input method, and so do emoji."""
    is_wide = unicodedata.east_asian_width(character) in "WFH" or ord(character) > 0xFFFF
    return character.isprintable() and not is_wide


def _foreign_key(character: str) -> tuple[str, int, str]:
    """Pages ignore a key with no code, so it takes its base letter's, or the one that US keyboards lack."""
    small, capital = (c if len(c) == 1 else character for c in (character.lower(), character.upper()))
    base = _CYRILLIC.get(small) or unicodedata.normalize("NFD", small)[0]
    code, key_code, _ = _KEYS.get(base, ("IntlBackslash", 226, ""))
    return code, key_code, small + capital if character in (small, capital) else character * 2


def stroke_for(key: str, modifiers: int = 0) -> Stroke:
    """`key` is one character, or a name as in KeyboardEvent.key."""
    if key in _NAMED:
        text = "\r" if key == "Enter" and not modifiers & ~_SHIFT else ""
        return Stroke(key=key, code=key, key_code=_NAMED[key], modifiers=modifiers, text=text)
    code, key_code, characters = _KEYS.get(key) or _foreign_key(key)
    unshifted, shifted = characters[0], characters[1]
    if modifiers & _SHORTCUT and key.isalpha():
        key = unshifted
    if key != unshifted or modifiers & _SHIFT:
        key, modifiers = shifted, modifiers | _SHIFT
    text = "" if modifiers & ~_SHIFT else key
    stroke = Stroke(key=key, code=code, key_code=key_code, modifiers=modifiers, text=text)
    if stroke.is_shortcut and unshifted in _EDITING:
        stroke.commands = ["redo" if key == "Z" else _EDITING[unshifted]]
    return stroke


def parse_key(text: str, modifiers: Iterable[str] = ()) -> Stroke:
    *prefixes, key = _JOINT.split(text.strip() or text)
    held = [*modifiers, *map(modifier_name, prefixes)]
    key = {"\n": "Enter", "\r": "Enter", "\t": "Tab"}.get(key, key)
    if not (len(key) == 1 and key.isprintable()):
        key = _BY_WORD.get(plain(key)) or _BY_CODE.get(plain(key), "")
    if not key or not set(held) <= MODIFIER_BITS.keys():
        guess = suggest(text, _BY_WORD, otherwise="", shown=lambda word: quote(_BY_WORD[word]))
        advice = 'Give one key, such as "Enter", "ArrowDown" or "ctrl+a". For text, use action "type".'
        raise Refused("invalid", " ".join(filter(None, [f"{quote(text)} is no key.", guess, advice])))
    return stroke_for(key, bits_of(held))


async def check_os_input(call: ToolContext, args: ActionArguments) -> None:
    if args.action not in _OS_ACTIONS:
        raise Refused(
            "invalid", f'OS input can do: {", ".join(_OS_ACTIONS)}. To {args.action}, use how "auto".'
        )
    started_headless = call.setup.launched and call.setup.headless
    if started_headless or await call.link.send(commands.IsHeadless()):
        advice = 'Start the bridge on a desktop without --headless, or use how "auto".'
        raise Refused("unavailable", f"A headless browser has no window for OS input. {advice}")
    require_device()
    text = args.text or ""
    if args.action == "type" and not (text.isascii() and text.isprintable() and len(text) <= _MAX_TYPED):
        advice = 'For other text, call real_paste or use how "auto".'
        raise Refused("invalid", f"OS input types one line of up to {_MAX_TYPED} ASCII characters. {advice}")
    if args.append:
        raise Refused("invalid", 'OS input replaces a field\'s text. To append, use how "auto".')
    if args.action == "key":
        key = parse_key(args.key or "", args.modifiers).key
        if not key.isascii() or key in ("Insert", "ContextMenu"):
            raise Refused("invalid", 'OS input has no such key. Use how "auto".')


@dataclass
class _OsGesture:
    """By the real mouse and keyboard, and sent only where the page has seen the pointer."""

    mirror: Mirror
    target: ElementAddress
    device: Device
    releases: int = 0

    async def point(self) -> None:
        """Nothing says where a page lies on the screen, so the pointer is steered by what the page sees."""
        await self.mirror.send(commands.ActivateTab(window=True))
        place = await self.mirror.send(commands.OsPrepare(target=self.target))
        x, y = place.middle.x, place.middle.y
        for _ in range(_CORRECTIONS):
            await self.device.move(x * place.density, y * place.density)
            x, y = (pixels / place.density for pixels in self.device.at)
            seen = await self.mirror.send(commands.OsPointer(screen=Point(x=x, y=y)))
            across, down = (place.point.x - seen.x) * place.zoom, (place.point.y - seen.y) * place.zoom
            if math.hypot(across, down) < 1.5:
                return
            x, y = x + across, y + down
        raise Refused("unavailable", 'The pointer could not be brought onto the target. Use how "auto".')

    async def send(self, what: str, releases: int, **details: object) -> None:
        await self.mirror.send(commands.OsCheck(target=self.target, keys=what == "keys"))
        await self.device.order(what, **details)
        self.releases += releases
        await self.mirror.send(commands.OsAwait(releases=self.releases))

    async def type(self, text: str) -> None:
        keys = list(text) or ["Backspace"]
        for start in range(0, len(keys), _KEYS_PER_CHECK):
            some = keys[start : start + _KEYS_PER_CHECK]
            try:
                await self.send("keys", len(some), keys=some, modifiers=[])
            except Refused as refusal:
                if not start:
                    raise
                raise Failed(
                    f"Typing stopped after {count(start, 'character')}. As for the rest: {refusal}"
                ) from None


async def _perform_by_os(target: ResolvedTarget, gesture: Gesture, *, verify: bool) -> GestureSettled:
    """Takes the gesture that the debugger would have been given, and answers as the debugger's path does."""
    mirror = target.view.mirror
    if not isinstance(gesture, _OS_GESTURES):
        raise Refused("invalid", 'OS input cannot set this kind of field. Use how "auto".')
    async with device() as real:
        doing = _OsGesture(mirror, target.address, real)
        try:
            await doing.point()
            await mirror.send(commands.OsBegin(target=doing.target, kind=gesture.kind))
            match gesture:
                case gestures.ClickGesture(button=button, count=clicks):
                    held = modifier_names(gesture.modifiers)
                    await doing.send("click", clicks, button=button, count=clicks, modifiers=held)
                case gestures.TypeGesture():
                    await doing.type(gesture.text)
                case gestures.KeyGesture():
                    for stroke in gesture.strokes:
                        held = modifier_names(stroke.modifiers)
                        await doing.send("keys", 1, keys=[stroke.key], modifiers=held)
            return await mirror.send(commands.OsSettle(verify=verify))
        finally:
            with suppress(CallError):
                await mirror.send(commands.OsEnd())


class InputDriver:
    """Sends an action's gestures to the browser, all within one observation."""

    def __init__(self, observation: Observation, platform: str, *, verify: bool, by_os: bool = False) -> None:
        self.observation = observation
        self.view = observation.view
        self._platform, self._verify, self._by_os = platform, verify, by_os
        self.has_acted = False
        self.may_have_acted = False
        """Also true of a gesture that broke off, such as typing in a field that gave the focus away."""

    async def do(self, target: ResolvedTarget, gesture: Gesture) -> GestureSettled:
        """The target must have been made ready."""
        try:
            settled = await self._send(target, gesture)
        except Refused as refusal:
            # The page's guard says "changed" before anything is done.
            self.may_have_acted |= refusal.reason != "changed"
            raise
        for _ in range(ATTEMPTS):
            # The page's guard swallowed it whole, so looking again and resending is not doing it twice.
            if settled.delivery not in ("missed", "changed") or self._by_os:
                break
            await self.view.mirror.sync()
            await target.get_ready(details_too=target.binds_details)
            settled = await self._send(target, gesture)
        if settled.delivery == "altered":
            self.may_have_acted = True
            # To press again would repeat whatever the page has sent for the first half.
            is_repeatable = not (self.has_acted or any(request.is_write for request in settled.requests))
            message = f"A field changed as it lost the focus, so {target.title} was not pressed."
            raise (FieldAltered if is_repeatable else Refused)("changed", message)
        if settled.delivery in ("missed", "changed", "astray"):
            what = "changed" if settled.delivery == "changed" else "moved, or was covered,"
            raise Refused("changed", f"{target.title} {what} just as the input landed, so it was held back.")
        self.has_acted = self.may_have_acted = True
        return settled

    async def _send(self, target: ResolvedTarget, gesture: Gesture) -> GestureSettled:
        self.observation.refuse_if_taken_back()
        if self._by_os:
            return await self.observation.absorb(_perform_by_os(target, gesture, verify=self._verify))
        gesture.point = target.aimed_at
        command = commands.Perform(
            target=target.address, gesture=gesture, first=not self.has_acted, verify=self._verify
        )
        return await self.observation.absorb(self.view.mirror.send(command))

    async def click(self, target: ResolvedTarget) -> GestureSettled:
        return await self.do(target, gestures.ClickGesture())

    async def press(self, target: ResolvedTarget, *strokes: Stroke) -> GestureSettled:
        return await self.do(
            target, gestures.KeyGesture(strokes=[on_platform(stroke, self._platform) for stroke in strokes])
        )

    async def type(
        self,
        target: ResolvedTarget,
        text: str,
        *,
        at_once: bool = False,
        append: bool = False,
        commits: bool = False,
    ) -> None:
        """`at_once` gives the page no beginnings of the text to repeat, and still ends with a key."""
        shortcut = MODIFIER_BITS[shortcut_modifier(self._platform)]
        to_end = stroke_for("ArrowDown" if self._platform == "mac" else "End", shortcut)
        to_end.commands = ["moveToEndOfDocument"]
        keys = {character: stroke_for(character) for character in set(text) if _has_key(character)}
        gesture = gestures.TypeGesture(
            text=text,
            keys=keys | {name: stroke_for(key) for name, key in _SPECIAL.items()},
            at_once=at_once,
            append=append,
            is_editor=is_editor(target.element),
            commits=commits,
            select_all=stroke_for("a", shortcut),
            to_end=to_end,
            backspace=stroke_for("Backspace"),
        )
        await self.do(target, gesture)

    async def leave(self, element: Element) -> None:
        """Takes the focus from a field, so that what the page does about that is seen in this action."""
        await self.view.mirror.ask_about(element, Blur())
        await self.observation.absorb(self.view.mirror.send(commands.Settle()))

    async def reach(self, element: Element, needs: Actionability) -> ResolvedTarget:
        """A further target within the same action, such as an option of the list that it opened."""
        target = await ResolvedTarget.of(self.view, element, needs)
        await target.get_ready(details_too=False)
        if target.details.submits:
            raise Failed(
                f"{target.title} would submit a form, which this call did not ask for. Click it yourself."
            )
        return target

    async def look(self, target: ResolvedTarget) -> Element | None:
        """The target as it is now, unless the page cannot be asked or it has gone."""
        if self.observation.interrupted:
            return None
        await self.view.mirror.sync(sweep=True)
        return self.view.page.elements.get(target.element.id)

    async def wait_until(self, is_there: Callable[[], bool]) -> None:
        """For what a gesture brings about a little later, such as suggestions after a pause in typing."""
        mirror = self.view.mirror
        for _ in range(_PATIENCE):
            await mirror.sync(sweep=True)
            if is_there():
                return
            if not (await self.observation.absorb(mirror.send(commands.Settle(grace=True)))).eventful:
                return

    async def wait_for_popup(self) -> None:
        """Menus and suggestion lists open on a timer, after a gesture's first effects have shown."""
        page, log = self.view.page, self.observation.log

        def has_opened() -> bool:
            shown = (element for element in map(page.elements.get, log.before) if element and element.visible)
            return log.replaced or any(log.is_new(e.id) or not log.old(e.id).visible for e in shown)

        if self.observation.settled.set_timer and not self.observation.interrupted:
            await self.wait_until(has_opened)
