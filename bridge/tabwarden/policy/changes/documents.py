"""A request's values as one tree, whatever their encoding, and the records in such a tree."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from tabwarden.collector import collector_paused
from tabwarden.page.entries import ID_NAME
from tabwarden.policy.access_requests import path_of
from tabwarden.policy.bodies import BodyField, Path

Node = Any
"""A dict, a list, text, a boolean, None, or a number. That is the bytes of its digits, so it loses none
and equals no text."""

_ID_KEYS = ("id", "_id", "uuid", "pk", "guid", "key", "sku", "slug")
_ID_LIKE = re.compile(r"(?!v\d+$)[\w.:-]*\d[\w.:-]*")
_CACHE_BUSTER = re.compile(r"(?<=[?&])(_=)?1\d{12}(&|$)")


class _Repeated(ValueError):
    """Servers differ on which of two values under one key counts."""


def _members(pairs: list[tuple[str, Node]]) -> dict[str, Node]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _Repeated
    return members


_DECODER = json.JSONDecoder(
    object_pairs_hook=_members, parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode
)


def parse(text: str) -> Node:
    """None unless the text is a JSON object or list that can be read in only one way."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        with collector_paused():
            return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def form_tree(fields: Iterable[BodyField]) -> dict[str, Node]:
    """A name that comes several times has a list."""
    values: dict[str, list[str]] = {}
    for field in fields:
        values.setdefault(field.name, []).append(field.value.replace("\r\n", "\n"))
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}


def unpacked(node: Node) -> Node:
    """What a text holds, if that is JSON."""
    inner = parse(node) if type(node) is str else None
    return node if inner is None else inner


def node_at(tree: Node, path: Path) -> Node:
    for key in path:
        tree = unpacked(tree[key])
    return tree


def text_of(node: Node) -> str:
    match node:
        case str():
            return node
        case bytes():
            return node.decode()
        case bool():
            return "true" if node else "false"
        case list():
            return ", ".join(
                f"[{text_of(inner)}]" if type(inner) is list else text_of(inner) for inner in node
            )
        case dict() if node:
            return "{" + ", ".join(f"{key}: {text_of(inner)}" for key, inner in node.items()) + "}"
    return ""


def is_same(one: Node, other: Node) -> bool:
    """A page writes the 240.0 that it fetched as 240."""
    if one == other:
        return True
    if type(one) is list and type(other) is list:
        return len(one) == len(other) and all(map(is_same, one, other))
    return type(one) is type(other) is bytes and Decimal(one.decode()) == Decimal(other.decode())


def count_values(node: Node) -> int:
    total, waiting = 0, [[node]]
    while waiting:
        for inner in waiting.pop():
            if type(inner) is dict:
                waiting.append(inner.values())  # type: ignore[arg-type]
            elif type(inner) is list and inner and type(inner[0]) is dict:
                waiting.append(inner)
            else:
                total += 1
    return total


def looks_like_id(text: str) -> bool:
    return len(text) <= 100 and bool(_ID_LIKE.fullmatch(text))


def own_id(record: dict[str, Node]) -> str:
    return next((text_of(record[key]) for key in _ID_KEYS[:5] if type(record.get(key)) in (str, bytes)), "")


def by_id(*collections: Node) -> list[dict[str, Node]] | None:
    """Each collection's records under their ids. None unless all have records, and ids of one kind."""
    if all(type(each) is dict for each in collections):
        is_keyed = any(collections) and all(
            type(record) is dict and looks_like_id(key)
            for each in collections
            for key, record in each.items()
        )
        return list(collections) if is_keyed else None
    if not all(type(each) is list for each in collections):
        return None
    first = next((each[0] for each in collections if each), None)
    if type(first) is not dict:
        return None
    for key in [*(key for key in _ID_KEYS if key in first), *filter(ID_NAME.search, first)]:
        try:
            indexed = [{text_of(record[key]): record for record in each} for each in collections]
        except (KeyError, TypeError):
            continue
        if all(len(index) == len(each) for index, each in zip(indexed, collections, strict=True)):
            return indexed
    return None


def branches(node: Node, depth: int, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """A tree and what it wraps, outermost first. A page and its server seldom wrap the same data alike."""
    level = [(path, node)]
    for _ in range(depth + 1):
        yield from level
        level = [
            ((*above, key), inner)
            for above, outer in level
            if type(outer) is dict and len(outer) <= 100
            for key, packed in outer.items()
            if type(inner := unpacked(packed)) in (dict, list)
        ]


@dataclass(frozen=True)
class Document:
    """What a page has fetched, or what it sends."""

    method: str
    url: str
    tree: Node
    """None for a request that cannot be read."""
    is_form: bool = False
    """Its tree has names and texts, as a form's fields."""
    is_response: bool = False
    is_whole: bool = False
    """It was sent as all of the page's state, so a record that it lacks is gone."""
    operation: str = ""
    followed_input: bool = False
    legible: str = ""
    """All the values of one that has no tree, if each can be read, as those of protobuf can."""

    @cached_property
    def segments(self) -> tuple[str, ...]:
        return tuple(filter(None, map(unquote, path_of(self.url).split("/"))))

    @cached_property
    def address(self) -> str:
        """Without the time that a script adds to get past caches."""
        return _CACHE_BUSTER.sub("", self.url.partition("#")[0]).rstrip("?&")

    @cached_property
    def collections(self) -> list[tuple[Path, dict[str, Node]]]:
        """Its lists of records, each under their ids."""
        found = ((path, by_id(node)) for path, node in branches(self.tree, 3))
        return [(path, indexed[0]) for path, indexed in found if indexed]

    @property
    def address_id(self) -> str:
        return next((segment for segment in reversed(self.segments) if looks_like_id(segment)), "")
