"""Reads a query such as "delete button in the row for Venus" as words, some of which name a role."""

import re
from dataclasses import dataclass

from tabwarden.text import fold, squeeze

_TEXT_FIELDS = frozenset({"textbox", "searchbox", "combobox", "spinbutton"})
_CHOOSERS = frozenset({"combobox", "listbox"})
_ROLES_BY_WORD: dict[str, frozenset[str]] = {
    **{
        role: frozenset({role})
        for role in ("radio", "tab", "slider", "heading", "table", "dialog", "form", "list", "row")
    },
    "link": frozenset({"link", "clickable"}),
    "button": frozenset({"button", "clickable", "radio"}),
    "icon": frozenset({"button", "clickable", "link", "image", "i", "svg", "span"}),
    "image": frozenset({"image"}),
    "checkbox": frozenset({"checkbox", "switch", "menuitemcheckbox"}),
    "toggle": frozenset({"checkbox", "switch"}),
    "switch": frozenset({"checkbox", "switch"}),
    "option": frozenset({"option", "radio"}),
    "menu": frozenset({"menu", "menubar", "menuitem"}),
    "menuitem": frozenset({"menuitem"}),
    "search": frozenset({"searchbox"}),
    "searchbox": frozenset({"searchbox"}),
    **dict.fromkeys(("box", "bar", "textbox", "textarea", "editor"), _TEXT_FIELDS),
    **dict.fromkeys(("field", "input", "textfield", "textinput"), _TEXT_FIELDS | _CHOOSERS),
    **dict.fromkeys(("dropdown", "select", "combobox"), _CHOOSERS),
}
_COMPOUNDS = re.compile(
    r"\b(?:check box|text box|text area|text field|text input|drop[ -]down|combo box|menu item)\b"
)
_FILLER = re.compile(
    r"(?<!\S)(?:(?:in|on|of) (?:the )?(?:row|line|card)|next to|the|^an?|in|on|of|for|to|with|near|named|"
    r"called|labell?ed)(?!\S)"
)
_QUOTES = "\"'“”‘’"
_EDGE_MARKS = _QUOTES + ".,:;!?()"
_TOKEN = re.compile(r"[^\W_\u0e00-\u0e7f\u3040-\u9fff]+|\S")


@dataclass(frozen=True)
class Word:
    text: str
    roles: frozenset[str]
    """The roles that satisfy the word even where its letters do not appear."""
    start: str
    whole: str
    """What to look for in `spaced` text: a word that starts so, or the word itself."""


@dataclass(frozen=True)
class Query:
    written: str
    phrase: str
    words: tuple[Word, ...]

    @property
    def name(self) -> str:
        """The query without its role words: "delete" for "the delete button"."""
        return " ".join(word.text for word in self.words if not word.roles)

    @property
    def names(self) -> set[str]:
        """What an element of the query's role may be called: also "sign in" for "the sign in button"."""
        tokens = self.phrase.removeprefix("the ").split()
        cuts = [tokens[:-1]] if tokens[-1] in _ROLES_BY_WORD else []
        cuts += [tokens[1:]] if tokens[0] in _ROLES_BY_WORD else []
        return {self.name, *(" ".join(cut).strip(_QUOTES) for cut in cuts)} - {""}

    @property
    def roles(self) -> frozenset[str]:
        return frozenset().union(*(word.roles for word in self.words))

    @property
    def is_reworded(self) -> bool:
        """Whether an element could say the very phrase and yet lack one of the words."""
        return any(word.text not in self.phrase for word in self.words)


def spaced(text: str) -> str:
    """Each word and each sign between spaces. Scripts that use no spaces are taken letter by letter."""
    return f" {' '.join(_TOKEN.findall(text))} "


def _word(text: str) -> Word:
    whole = spaced(text)
    return Word(text, _ROLES_BY_WORD.get(text, frozenset()), whole.rstrip(), whole)


def parse_query(text: str) -> Query:
    written = squeeze(text)
    if len(written) > 2 and written[0] in _QUOTES and written[-1] in _QUOTES:
        written = written[1:-1].strip() or written
    phrase = squeeze(fold(written)) or written
    joined = _COMPOUNDS.sub(lambda match: re.sub("[ -]", "", match[0]), phrase)
    tokens = _FILLER.sub(" ", joined).split() or phrase.split()
    return Query(written, phrase, tuple(_word(token.strip(_EDGE_MARKS) or token) for token in tokens))
