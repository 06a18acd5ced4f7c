"""Checks an input against a page's schema, in bounded time whatever the schema says."""

import asyncio
import json
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from typing import Any

from tabwarden.errors import Refused
from tabwarden.webmcp.json_values import LIGHT, weight

CHECK_SECONDS = 3
_OPEN_ENDED = re.compile(r'"(pattern|\$ref|\$dynamicRef|\$recursiveRef|unevaluated)')
"""Without these keywords, the work is bounded by the weights of the schema and the input."""


async def problems_with(schema: dict[str, Any], given: Any) -> list[str]:
    """What is wrong with the input. Raises Refused if that cannot be found out."""
    text = json.dumps(schema)
    if _OPEN_ENDED.search(text) or weight(text) * max(weight(json.dumps(given)), 10) > LIGHT:
        errors, problems = await _check_apart(schema, given)
    else:
        from tabwarden.webmcp.validation import check

        errors, problems = check(schema, given)
    if errors:
        raise Refused(
            "unavailable", f"The tool was not called: {errors[0]}. Use the page's controls instead."
        )
    return problems


async def _check_apart(schema: dict[str, Any], given: Any) -> tuple[list[str], list[str]]:
    """A pattern can run for years and holds the interpreter meanwhile. Only a process can be stopped."""
    command = [sys.executable, "-P", "-m", "tabwarden.webmcp.validation"]
    checker = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        assert checker.stdout
        await checker.stdout.readline()
        async with asyncio.timeout(CHECK_SECONDS):
            answer, _ = await checker.communicate(json.dumps([schema, given]).encode())
    except TimeoutError:
        return [f"checking the input against its schema took over {CHECK_SECONDS} seconds"], []
    finally:
        with suppress(ProcessLookupError):
            checker.kill()
        await checker.wait()
    errors, problems = json.loads(answer) if answer else (["the check against its schema broke down"], [])
    return errors, problems
