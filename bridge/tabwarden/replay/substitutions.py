"""How this run differs from the recorded one on purpose: its host, its typed values and its new ids."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote as percent_encode
from urllib.parse import quote_plus

from tabwarden.errors import Refused, TabwardenError
from tabwarden.flows.model import Flow, Target, ToolCall
from tabwarden.flows.similarity import loose, same_address, segments_of, tokens_of, without_origin
from tabwarden.flows.variables import map_texts
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.text import quote

_LOGIN = re.compile(r"\w+://([^/?#]*@)")
_SHORTEST_VALUE = 3
_SHORTEST_ID = 4
"""A shorter number is known only together with the word before it."""


def _completed(url: object) -> str:
    try:
        return complete_url(url) if isinstance(url, str) else ""
    except Refused:
        return ""


def _replace(text: str, table: Mapping[str, str]) -> str:
    """Whole words only, and all at once, so that one replacement is never replaced again."""
    present = sorted((old for old in table if old in text), key=len, reverse=True)
    if not present:
        return text
    pattern = rf"(?<![^\W_])(?:{'|'.join(map(re.escape, present))})(?![^\W_])"
    return re.sub(pattern, lambda match: table[match[0]], text)


def _dashed(text: str) -> str:
    return "-".join(tokens_of(text.lower()))


_SPELLINGS: list[Callable[[str], str]] = [partial(percent_encode, safe=""), quote_plus, _dashed]
"""How a typed value may appear in an address."""


class Substitutions:
    def __init__(self, flow: Flow, base_url: str | None) -> None:
        """The flow's own site is the first that it visits. Only that one moves to `base_url`."""
        visits = (_completed(step.arguments.get("url")) for step in flow.steps if step.tool == "browse")
        first = next(filter(origin_of, visits), "")
        self.old_origin = origin_of(first)
        self.new_origin, self._prefix = self.old_origin, ""
        self.is_judged_by_writes = any(step.expect.changes for step in flow.steps)
        """Otherwise only its pages can say what it did."""
        self._values: dict[str, str] = {}
        self._ids: dict[str, str] = {}
        self._short_ids: dict[tuple[str, str], str] = {}
        if base_url is None:
            return
        base = _completed(base_url)
        self.new_origin = origin_of(base)
        if self.new_origin is None or re.search(r"[?#\s]", base):
            raise TabwardenError(
                f"--base-url: {quote(base_url)} is no site. Give one such as https://staging.example.org."
            )
        prefix = without_origin(base).rstrip("/")
        # People paste the address that the flow starts at as readily as its host.
        self._prefix = "" if f"{without_origin(first)}/".startswith(f"{prefix}/") else prefix

    @property
    def new_values(self) -> list[str]:
        return list(self._values.values())

    def note_value(self, old: str, new: str) -> None:
        if old != new:
            self._values[old] = new

    def value(self, recorded: str) -> str:
        """What this run enters in its place."""
        return self._values.get(recorded, recorded)

    def learn_from_address(self, expected: str, found: str) -> None:
        self._learn(segments_of(expected), segments_of(found))

    def learn_from_texts(self, expected: list[str], found: list[str]) -> None:
        for text in expected:
            shape = loose(self.text(text))
            alike = [
                [other for other in side if loose(self.text(other)) == shape] for side in (expected, found)
            ]
            if all(len(set(side)) == 1 for side in alike) and not re.search(r"\d[.,]\d", text):
                self._learn(tokens_of(_replace(text, self._values)), tokens_of(alike[1][0]))

    def _learn(self, old: list[str], new: list[str]) -> None:
        if len(old) != len(new):
            return
        for before, was, now, after in zip(["", *old], old, new, [*old[1:], ""], strict=False):
            if was == now or not any(map(str.isdigit, was)) or was in self._values:
                continue
            if len(was) >= _SHORTEST_ID:
                self._ids[was] = now
            elif before.isalpha() and not (after.isalpha() and after.endswith("s") and len(after) > 3):
                self._short_ids[before.lower().removesuffix("s"), was] = now

    def _with_ids(self, text: str) -> str:
        def renumber(match: re.Match[str]) -> str:
            known = self._short_ids.get((match[1].lower().removesuffix("s"), match[3]), match[3])
            return f"{match[1]}{match[2]}{known}"

        text = _replace(text, self._ids)
        return re.sub(r"\b([^\W\d_]+)([ /#]+)(\w{1,3})\b", renumber, text) if self._short_ids else text

    def text(self, text: str) -> str:
        distinct = {old: new for old, new in self._values.items() if len(old) >= _SHORTEST_VALUE}
        return _replace(self._with_ids(text), distinct)

    def readings(self, text: str) -> list[str]:
        """A word that was typed may also stand on a page for reasons of its own."""
        return list(dict.fromkeys([self.text(text), _replace(text, self._values), text]))

    def address(self, url: str) -> str:
        """Where to go. What was typed is replaced only in the query, since "admin" may also be a path."""
        origin = origin_of(complete := _completed(url))
        if origin is None:
            return url
        path, mark, query = self._with_ids(without_origin(complete)).partition("?")
        table = {spell(old): spell(new) for old, new in self._values.items() for spell in _SPELLINGS[:2]}
        query = re.sub(r"(?<==)[^&#]+", lambda value: table.get(value[0], value[0]), query)
        start = f"{self.new_origin}{self._prefix}" if origin == self.old_origin else origin
        if login := _LOGIN.match(complete):
            start = start.replace("://", f"://{login[1]}", 1)
        return f"{start}{path}{mark}{query}"

    def is_same_address(self, recorded: str, found: str, *, query: bool = True) -> bool:
        """A typed value may have gone into any part of it, in any of its spellings."""
        moved = self.address(recorded)
        tables = ({spell(old): spell(new) for old, new in self._values.items()} for spell in _SPELLINGS)
        readings = dict.fromkeys([moved, *(_replace(moved, table) for table in tables), recorded])
        return same_address(list(readings), found, query=query)

    def has_strayed(self, url: str) -> bool:
        """Whether a flow that was moved has come back to the site that it was moved from."""
        return self.new_origin != self.old_origin and origin_of(url) == self.old_origin

    def target(self, target: Target) -> Target:
        texts = map_texts(
            target.model_dump(include={"name", "label", "near", "column", "groups", "neighbours"}), self.text
        )
        row = target.row and target.row.model_copy(
            update=map_texts(target.row.model_dump(include={"cells", "key"}), self.text)
        )
        regions = [region.model_copy(update={"name": self.text(region.name)}) for region in target.regions]
        attrs = map_texts(target.attrs, self._with_ids)
        return target.model_copy(update=texts | {"row": row, "regions": regions, "attrs": attrs})

    def arguments(self, call: ToolCall) -> dict[str, Any]:
        arguments = dict(call.arguments)
        if isinstance(url := arguments.get("url"), str):
            is_whole = call.tool != "wait" or "://" in url
            arguments["url"] = self.address(url) if is_whole else self._with_ids(url)
        if call.tool == "wait" and "text" in arguments:
            arguments["text"] = self.text(arguments["text"])
        if call.tool == "page_tools" and "input" in arguments:
            arguments["input"] = map_texts(arguments["input"], lambda text: self._ids.get(text, text))
        return arguments
