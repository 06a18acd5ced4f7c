"""One element of a page, as the extension reports it."""

import re
from typing import Final, NamedTuple


class Flag:
    """Bits of `Element.flags`, the same as in extension/page/record.js. Plain ints, for speed."""

    VISIBLE: Final = 1 << 0
    BLOCK: Final = 1 << 1
    TRANSPARENT: Final = 1 << 2
    PREFORMATTED: Final = 1 << 3
    INTERACTIVE: Final = 1 << 4
    FOCUSABLE: Final = 1 << 5
    FIELD: Final = 1 << 6
    EDITABLE: Final = 1 << 7
    SECRET: Final = 1 << 8
    DISABLED: Final = 1 << 9
    READONLY: Final = 1 << 10
    CHECKED: Final = 1 << 11
    MIXED: Final = 1 << 12
    SELECTED: Final = 1 << 13
    EXPANDED: Final = 1 << 14
    COLLAPSED: Final = 1 << 15
    PRESSED: Final = 1 << 16
    REQUIRED: Final = 1 << 17
    INVALID: Final = 1 << 18
    MODAL: Final = 1 << 19
    SHADOW_HOST: Final = 1 << 20
    SPOKEN: Final = 1 << 21
    """A live region that only a screen reader says."""
    AUTOFILLED: Final = 1 << 22
    TERMINAL: Final = 1 << 23
    SURFACE: Final = 1 << 24
    """An editor or a terminal that draws its own text, and takes keys through a hidden input."""


_STATES = {
    "disabled": Flag.DISABLED,
    "readonly": Flag.READONLY,
    "checked": Flag.CHECKED,
    "mixed": Flag.MIXED,
    "selected": Flag.SELECTED,
    "expanded": Flag.EXPANDED,
    "collapsed": Flag.COLLAPSED,
    "pressed": Flag.PRESSED,
    "required": Flag.REQUIRED,
    "invalid": Flag.INVALID,
    "modal": Flag.MODAL,
    "autofilled by Chrome": Flag.AUTOFILLED,
}

_SORT_ORDERS = {"ascending": "sorted ascending", "descending": "sorted descending", "other": "sorted"}

UNRENDERED_TAGS = frozenset({"head", "script", "style", "link", "meta", "template", "noscript", "base"})

MeasuredTable = list[list[tuple[int, int, int]]]
"""Line by line: each cell's id, its first column and how many it covers. One that spans lines is on each."""


class Element(NamedTuple):
    id: int
    tag: str
    role: str
    name: str
    flags: int
    content: list[int | str]
    """Runs of own text and the ids of children, in the order in which they render."""
    attrs: dict[str, str]
    value: str | None
    tables: list[MeasuredTable] | None = None
    """What in it only looks like a table, as extension/page/layout.js measured it."""

    @property
    def ref(self) -> str:
        return f"e{self.id}"

    @property
    def visible(self) -> bool:
        return bool(self.flags & Flag.VISIBLE)

    @property
    def interactive(self) -> bool:
        return bool(self.flags & Flag.INTERACTIVE)

    @property
    def takes_typing(self) -> bool:
        return self.flags & (Flag.EDITABLE | Flag.READONLY) == Flag.EDITABLE

    @property
    def kind(self) -> str:
        """The word for this element: its role, or failing that how it behaves, or its tag."""
        if self.role not in ("generic", "none"):
            return self.role
        return "clickable" if self.interactive else self.tag

    @property
    def field_state(self) -> tuple[str | None, int]:
        """All that a field holds, to compare."""
        return self.value, self.flags & (Flag.CHECKED | Flag.MIXED | Flag.PRESSED)

    @property
    def own_text(self) -> str:
        return " ".join(" ".join(part for part in self.content if isinstance(part, str)).split())

    @property
    def child_ids(self) -> list[int]:
        return [part for part in self.content if isinstance(part, int)]

    @property
    def states(self) -> list[str]:
        # A box that is mixed shows no tick, whatever it would send.
        flags = self.flags & ~Flag.CHECKED if self.flags & Flag.MIXED else self.flags
        states = [state for state, flag in _STATES.items() if flags & flag]
        return [*states, self.sort_order] if self.sort_order else states

    @property
    def sort_order(self) -> str:
        return _SORT_ORDERS.get(self.attrs.get("aria-sort", ""), "")

    @property
    def spoken_value(self) -> str | None:
        """The words that the page gives for a number, such as a slider's "Large", or else the value."""
        is_literal = self.flags & Flag.SECRET or (self.flags & Flag.EDITABLE and self.tag == "input")
        return self.value if is_literal else self.attrs.get("aria-valuetext") or self.value


def parse_ref(text: str) -> int | None:
    """The element id in "e41" (or "@e41", "(e41)", "[ref=e41]" and the like), or None for what is no ref."""
    text = text.strip().lower()
    bare = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
    match = re.fullmatch(r"(?:@|ref ?[=:] ?)?e([0-9]{1,15})", bare)
    return int(match[1]) if match else None
