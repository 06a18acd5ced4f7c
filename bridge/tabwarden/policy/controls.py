"""What a control says of itself: whether a GET that it sets off looks like a change."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tabwarden.change_words import (
    ALSO_NOUNS,
    OPENERS,
    destructive_words,
    is_about_the_view,
    split_words,
    verbs_in,
)
from tabwarden.page.context import dialog_around, text_of
from tabwarden.page.element import Element
from tabwarden.page.hits import name_of, readable
from tabwarden.page.inventory import Inventory
from tabwarden.page.nameless import markup_label
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.addresses import WRITING_METHODS, Address
from tabwarden.text import quote

CONFIRMS = re.compile(r"\b(?:confirm\w{0,20}|prompt)\s{0,9}\(", re.IGNORECASE)
"""In the source of a handler."""
_SHORT = 3
"""In a label of so few words the verb may stand anywhere: "Yes, delete", "Eintrag löschen"."""
_QUESTIONS = frozenset({"how", "why", "what", "when", "can", "to", "about", "not", "t", "the", "of"})
_AGREEMENTS = frozenset({"yes", "ok", "okay", "continue", "proceed", "ja", "oui", "si", "sim", "да", "确定"})
_WAYS_OUT = frozenset({"cancel", "discard", "annuler", "cancelar", "annulla", "annuleren", "avbryt", "取消"})
"""Alone, these mostly leave a form."""
_SIGNS = dict.fromkeys("🗑❌", " delete ") | dict.fromkeys("×✕✖✗✘", " dismiss ")


@dataclass(frozen=True)
class Control:
    words: str
    """Its name, or what its markup hints at if it has none."""
    attrs: Mapping[str, str] = field(default_factory=dict)
    question: str = ""
    """The text of the page's own dialog that it stands in, if it does."""
    is_hint: bool = False
    """The words are class names and the like, in no order."""
    row: str = ""

    @cached_property
    def _words(self) -> list[str]:
        words = split_words(self.words[:300])
        # Beside a word, a cross is an ornament.
        return (
            words
            if words and not self.is_hint
            else split_words(self.words[:300].translate(str.maketrans(_SIGNS)))
        )

    @cached_property
    def verbs(self) -> set[str]:
        """Those of its words that are an order, as "Remove Jo" has and "How to remove a stain" has not."""
        words = self._words
        if is_about_the_view(words):
            return set()
        if self.agrees and (asked := destructive_words(self.question[:500]) - _WAYS_OUT - ALSO_NOUNS):
            return asked
        if self.is_hint or (len(words) <= _SHORT and _QUESTIONS.isdisjoint(words[:-1])):
            return {verb for word in words for verb in verbs_in(word)}
        # Many languages put the verb last.
        leading = words[:2] if self.agrees or words[0].endswith("ly") else words[:1]
        last = [] if self.words.isascii() and not words[-1].endswith("en") else words[-1:]
        return {verb for word in [*leading, *last] for verb in verbs_in(word)}

    @property
    def agrees(self) -> bool:
        return bool(self._words) and self._words[0] in _AGREEMENTS

    @cached_property
    def markup(self) -> str:
        """Why its attributes mark it as a change, or "" if they do not."""
        for name, value in self.attrs.items():
            is_script = name.startswith("on") or (name == "href" and value.startswith("javascript:"))
            if "confirm" in name or (is_script and CONFIRMS.search(value)):
                return "its control asks for confirmation first"
            if name.endswith("-method") and value.upper() in WRITING_METHODS:
                return f"its control is marked {value.upper()}"
        return ""

    @property
    def is_telling(self) -> bool:
        """Whether `reason` can have anything to say."""
        return bool(self.markup or self.verbs - {"edit"})

    def reason(self, address: Address, *, is_link: bool) -> str:
        """Why a GET for the address looks like a change when this control sets it off, or "" if it does not.

        `is_link`: it leads to a page, so the words may be only that page's title.
        """
        if self.markup:
            return self.markup
        is_meant = any(self._is_meant(verb, address, is_link=is_link) for verb in self.verbs)
        return f"its control says {quote(readable(self.words), 60)}" if is_meant else ""

    def _is_meant(self, verb: str, address: Address, *, is_link: bool) -> bool:
        is_bare = len(self._words) == 1
        may_be_title = is_link or (
            len(self._words) > _SHORT and not self.is_hint and not address.acts_on_a_record
        )
        if may_be_title and address.is_reading_matter and not (is_bare and address.acts_on_a_record):
            return False
        if verb in OPENERS:
            adds_to = verb == "add" and "to" in self._words
            return bool(address.data) and (adds_to or not (is_link or verb in ("edit", "change")))
        if verb in ALSO_NOUNS or (is_bare and verb in _WAYS_OUT):
            return address.acts_on_a_record if is_link else address.names_a_record or bool(address.data)
        # A tag or a search for the word has it in its address too.
        return not (address.only_shows and any(verb in split_words(v) for _, v in address.parameters))


def control_of(page: Inventory, element: Element, row: str = "") -> Control:
    name = name_of(page, element)
    hint = "" if any(map(str.isalnum, name)) else markup_label(page, element)
    dialog = dialog_around(page, element)
    question = f"{dialog.name} {text_of(page, dialog)}" if dialog else ""
    return Control(f"{name} {hint}".strip(), element.attrs, question, is_hint=bool(hint), row=row)


def write_by_get(url: str) -> AccessRequest:
    """What a link that looks like a change sets off, for the rules to see."""
    return AccessRequest("write", url, method=Address(url).method or "GET", navigates=True, incidental=True)


def reason_for_link(control: Control | None, url: str) -> str:
    """Why following a link looks like a change, or "" if it does not."""
    address = Address(url)
    if address.order:
        return f"its address says {quote(address.order)}"
    return control.reason(address, is_link=True) if control else ""
