"""What the HTTP routes share: reading a body, and working only for as long as the client stays."""

import asyncio
import codecs
from collections.abc import Awaitable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import Request

from tabwarden.errors import CallError, TabwardenError
from tabwarden.model import Model
from tabwarden.text import inert

MAX_BODY = 4 * 1024 * 1024
TOO_LARGE = f"A request may hold {MAX_BODY >> 20} MB at most. Nothing was done: send less at a time."
MAX_NESTING = 200
"""Where pydantic's parser stops."""

M = TypeVar("M", bound=Model)
T = TypeVar("T")


async def body_of(request: Request) -> dict[str, Any]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise HTTPException(413, TOO_LARGE)
    return object_in(body)


def object_in(body: bytes | bytearray) -> dict[str, Any]:
    """Raises ValueError for anything but a JSON object. No body is an empty one."""
    if len(body) > MAX_BODY:
        raise ValueError(TOO_LARGE)
    try:
        parsed = from_json(body.removeprefix(codecs.BOM_UTF8).strip() or b"{}", allow_inf_nan=False)
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", f"it nests deeper than {MAX_NESTING} levels")
        raise ValueError(f"The body is not valid JSON: {cause}.") from None
    if not isinstance(parsed, dict):
        raise ValueError('The body must be a JSON object, such as {"url": "example.org"}.')
    return parsed


async def parse(request: Request, model: type[M]) -> M:
    try:
        return model.model_validate(await body_of(request))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        advice = problem["msg"].removeprefix("Value error, ")
        raise HTTPException(400, inert(f"`{place}`: {advice}{'' if advice[-1] in '.?' else '.'}")) from None
    except ValueError as error:
        raise HTTPException(400, str(error)) from None


@contextmanager
def as_conflict() -> Iterator[None]:
    """For what cannot be done as things stand."""
    try:
        yield
    except (CallError, TabwardenError) as error:
        raise HTTPException(409, str(error)) from None


async def unless_abandoned(work: Coroutine[Any, Any, T], abandoned: Awaitable[object]) -> T | None:
    """A client that has left must stop counting as present, or its action would run unobserved."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(abandoned)
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else None
    finally:
        working.cancel()
        leaving.cancel()
