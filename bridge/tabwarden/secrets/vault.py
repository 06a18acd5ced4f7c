"""The secrets that have passed through the bridge, masked again in whatever it records or sends.

The extension masks what comes from pages. This covers what comes from agents and the operator.
"""

import re
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin
from urllib.parse import quote as percent_encode
from urllib.parse import quote_plus

from pydantic import BaseModel

from tabwarden.model import VERBATIM
from tabwarden.secrets.addresses import mask_addresses
from tabwarden.secrets.table import SHORTEST, card_numbers_in, is_distinct, is_unmistakable
from tabwarden.text import MASK, quote

PLACEHOLDER = re.compile(r"\{\{\s*secret:\s*([^{}]*?)\s*\}\}")

_MAX_SECRETS = 500
_NEVER_MASKED = re.compile(r"(\bhttps?://[\w.:\[\]-]+(?![^\s/]*@)|\{\{secret:\w+\}\})")
_PROSE = {"why", "note"}
"""Someone's remarks. A name can make the masking stricter, and never laxer."""
_INPUT = "input"

T = TypeVar("T")


class Vault:
    def __init__(self) -> None:
        self._tabs: dict[str, int] = {}
        """For each secret, the tab in which it was last typed."""
        self._patterns: dict[tuple[int | None, bool], re.Pattern[str]] = {}

    def keep(self, value: str, tab_id: int) -> None:
        if len(value) < SHORTEST or self._tabs.get(value) == tab_id:
            return
        self._tabs[value] = tab_id
        if len(self._tabs) > _MAX_SECRETS:
            del self._tabs[next(iter(self._tabs))]
        self._patterns.clear()

    def hide(self, value: T, tab_id: int | None = None, *, key: str = "") -> T:
        """Text, JSON or a model with its secrets masked. What held none is returned itself, not a copy.

        Only a model has structure, which its fields' types declare. A dictionary may be an agent's or a
        page's, so all of it is masked, keys and numbers too.
        """
        return cast(T, self._hide(value, tab_id, key))

    def _hide(self, value: Any, tab_id: int | None, key: str) -> Any:
        if isinstance(value, str):
            return self._hide_text(value, tab_id, prose=key in _PROSE)
        if isinstance(value, list):
            items = [self._hide(item, tab_id, key) for item in value]
            return value if all(new is old for new, old in zip(items, value, strict=True)) else items
        if isinstance(value, dict):
            return self._hide_object(value, tab_id, key)
        if isinstance(value, BaseModel):
            fields = ((name, getattr(value, name)) for name in _content_fields(type(value)))
            changes = {n: new for n, old in fields if (new := self._hide(old, tab_id, n)) is not old}
            return value.model_copy(update=changes) if changes else value
        is_secret = isinstance(value, int | float) and self._is_secret_number(value, tab_id, key)
        return MASK if is_secret else value

    def _hide_object(self, given: dict[Any, Any], tab_id: int | None, key: str) -> dict[Any, Any]:
        hidden, is_changed = {}, False
        for name, old in given.items():
            shown, new = (
                self._hide(name, tab_id, ""),
                self._hide(old, tab_id, _INPUT if key == _INPUT and not isinstance(old, str) else name),
            )
            # Two keys that read the same once masked must both stay on the card.
            while shown in hidden:
                shown += "'"
            hidden[shown] = new
            is_changed = is_changed or shown is not name or new is not old
        return hidden if is_changed else given

    def _is_secret_number(self, number: float, tab_id: int | None, key: str) -> bool:
        """Outside a page tool's input a short secret is left alone: it could be a tab's id or a width."""
        written = str(number).removesuffix(".0")
        if key == _INPUT and written in self._tabs and self._tabs[written] == tab_id:
            return True
        return is_distinct(written) and (written in self._tabs or bool(card_numbers_in(written)))

    def _hide_text(self, given: str, tab_id: int | None, *, prose: bool) -> str:
        text = mask_addresses(given)
        if self._tabs and (pattern := self._pattern_for(tab_id, prose=prose)).search(text):
            parts = _NEVER_MASKED.split(text)
            parts[::2] = [pattern.sub(MASK, part) for part in parts[::2]]
            text = "".join(parts)
        for number in card_numbers_in(text):
            text = text.replace(number, MASK)
        return given if text == given else text

    def _pattern_for(self, tab_id: int | None, *, prose: bool) -> re.Pattern[str]:
        """A plain word is masked only in someone's remarks, and a short number only there or in its tab."""
        if (tab_id, prose) not in self._patterns:
            values = [
                value
                for value, tab in self._tabs.items()
                if is_distinct(value) or (tab == tab_id and (prose or value.isdigit()))
            ]
            either = "|".join(map(_pattern, sorted(values, key=len, reverse=True)))
            self._patterns[tab_id, prose] = re.compile(either or "(?!)")
        return self._patterns[tab_id, prose]


def _pattern(value: str) -> str:
    whole = value.encode(errors="replace").decode()
    spellings = {value, quote(value, None)[1:-1], percent_encode(whole, safe=""), quote_plus(whole)}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    if not is_unmistakable(value):
        in_no_path = "" if is_distinct(value) else "(?<!/)"
        return rf"{in_no_path}(?<![^\W_])(?<!\d[.,](?=\d))(?:{either})(?![^\W_]|(?<=\d)[.,]\d)"
    # A quotation may have been cut short.
    return "|".join([either, *(f"{re.escape(value[:end])}(?=…)" for end in range(6, min(len(value), 200)))])


@cache
def _content_fields(model: type[BaseModel]) -> list[str]:
    """Those that can hold outside text: all but keywords, numbers and what is declared `VERBATIM`."""
    fields = model.model_fields.items()
    return [name for name, f in fields if VERBATIM not in f.metadata and not _is_closed(f.annotation)]


def _is_closed(annotation: Any) -> bool:
    if get_origin(annotation) is Annotated:
        return VERBATIM in annotation.__metadata__ or _is_closed(annotation.__origin__)
    if get_origin(annotation) is Literal or annotation in (int, float, bool, type(None)):
        return True
    return bool(parts := get_args(annotation)) and all(map(_is_closed, parts))
