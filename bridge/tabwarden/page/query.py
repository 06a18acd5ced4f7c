"""Reads a query such as "delete button in the row for Venus" as words, some of which name a role."""

import re
from dataclasses import dataclass

from tabwarden.text import fold, squeeze

_TEXT_FIELDS = frozenset({"textbox", "searchbox", "combobox", "spinbutton"})
_CHOOSERS = frozenset({"combobox", "listbox"})
_ROLES_BY_WORD: dict[str, frozenset[str]] = {
    **{
        role: frozenset({role})
        for role in ("link", "radio", "tab", "slider", "heading", "table", "dialog", "form", "list", "row")
    },
    "button": frozenset({"button", "clickable", "radio"}),
    "icon": frozenset({"button", "clickable", "link", "image"}),
    "image": frozenset({"image"}),
    "checkbox": frozenset({"checkbox", "switch", "menuitemcheckbox"}),
    "toggle": frozenset({"checkbox", "switch"}),
    "switch": frozenset({"checkbox", "switch"}),
    "option": frozenset({"option", "radio"}),
    "menu": frozenset({"menu", "menubar", "menuitem"}),
    "menuitem": frozenset({"menuitem"}),
    "search": frozenset({"searchbox"}),
    "searchbox": frozenset({"searchbox"}),
    **dict.fromkeys(("box", "bar", "textbox", "textarea"), _TEXT_FIELDS),
    **dict.fromkeys(("field", "input"), _TEXT_FIELDS | _CHOOSERS),
    **dict.fromkeys(("dropdown", "select", "combobox"), _CHOOSERS),
}
_COMPOUNDS = re.compile(r"\b(?:check box|text box|text area|drop[ -]down|combo box|menu item)\b")
_FILLER = re.compile(
    r"\b(?:(?:in|on|of) (?:the )?(?:row|line|card)|next to|the|an?|in|on|of|for|to|with|near|named|"
    r"called|labell?ed)\b(?![-'])"
)
_EDGE_MARKS = "\"'“”‘’.,:;!?()"


@dataclass(frozen=True)
class Word:
    text: str
    roles: frozenset[str]
    """The roles that satisfy the word even where its letters do not appear."""
    start: re.Pattern[str]
    whole: re.Pattern[str]


@dataclass(frozen=True)
class Query:
    phrase: str
    words: tuple[Word, ...]

    @property
    def name(self) -> str:
        """The query without its role words: "delete" for "the delete button"."""
        return " ".join(word.text for word in self.words if not word.roles)


def _word(text: str) -> Word:
    start = (r"(?<!\w)" if text[0].isascii() and text[0].isalnum() else "") + re.escape(text)
    roles = _ROLES_BY_WORD.get(text, frozenset())
    return Word(text, roles, re.compile(start), re.compile(start + r"(?!\w)"))


def parse_query(text: str) -> Query:
    phrase = squeeze(fold(text))
    joined = _COMPOUNDS.sub(lambda match: re.sub("[ -]", "", match[0]), phrase)
    tokens = _FILLER.sub(" ", joined).split() or phrase.split()
    return Query(phrase, tuple(_word(token.strip(_EDGE_MARKS) or token) for token in tokens))
