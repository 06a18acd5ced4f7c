"""`tabwarden call`."""

import json
import sys

import typer

from tabwarden.client.transport import Endpoint, call_tool
from tabwarden.errors import TabwardenError
from tabwarden.home import Home


def call_once(tool: str, arguments: str, *, as_json: bool) -> int:
    advice = """Give one JSON object, in single quotes: tabwarden call browse '{"url": "example.org"}'"""
    try:
        parsed = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise TabwardenError(f"The arguments are not valid JSON ({error}). {advice}") from None
    if not isinstance(parsed, dict):
        raise TabwardenError(f"The arguments are not a JSON object. {advice}")
    reply = call_tool(Endpoint.of_agent(Home.locate()), tool, parsed)
    typer.echo(json.dumps(reply) if as_json else reply["text"])
    return int(reply["status"] not in ("done", "pending"))
