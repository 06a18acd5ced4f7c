"""`tabwarden call`."""

import json
import sys

import typer

from tabwarden.client import Client
from tabwarden.errors import TabwardenError


def call_once(tool: str, arguments: str, *, as_json: bool) -> int:
    advice = """Give one JSON object, in single quotes: tabwarden call browse '{"url": "example.org"}'"""
    try:
        parsed = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise TabwardenError(f"The arguments are not valid JSON ({error}). {advice}") from None
    if not isinstance(parsed, dict):
        raise TabwardenError(f"The arguments are not a JSON object. {advice}")
    with Client() as client:
        reply = client.call(tool, parsed)
    typer.echo(json.dumps(reply.to_json()) if as_json else reply.text)
    return int(reply.is_error)
