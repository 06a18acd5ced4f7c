"""What an agent knows of its page: only what the replies' text said."""

import re
from dataclasses import dataclass, field
from typing import Any

_NEW_PAGE = re.compile(r'^\s*(?:tab \d+: |page "|Since your last call the tab loaded )', re.MULTILINE)
_LISTED = re.compile(r"^\s*(?P<ref>e\d+) (?P<what>.+)")
_MENTIONED = re.compile(r"^\s*(?:(?P<sign>[-+~]) )?(?P<what>.+?) \((?P<ref>e\d+)\)(?P<rest>.*)")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Target:
    """An element, as an agent would pick it out of a reply."""

    pattern: str
    """Matches the start of what a reply says of it after its ref, such as: button "Save" in row "Ada"."""
    search: dict[str, Any] = field(default_factory=dict)
    """The arguments for `find`, if no reply has shown it yet."""


def control(role: str, name: str, *, within: str = "") -> Target:
    """By its role and the start of its name or label. `within` is more of its line, such as its row."""
    pattern = f'{role} (?:near )?"{re.escape(name)}' + (f".*{re.escape(within)}" if within else "")
    by_role = {} if role == "clickable" else {"role": role}
    return Target(pattern, {"query": f"{name} {within}".strip(), **by_role, "limit": 5})


class Sight:
    def __init__(self) -> None:
        self.refs: set[str] = set()
        """All that were ever shown, outside the page's own text."""
        self._elements: dict[str, str] = {}
        """What was last said of each that is still on show. The latest reply's come first."""

    def forget(self) -> None:
        self._elements.clear()

    def take_in(self, text: str) -> None:
        self.refs.update(re.findall(r"\be\d+\b", _QUOTED.sub("", text)))
        if pages := list(_NEW_PAGE.finditer(text)):
            self.forget()
            text = text[pages[-1].start() :]
        told: dict[str, str] = {}
        for line in text.splitlines():
            if listed := _LISTED.match(line):
                ref, what = listed["ref"], listed["what"]
                is_gone = bool(re.search(r"\[[^]]*\bhidden\b", _QUOTED.sub("", what)))
            elif mention := _MENTIONED.match(line):
                ref, what = mention["ref"], mention["what"] + mention["rest"]
                is_gone = mention["sign"] == "-" or mention["rest"].startswith(" hidden")
                if not is_gone and mention["sign"] == "~":
                    continue
            else:
                continue
            self._elements.pop(ref, None)
            if is_gone:
                told.pop(ref, None)
            else:
                told[ref] = what
        self._elements = told | self._elements

    def ref_of(self, target: Target) -> str | None:
        return next((ref for ref, what in self._elements.items() if re.match(target.pattern, what)), None)
