"""Checks an input against a page's schema, in bounded time whatever the schema says."""

import asyncio
import json
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from typing import Any

from tabwarden.errors import Refused

CHECK_SECONDS = 2
_PLAIN_WORK = 5_000_000
"""Without the keywords below, the work is bounded by the schema's size times the input's."""
_OPEN_ENDED = re.compile(r'"(pattern|\$ref|\$dynamicRef|\$recursiveRef|unevaluated|uniqueItems)')


async def problems_with(schema: dict[str, Any], given: Any) -> list[str]:
    """What is wrong with the input. Raises Refused if that cannot be found out."""
    text = json.dumps(schema)
    if _OPEN_ENDED.search(text) or len(text) * len(json.dumps(given)) > _PLAIN_WORK:
        problems = await _check_apart(schema, given)
    else:
        from tabwarden.webmcp.validation import problems_in

        problems = problems_in(schema, given)
    if problems is None:
        raise _uncheckable("has a $ref that loops or leads to no schema, or a pattern that does not compile")
    return problems


async def _check_apart(schema: dict[str, Any], given: Any) -> list[str] | None:
    """A pattern can run for years and holds the interpreter meanwhile. Only a process can be stopped."""
    command = [sys.executable, "-P", "-m", "tabwarden.webmcp.validation"]
    checker = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        assert checker.stdout
        await checker.stdout.readline()
        async with asyncio.timeout(CHECK_SECONDS):
            answer, _ = await checker.communicate(json.dumps([schema, given]).encode())
    except TimeoutError:
        raise _uncheckable(f"took over {CHECK_SECONDS} seconds to check this input against") from None
    finally:
        with suppress(ProcessLookupError):
            checker.kill()
        await checker.wait()
    problems: list[str] | None = json.loads(answer or "null")
    return problems


def _uncheckable(why: str) -> Refused:
    return Refused("unavailable", f"The tool's schema {why}, so it was not called. Use the page's controls.")
