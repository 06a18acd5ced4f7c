"""A request that a page wants to send: whether it is worth a question, and how it reads on a card."""

import base64
import json
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from tabwarden.change_words import change_words, destructive_words
from tabwarden.collector import collector_paused
from tabwarden.policy.access_requests import path_of
from tabwarden.policy.addresses import Address
from tabwarden.policy.bodies import BodyField, body_fields, json_fields, query_fields, query_of
from tabwarden.policy.cards import SENDS, Fact
from tabwarden.policy.changes.documents import Document, form_tree, parse
from tabwarden.policy.messages import Message, Piece
from tabwarden.policy.request_shapes import UNREADABLE, Fields
from tabwarden.policy.sites import host_of, origin_of
from tabwarden.policy.tokens import is_token
from tabwarden.protocol.events import WriteHeld
from tabwarden.protocol.input import READING_METHODS
from tabwarden.secrets.table import is_secret_name
from tabwarden.text import MASK, count, inert, inert_json, quote

_TELEMETRY = re.compile(r"/(collect|beacons?|telemetry|analytics|rum|envelope|track)(/|$)", re.I)
_UPKEEP = re.compile(r"[/_-](ping|heart-?beat|keep-?alive|presence)(/|$)", re.I)
_GRAPHQL_KEYS = {"query", "variables", "operationName", "extensions"}
# A string that is never closed matches too, or every quote in it would start the search again.
_GRAPHQL_NOISE = re.compile(r'"""(?:\\"""|.)*?(?:"""|$)|"(?:[^"\\\n]|\\.)*+"?|#[^\r\n]*', re.DOTALL)
_GRAPHQL_LITERAL = re.compile(r"=|(?<![$\w])\w++\s*+:[\s\[]*+(?![${])")
_NAMED_VALUE = re.compile(r"(?<![\w-])([\w-]++)(=|: ?)(?!//)[^\s&]++")
_MAX_FIELDS = 200
_MAX_LINE = 100
_MAX_BYTES_SPELT = 64
_MAX_BYTES_SHOWN = 1 << 20
_BULKY = 100_000
"""Characters of a body in base64, from which reading it may take a tenth of a second."""


