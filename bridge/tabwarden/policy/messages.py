"""Reads a message that a page sends on a connection: JSON in any framing, protobuf, or what is legible."""

import base64
import json
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tabwarden.policy.bodies import BodyField, Path, body_fields, json_fields
from tabwarden.protocol.events import SentMessage

_MAX_FALSE_STARTS = 20
_MAX_DEPTH = 12
_JSON_START = re.compile(r"[\[{]")
_LEGIBLE = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]{3,}")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_FRAMING = re.compile(r"[\d\s\x00\x1e]*")
"""What stands beside JSON only to say what kind of packet it is, or where it ends."""
_OPERATION_KEYS = {"type", "op", "action", "event", "method", "cmd", "command", "msg_type", "target"}


@dataclass(frozen=True)
class Piece:
    text: str
    is_json: bool = False


def _pieces(text: str) -> Iterator[Piece]:
    """Each false start may read to the end, so only a few are tried."""
    decoder, done, at, false_starts = json.JSONDecoder(), 0, 0, 0
    while false_starts < _MAX_FALSE_STARTS and (start := _JSON_START.search(text, at)):
        try:
            _, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at, false_starts = start.end(), false_starts + 1
            continue
        if done < start.start():
            yield Piece(text[done : start.start()])
        yield Piece(text[start.start() : at], is_json=True)
        done = at
    if done < len(text):
        yield Piece(text[done:])


def _varint(content: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(content[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise ValueError


def _embedded(content: bytes, path: Path) -> list[BodyField]:
    """Nothing says whether such a field is text or a message. Text that is all printable wins."""
    text = content.decode(errors="replace")
    is_text = "\ufffd" not in text and not _CONTROL.search(text)
    if (
        not (is_text and text[:1].isprintable())
        and len(path) < _MAX_DEPTH
        and (inner := _protobuf(content, path))
    ):
        return inner
    return [BodyField(path, text if is_text else f"0x{content.hex()}")]


def _protobuf(content: bytes, path: Path = ()) -> list[BodyField] | None:
    """By field number, since the schema is the site's. None unless every byte is accounted for."""
    fields, at = [], 0
    try:
        while at < len(content):
            key, at = _varint(content, at)
            inner, kind = (*path, str(key >> 3)), key & 7
            if not 0 < key >> 3 < 1000 or kind not in (0, 1, 2, 5):
                return None
            if kind in (1, 5):
                layout = struct.Struct("<d" if kind == 1 else "<f")
                fields.append(BodyField(inner, repr(layout.unpack_from(content, at)[0]), "number"))
                at += layout.size
                continue
            value, at = _varint(content, at)
            if kind == 0:
                fields.append(BodyField(inner, str(value), "number"))
            else:
                fields += _embedded(content[at : at + value], inner)
                at += value
    except (ValueError, struct.error):
        return None
    return fields if at == len(content) else None


class Message(SentMessage):
    @cached_property
    def content(self) -> bytes:
        return base64.b64decode(self.data)

    @cached_property
    def _text(self) -> str:
        return self.content.decode(errors="replace")

    @cached_property
    def is_text(self) -> bool:
        """Many pages send text as bytes."""
        return not self.binary or not ("\ufffd" in self._text or _CONTROL.search(self._text))

    @cached_property
    def protobuf(self) -> list[BodyField] | None:
        """A few bytes of anything can pass for it, so they must have some text in them."""
        fields = (
            None if self.is_text and self._text[:1].isprintable() else self.binary and _protobuf(self.content)
        )
        has_text = fields and any(f.kind == "text" and not f.value.startswith("0x") for f in fields)
        return fields if fields and has_text else None

    @cached_property
    def pieces(self) -> list[Piece]:
        """All of a text, or the legible parts of anything else."""
        runs = [self._text] if self.is_text else _LEGIBLE.findall(self._text)
        return [piece for run in runs for piece in _pieces(run)]

    @cached_property
    def fields(self) -> list[BodyField] | None:
        """None if some of it cannot be read."""
        if self.protobuf or not self.is_text:
            return self.protobuf
        if not any(piece.is_json for piece in self.pieces):
            return body_fields(self.content, "")
        fields: list[BodyField] = []
        for piece in self.pieces:
            if not piece.is_json:
                fields += [] if _FRAMING.fullmatch(piece.text) else [BodyField((), piece.text)]
            elif (inner := json_fields(piece.text)) is None:
                return None
            else:
                fields += inner
        return fields

    @cached_property
    def operations(self) -> list[BodyField]:
        """What it says that it does. All messages on a connection have the same address."""
        fields = (field for piece in self.pieces if piece.is_json for field in json_fields(piece.text) or ())
        named = (
            field
            for field in fields
            if field.path == (0,) or (0 < len(field.path) <= 2 and field.path[-1] in _OPERATION_KEYS)
        )
        return [field for field in named if re.fullmatch(r"[^\W\d][\w.:/-]{0,60}", field.value)]
