"""`how: "os"`: gestures by the real mouse and keyboard, sent only where the page has seen the pointer."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tabwarden.browser.connection import Message
from tabwarden.browser.mirror import Mirror
from tabwarden.browser.os_device import Device, device, require_device
from tabwarden.calls.call import ToolContext
from tabwarden.errors import CallError, Failed, Refused
from tabwarden.text import count
from tabwarden.tools.act.arguments import Step
from tabwarden.tools.act.binding import Binding
from tabwarden.tools.act.keys import MODIFIER_BITS, parse_key

_ACTIONS = ("click", "doubleclick", "rightclick", "hover", "type", "key")
_MAX_TYPED = 500
_KEYS_PER_CHECK = 4
_CORRECTIONS = 4


async def refuse_if_impossible(call: ToolContext, step: Step) -> None:
    settings = call.hub.settings
    if step.action not in _ACTIONS:
        raise Refused("invalid", f'OS input can do: {", ".join(_ACTIONS)}. To {step.action}, use how "auto".')
    if (settings.launch and settings.headless) or await call.hub.link.request("isHeadless"):
        advice = 'Start the bridge on a desktop without --headless, or use how "auto".'
        raise Refused("unavailable", f"A headless browser has no window for OS input. {advice}")
    require_device()
    text = step.text or ""
    if step.action == "type" and not (text.isascii() and text.isprintable() and len(text) <= _MAX_TYPED):
        advice = 'For other text, call real_paste or use how "auto".'
        raise Refused("invalid", f"OS input types one line of up to {_MAX_TYPED} ASCII characters. {advice}")
    if step.action == "key":
        key = parse_key(step.key or "", step.modifiers).key
        if not key.isascii() or key in ("Insert", "ContextMenu"):
            raise Refused("invalid", 'OS input has no such key. Use how "auto".')


def _held(bits: int) -> list[str]:
    return [name for name, bit in MODIFIER_BITS.items() if bits & bit]


@dataclass
class _Gesture:
    mirror: Mirror
    target: Message
    device: Device
    releases: int = 0

    async def point(self) -> None:
        """Nothing says where a page lies on the screen, so the pointer is steered by what the page sees."""
        await self.mirror.request("activate", window=True)
        place = await self.mirror.request("osPrepare", target=self.target)
        x, y = place["middle"]["x"], place["middle"]["y"]
        for _ in range(_CORRECTIONS):
            await self.device.move(x * place["density"], y * place["density"])
            x, y = (pixels / place["density"] for pixels in self.device.at)
            seen = await self.mirror.request("osPointer", screen={"x": x, "y": y})
            across, down = ((place["point"][axis] - seen[axis]) * place["zoom"] for axis in "xy")
            if math.hypot(across, down) < 1.5:
                return
            x, y = x + across, y + down
        raise Refused("unavailable", 'The pointer could not be brought onto the target. Use how "auto".')

    async def send(self, what: str, releases: int, **details: object) -> None:
        await self.mirror.request("osCheck", target=self.target, keys=what == "keys")
        await self.device.order(what, **details)
        self.releases += releases
        await self.mirror.request("osAwait", releases=self.releases)

    async def press(self, stroke: Message) -> None:
        await self.send("keys", 1, keys=[stroke["key"]], modifiers=_held(stroke["modifiers"]))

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


async def perform_for_real(target: Binding, gesture: dict[str, Any], *, verify: bool) -> Any:
    """Takes the gesture that the debugger would have been given, and answers as the debugger's path does."""
    mirror, kind = target.view.mirror, gesture["kind"]
    if kind not in ("click", "hover", "key", "type"):
        raise Refused("invalid", 'OS input cannot set this kind of field. Use how "auto".')
    async with device() as real:
        doing = _Gesture(mirror, target.address, real)
        try:
            await doing.point()
            await mirror.request("osBegin", target=doing.target, kind=kind)
            if kind == "click":
                clicks, held = gesture["count"], _held(gesture["modifiers"])
                await doing.send("click", clicks, button=gesture["button"], count=clicks, modifiers=held)
            elif kind == "type":
                await doing.type(gesture["text"])
            elif kind == "key":
                for stroke in gesture["strokes"]:
                    await doing.press(stroke)
            return await mirror.request("osSettle", verify=verify)
        finally:
            with suppress(CallError):
                await mirror.request("osEnd")
