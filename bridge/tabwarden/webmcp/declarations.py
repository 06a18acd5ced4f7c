"""What a page declared of a tool: the faults in that, and whether an input fits its schema."""

import asyncio
import json
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from functools import lru_cache
from typing import Any

from tabwarden.errors import Refused
from tabwarden.json_values import LIGHT, MAX_DEPTH, parse_json, weight
from tabwarden.page_tool import Fault, PageTool
from tabwarden.protocol.events import ToolDeclaration
from tabwarden.text import quote

_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")

CHECK_SECONDS = 3
_OPEN_ENDED = re.compile(r'"(pattern|\$ref|\$dynamicRef|\$recursiveRef|unevaluated)')
"""Without these keywords, the work is bounded by the weights of the schema and the input."""

_FORM_ERRORS = {
    "noName": "its form has a tooldescription but no toolname",
    "badName": "its form's toolname must be 1 to 128 letters, digits, dots, hyphens or underscores",
    "noDescription": "its form has no tooldescription",
    "blockingField": "its required field {field} has no name attribute, so no input can fill it",
}
_FORM_WARNINGS = {
    "sharedName": "another form has the same toolname, and is left out",
    "noButton": "its form has neither a submit button nor toolautosubmit",
    "requiredField": _FORM_ERRORS["blockingField"],
    "namelessField": "its field {field} has no name attribute, so no input can fill it",
}


def page_tool(declared: ToolDeclaration, frame_id: int, origin: str, *, examine: bool = True) -> PageTool:
    schema, errors = _read_schema(declared.schema_text, examine) if declared.schema_text else (None, [])
    warnings = _warnings(declared, schema if examine and not errors else None)
    if schema and not examine:
        warnings.append("the page declares so much that this schema is examined only when it is called")
    if declared.oversized:
        errors = ["its declaration is too large: the limit is 50,000 characters, and 400,000 for a page"]
    errors = errors + _form_faults(declared, _FORM_ERRORS)
    warnings += _form_faults(declared, _FORM_WARNINGS)
    return PageTool(
        name=declared.name,
        title=declared.title,
        description=declared.description,
        input_schema=schema,
        annotations=dict.fromkeys(sorted(declared.hints), True),
        kind="script" if declared.autosubmit is None else "form",
        autosubmit=declared.autosubmit,
        frame_id=frame_id,
        origin=origin,
        faults=[
            *(Fault(severity="error", text=text) for text in errors),
            *(Fault(severity="warning", text=text) for text in warnings),
        ],
    )


def _form_faults(declared: ToolDeclaration, texts: dict[str, str]) -> list[str]:
    faults = (fault for fault in declared.form_faults if fault.kind in texts)
    return list(dict.fromkeys(texts[fault.kind].format(field=quote(fault.field, 40)) for fault in faults))


def _warnings(declared: ToolDeclaration, schema: dict[str, Any] | None) -> list[str]:
    found: list[str] = []
    if any(fault.kind in ("noName", "badName", "noDescription") for fault in declared.form_faults):
        return found
    if not _NAME.fullmatch(declared.name):
        found.append("its name should be 1 to 128 letters, digits, dots, hyphens or underscores")
    if not declared.description.strip():
        found.append("it has no description")
    if {"readOnlyHint", "consequentialHint"} <= set(declared.hints):
        found.append("it claims to be both read-only and consequential")
    if not schema:
        return found
    if schema.get("type", "object") != "object":
        found.append("a tool's input is an object, so its schema's type should be \"object\"")
    properties, required = schema.get("properties", {}), schema.get("required")
    if isinstance(required, list) and (unknown := [name for name in required if name not in properties]):
        found.append(f"it requires {_some(unknown)} without declaring it")
    if bare := [name for name, part in properties.items() if not _is_described(part)]:
        found.append(f"no description for {_some(bare)}")
    return found


def _is_described(part: Any) -> bool:
    return isinstance(part, dict) and not part.keys().isdisjoint(("description", "title", "$ref"))


def _some(names: list[str]) -> str:
    return ", ".join(quote(name, 40) for name in names[:5]) + (", …" if names[5:] else "")


@lru_cache(maxsize=512)
def _read_schema(text: str, examine: bool) -> tuple[dict[str, Any] | None, list[str]]:
    # jsonschema is slow to import, and most sessions never meet a tool.
    from tabwarden.webmcp.validation import errors_in

    try:
        schema = parse_json(text)
    except json.JSONDecodeError:
        return None, ["its schema is not valid JSON"]
    except ValueError:
        return None, [f"its schema is nested more than {MAX_DEPTH} levels deep"]
    if schema is None:
        return None, []
    if not isinstance(schema, dict):
        return None, ["its schema is not an object"]
    return schema, errors_in(schema) if examine else []


async def problems_with(schema: dict[str, Any], given: Any, *, quoting: bool = True) -> list[str]:
    """What is wrong with the input, or without `quoting` only where. Raises Refused if nobody can tell."""
    text = json.dumps(schema)
    if _OPEN_ENDED.search(text) or weight(text) * max(weight(json.dumps(given)), 10) > LIGHT:
        errors, problems = await _check_apart(schema, given, quoting)
    else:
        from tabwarden.webmcp.validation import check

        errors, problems = check(schema, given, quoting)
    if errors:
        raise Refused(
            "unavailable", f"The tool was not called: {errors[0]}. Use the page's controls instead."
        )
    return problems


async def _check_apart(schema: dict[str, Any], given: Any, quoting: bool) -> tuple[list[str], list[str]]:
    """A pattern can run for years and holds the interpreter meanwhile. Only a process can be stopped."""
    command = [sys.executable, "-P", "-m", "tabwarden.webmcp.validation"]
    checker = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        assert checker.stdout
        await checker.stdout.readline()
        async with asyncio.timeout(CHECK_SECONDS):
            answer, _ = await checker.communicate(json.dumps([schema, given, quoting]).encode())
    except TimeoutError:
        return [f"checking the input against its schema took over {CHECK_SECONDS} seconds"], []
    finally:
        with suppress(ProcessLookupError):
            checker.kill()
        await checker.wait()
    errors, problems = json.loads(answer) if answer else (["the check against its schema broke down"], [])
    return errors, problems
