"""Writes extension/protocol.d.ts from tabwarden.protocol. With --check, fails if that is out of date."""

import json
import sys
from pathlib import Path
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from tabwarden.model import Model
from tabwarden.protocol import commands, events, page
from tabwarden.protocol.messages import Command, PageOperation

DECLARATIONS = Path(__file__).parent.parent / "extension" / "protocol.d.ts"

_HEADER = "// Generated. Change bridge/tabwarden/protocol/, then run `make generate`."
_SCALARS = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", Any: "unknown"}
_ENVELOPE = PageOperation.model_fields.keys()


class Interfaces:
    """Names Python types in TypeScript, and gathers an interface for each model on the way."""

    def __init__(self) -> None:
        self.declared: dict[str, str] = {}

    def name(self, kind: Any, *, from_bridge: bool) -> str:
        origin, parts = get_origin(kind), get_args(kind)
        if origin is Literal:
            return " | ".join(map(json.dumps, parts))
        if origin is None:
            return _SCALARS.get(kind) or self._interface(kind, from_bridge=from_bridge)
        if origin is Annotated:
            return self.name(parts[0], from_bridge=from_bridge)
        names = [self.name(part, from_bridge=from_bridge) for part in parts]
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(names))
        return f"{ {list: 'Array', dict: 'Record'}[origin] }<{', '.join(names)}>"

    def _interface(self, model: type[Model], *, from_bridge: bool) -> str:
        """The bridge sends every field. The extension may leave out those that have a default."""
        members = [
            f"{field.alias}{'' if from_bridge or field.is_required() else '?'}: "
            + self.name(field.annotation, from_bridge=from_bridge)
            for name, field in model.model_fields.items()
            if not (issubclass(model, PageOperation) and name in _ENVELOPE)
        ]
        body = f"{{ {'; '.join(members)} }}" if members else "{}"
        if self.declared.setdefault(model.__name__, body) != body:
            raise TypeError(f"{model.__name__} names two models, or crosses both ways and has defaults.")
        return model.__name__

    def requests(self, module: ModuleType) -> list[str]:
        lines = []
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, Command) and kind.__module__ == module.__name__:
                answer = kind.result_type()
                result = "unknown" if answer is None else self.name(answer, from_bridge=False)
                lines.append(f"{kind.op}: {{ args: {self.name(kind, from_bridge=True)}; result: {result} }}")
        return lines


def render() -> str:
    interfaces = Interfaces()
    tables = {
        "Commands": [*interfaces.requests(commands), "ask: { args: Ask; result: unknown }"],
        "PageOperations": interfaces.requests(page),
        "Events": [
            f"{name}: {interfaces.name(kind, from_bridge=False)}"
            for name, kind in events.EXTENSION_EVENTS.items()
        ],
    }
    interfaces.name(events.Challenge, from_bridge=True)
    for message in (events.Hello, events.PairingProof, events.Greeting):
        interfaces.name(message, from_bridge=False)
    lines = []
    for table, members in tables.items():
        lines += [f"interface {table} {{", *(f"  {member};" for member in members), "}"]
    lines += [
        "type Ask = {",
        "  [Op in keyof PageOperations]:",
        '    { tabId: number; document: string; op: Op; args: PageOperations[Op]["args"] };',
        "}[keyof PageOperations];",
        *(f"interface {name} {body}" for name, body in sorted(interfaces.declared.items())),
    ]
    return "\n".join([_HEADER, "declare namespace Protocol {", *(f"  {line}" for line in lines), "}", ""])


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        DECLARATIONS.write_text(render(), encoding="utf-8")
    elif DECLARATIONS.read_text(encoding="utf-8") != render():
        sys.exit("extension/protocol.d.ts is out of date. Run `make generate`.")