class Write(WriteHeld):
    encoding: str = "utf-8"

    def read_as(self, encoding: str) -> "Write":
        """A form is sent in its page's encoding, which the request does not name."""
        given = {name: getattr(self, name) for name in WriteHeld.model_fields}
        return Write.model_construct(**given, encoding=encoding)

    @property
    def is_bulky(self) -> bool:
        """If so, it is read in a thread, so that it holds up nobody else."""
        return len(self.body) + sum(len(message.data) for message in self.messages) > _BULKY

    def study(self) -> None:
        """Works out and keeps all that deciding on it will ask for."""
        with collector_paused():
            _ = self.ruled_fields.outline, self.ruled_fields.terms, self.ruled_fields.overrides
            _ = self.fingerprint, self.operation

    @cached_property
    def _content(self) -> bytes:
        return base64.b64decode(self.body)

    @cached_property
    def _json(self) -> Any:
        try:
            return json.loads(self._content)
        except (ValueError, RecursionError):
            return None

    @cached_property
    def _messages(self) -> list[Message]:
        return [Message.model_construct(**dict(message)) for message in self.messages]

    @property
    def _operations(self) -> list[BodyField]:
        return [field for message in self._messages for field in message.operations]

    @cached_property
    def body_fields(self) -> list[BodyField] | None:
        """None if the body cannot be read. A multipart one that lacks only its files' bytes can."""
        if self.messages:
            each = [message.fields for message in self._messages]
            is_read = self.complete and None not in each
            return [field for fields in each for field in fields or ()] if is_read else None
        is_whole = self.complete or self._is_multipart
        return body_fields(self._content, self.content_type, self.encoding) if is_whole else None

    @cached_property
    def fields(self) -> list[BodyField]:
        """All that can be read of its query and its body."""
        return query_fields(query_of(self.url), self.encoding) + (self.body_fields or [])

    @cached_property
    def ruled_fields(self) -> Fields:
        """To rules and grants, a header that overrides the method is like the field that does."""
        is_overridden = self.override and self.method not in READING_METHODS
        override = [BodyField(("_method",), self.override)] if is_overridden else []
        return Fields([*([UNREADABLE] if self.body_fields is None else self.body_fields), *override])

    @cached_property
    def fingerprint(self) -> frozenset[int]:
        """By which it is known again, with none of its values kept."""
        return frozenset(map(hash, self.values))

    @cached_property
    def document(self) -> Document:
        """Its body as one tree. Several messages, or protobuf, cannot be read as one change."""
        method = self.meant_method.upper()
        sent = Document(method, self.url, None, operation=self.operation)
        content = self._content
        if self.messages:
            pieces = [piece for piece in self._messages[0].pieces if piece.is_json]
            if self.messages[1:] or not self._messages[0].is_text or self.body_fields is None:
                values = [field.value for field in self.body_fields or ()]
                has_bytes = any(value.startswith("0x") or MASK in value for value in values)
                return sent if has_bytes else replace(sent, legible="\n".join(values))
            is_framed = len(pieces) == 1 and all(field.path for field in self.body_fields)
            content = pieces[0].text.encode() if is_framed else self._messages[0].content
        text = content.decode(self.encoding, "replace") if self.complete else ""
        if (tree := parse(text)) is not None:
            return replace(sent, tree=tree)
        if (fields := self.body_fields) is None or (
            fields and text.lstrip()[:1] in ("{", "[") and fields[0].path
        ):
            return sent
        is_text = bool(fields) and not fields[0].path
        return replace(sent, tree=text if is_text else form_tree(fields), is_form=not is_text)

    @cached_property
    def values(self) -> list[BodyField]:
        """Its fields, but for a GraphQL document and its name, which are more like an address."""
        if self.messages:
            # So is the verb of a message, such as {"type": "save"}.
            verbs = {field for field in self._operations if change_words(field.value)}
            return [field for field in self.body_fields or () if field not in verbs]
        is_document = (("query",), ("operationName",))
        return [
            field
            for field in self.fields
            if not (self._graphql and field.path[-1:] in is_document and "variables" not in field.path)
        ]

    @property
    def has_literals(self) -> bool:
        """Whether a GraphQL document gives an argument other than by a variable."""
        return any(map(_GRAPHQL_LITERAL.search, self._graphql))

    @property
    def _is_multipart(self) -> bool:
        return self.content_type.startswith("multipart/form-data")

    @cached_property
    def _graphql(self) -> list[str]:
        """The documents in a GraphQL request, without their strings and comments."""
        if self.content_type.startswith("application/graphql") and self._json is None:
            return [_GRAPHQL_NOISE.sub(" ", self._content.decode(errors="replace"))]
        batch = self._json if isinstance(self._json, list) else [self._json]
        if all(
            isinstance(i, dict) and i.keys() <= _GRAPHQL_KEYS and isinstance(i.get("query"), str)
            for i in batch
        ):
            return [_GRAPHQL_NOISE.sub(" ", item["query"]) for item in batch]
        return []

    @property
    def operation(self) -> str:
        """Every GraphQL mutation has the same address, so a grant must go by what it calls."""
        if self._graphql:
            return " ".join(re.findall(r"\b\w++(?=\s*+[({])", " ".join(self._graphql)))[:200]
        if self.messages:
            return inert(" ".join(dict.fromkeys(field.value for field in self._operations)))
        body = self._json if isinstance(self._json, dict) else {}
        named = (body.get("operationName"), body.get("method"))
        return inert(next((name for name in named if isinstance(name, str)), "")[:200])

    @property
    def only_reads(self) -> bool:
        """Whether it holds GraphQL queries and nothing else."""
        if not (self.method == "POST" and self._graphql and self.complete):
            return False
        reads = (re.match(r"\s*(\{|(query|fragment)\b[^{]*\{)", document) for document in self._graphql)
        return all(reads) and not re.search(rf"\b(mutation|subscription)\b|{MASK}", " ".join(self._graphql))

    def is_foreign_beacon(self, own_sites: list[str]) -> bool:
        """Whether it reports to someone other than the sites that the agent is working on."""
        if self.method not in ("GET", "POST") or self.authorized or self._graphql:
            return False
        is_beacon = self.resource == "Ping" or (
            self.resource != "Document" and _TELEMETRY.search(path_of(self.url))
        )
        return bool(is_beacon) and self.is_foreign(own_sites)

    @property
    def is_upkeep(self) -> bool:
        """Whether its address says that it only keeps a session alive."""
        return bool(_UPKEEP.search(path_of(self.url))) and self._names_no_change

    @property
    def is_bare_beacon(self) -> bool:
        """Whether it has no value but tokens, as when a page gives up its lock on a record."""
        is_bare = self.resource == "Ping" and all(is_token(f.name, f.value) for f in self.fields)
        return is_bare and self._names_no_change

    @property
    def _names_no_change(self) -> bool:
        is_plain = self.meant_method == "POST" and self.resource != "Document" and not self._graphql
        if not is_plain or self.body_fields is None:
            return False
        # A token's random letters may spell anything.
        said = " ".join(f"{f.name} {f.value}" for f in self.fields if not is_token(f.name, f.value))
        return not (change_words(f"{path_of(self.url)} {self.operation}") or destructive_words(said))

    def is_foreign(self, own_sites: list[str]) -> bool:
        return _party(self.url) not in map(_party, own_sites)

    @property
    def meant_method(self) -> str:
        """What a server would take it for, if it is told to."""
        return self.override or (self.method in READING_METHODS and Address(self.url).method) or self.method

    def facts(self, *, is_told: bool = False) -> list[Fact]:
        """`is_told`: its changes say all that differs, so a very large body need not be spelt out."""
        size = Fact(label="body", text=f"{count(len(self._content), 'byte')}, too many to show")
        body = [size] if is_told and len(self._content) > _MAX_BYTES_SHOWN else self._body_facts()
        facts = [Fact(label=SENDS, text=f"{self.method} {self.url}"), *body]
        if self.override and self.method not in READING_METHODS:
            facts.insert(1, Fact(label="as", text=f"{self.override}, by a header"))
        for number, message in enumerate(self._messages, 1):
            facts += _message_facts(message, f"message {number}" if self.messages[1:] else "message")
        if not self.complete:
            facts.append(Fact(label="and", text="more that the browser does not show"))
        return facts

    @property
    def _is_plain_json(self) -> bool:
        """Printing it would hide a key that comes twice, and indent a deep one without end."""
        fields = json_fields(self._content.decode(errors="replace"))
        return fields is not None and len({field.path for field in fields}) == len(fields)

    def _body_facts(self) -> list[Fact]:
        if self.method in READING_METHODS:
            return _field_facts([(found.name, found.value) for found in self.fields])
        if not self._content:
            return []
        if isinstance(self._json, dict | list) and self._is_plain_json:
            pretty = json.dumps(_masked(self._json), ensure_ascii=False, indent=1)
            return [Fact(label="body", text=inert_json(pretty), language="json")]
        fields = body_fields(self._content, self.content_type)
        if fields is None and not self._is_multipart:
            return [Fact(label="body", text=f"{count(len(self._content), 'byte')} of binary data")]
        if fields is None or (fields and not fields[0].path):
            return [Fact(label="body", text=quote(self._content.decode(errors="replace"), None))]
        return _field_facts(
            [(f.name, f"the file {f.value}" if f.kind == "file" else f.value) for f in fields]
        )


