"""Works the real mouse and keyboard: one JSON order a line in, one line out when it is done.

It runs as a process of its own, because the library ends its process when it finds no display.
"""

import json
import re
import sys
import time
from typing import Any

_CODES = {"Enter": "RETURN", " ": "SPACE", "PageUp": "PAGE_UP", "PageDown": "PAGE_DOWN"}
_MODIFIERS = {"alt": "ALT", "ctrl": "CONTROL", "meta": "META", "shift": "SHIFT"}
_HOLD_SECONDS = 0.005


def _key(autopy: Any, name: str) -> Any:
    if len(name) == 1 and name not in _CODES:
        return name
    return getattr(autopy.key.Code, _CODES.get(name) or re.sub(r"Arrow(\w+)", r"\1_ARROW", name).upper())


def _carry_out(autopy: Any, order: dict[str, Any]) -> str:
    """Returns why it was not done, if it was not."""
    # Orders are in the screen's own pixels. The library has larger ones, and rounds down.
    scale = autopy.screen.scale()
    x, y = ((pixels + 0.25) / scale for pixels in order["at"])
    if order["do"] == "move":
        try:
            # A pointer that is there already would tell the page nothing.
            autopy.mouse.move(max(x - 3, 0), y)
            autopy.mouse.move(x, y)
        except ValueError:
            return "The target is not on the main screen"
        return ""
    now = autopy.mouse.location()
    if max(abs(now[0] - x), abs(now[1] - y)) > 1.5:
        return "Someone moved the mouse"
    held = [_MODIFIERS[name] for name in order["modifiers"]]
    for key in order.get("keys", ()):
        # X11 has a second key for "<", which gives ">" under the shift that the library adds.
        plain, names = (",", [*held, "SHIFT"]) if key == "<" else (key, held)
        modifiers = [getattr(autopy.key.Modifier, name) for name in names]
        autopy.key.tap(_key(autopy, plain), modifiers, _HOLD_SECONDS, _HOLD_SECONDS)
    if order["do"] == "click":
        _click(autopy, order["button"], order["count"], [getattr(autopy.key.Code, name) for name in held])
    return ""


def _click(autopy: Any, button: str, count: int, held: list[Any]) -> None:
    try:
        for key in held:
            autopy.key.toggle(key, True, [], 0)
        for is_down in [True, False] * count:
            autopy.mouse.toggle(getattr(autopy.mouse.Button, button.upper()), is_down)
            # Presses and releases in the same millisecond make no double click.
            time.sleep(_HOLD_SECONDS)
    finally:
        for key in held:
            autopy.key.toggle(key, False, [], 0)


def main() -> None:
    import autopy

    for line in sys.stdin:
        sys.stdout.write(_carry_out(autopy, json.loads(line)) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