def _party(url: str) -> str:
    """The last two labels of the host. Under a suffix such as co.uk that errs towards asking."""
    return ".".join(host_of(origin_of(url) or "").split(".")[-2:])


def _masked(value: Any, depth: int = 30) -> Any:
    if isinstance(value, dict) and depth:
        return {
            key: MASK if is_secret_name(key, "request") else _masked(inner, depth - 1)
            for key, inner in value.items()
        }
    return [_masked(inner, depth - 1) for inner in value] if isinstance(value, list) and depth else value


def _shown(piece: Piece, indent: int | None = None) -> str:
    if piece.is_json:
        return inert_json(json.dumps(_masked(json.loads(piece.text)), ensure_ascii=False, indent=indent))
    return quote(_NAMED_VALUE.sub(_mask_named, piece.text), None)


def _mask_named(match: re.Match[str]) -> str:
    return f"{match[1]}{match[2]}{MASK}" if is_secret_name(match[1], "request") else match[0]


def _message_facts(message: Message, label: str) -> list[Fact]:
    """The first line says what it is, and any others what can be read in it."""
    pieces, size = message.pieces, len(message.content)
    keys = f" (sent as {message.count} messages, key by key)" if message.count > 1 else ""
    if message.is_text and not message.protobuf:
        line = " ".join(map(_shown, pieces)) or '""'
        if len(pieces) == 1 and pieces[0].is_json and len(line) > _MAX_LINE and not keys:
            return [Fact(label=label, text=_shown(pieces[0], indent=1), language="json")]
        return [Fact(label=label, text=line + keys)]
    kind = f"{count(size, 'byte')} of {'protobuf' if message.protobuf else 'binary data'}"
    if message.protobuf:
        lines = [
            f"{field.name} = {_shown(Piece(field.value)) if field.kind == 'text' else field.value}"
            for field in message.protobuf
            if field.value
        ]
    else:
        lines = [_shown(piece) for piece in pieces if piece.text != "{}"]
        kind += (
            f": {message.content.hex(' ')}"
            if 0 < size <= _MAX_BYTES_SPELT and MASK not in "".join(lines)
            else ""
        )
    lines[_MAX_FIELDS:] = [", ".join(lines[_MAX_FIELDS:])] if lines[_MAX_FIELDS:] else []
    return [Fact(label=label, text=kind + keys), *(Fact(label="with", text=line) for line in lines)]


def _field_facts(fields: list[tuple[str, str]]) -> list[Fact]:
    shown = [
        f"{quote(name, 60)} = {MASK if is_secret_name(name, 'request') else quote(value, None)}"
        for name, value in fields
        if value
    ]
    rest = [", ".join(shown[_MAX_FIELDS:])] if shown[_MAX_FIELDS:] else []
    facts = [Fact(label="with", text=text) for text in shown[:_MAX_FIELDS] + rest]
    empty = ", ".join(quote(name, 30) for name, value in fields if not value)
    return facts + ([Fact(label="left empty", text=empty)] if empty else [])
