"""Every format of export, and writing one to a file."""

import json
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tabwarden.errors import TabwardenError
from tabwarden.exports.excerpt import Excerpt
from tabwarden.home import write_private
from tabwarden.session.events import EVENT, TabsChanged
from tabwarden.session.files import APPLICATION_ID, COMPANIONS, Header, beside
from tabwarden.session.journal import decode
from tabwarden.session.wording import label, mermaid_edges, moves_in
from tabwarden.text import count, fitting, inert_json, quote

# By default Mermaid draws nothing beyond 500 edges or 50,000 characters.
_MAX_EDGES, _MAX_TEXT = 499, 49_000
_JSON_LINES_FORMAT = 1
"""Scripts read this export, so its number stays as long as it only gains fields."""


def _jsonl(path: Path, steps: range | None) -> str:
    """A heading, then one event a line."""
    excerpt = Excerpt(path, steps)
    summary = excerpt.summary
    heading = {
        "kind": "recording",
        "format": _JSON_LINES_FORMAT,
        "name": summary.name,
        "status": summary.status,
    }
    lines = [json.dumps(heading, separators=(",", ":"))]
    endings = filter(None, (excerpt.recording.ending_of(step.id) for step in excerpt.steps))
    for event in chain((decode(summary.path, row) for row in excerpt.rows), endings):
        if isinstance(event, TabsChanged):
            # What the person has open beside the session is nobody else's business.
            event.changed = [
                tab if tab.holder else tab.model_copy(update={"title": "", "url": ""})
                for tab in event.changed
            ]
        lines.append(inert_json(EVENT.dump_json(event, exclude_none=True).decode()))
    return "\n".join(lines) + "\n"


def _mermaid(path: Path, steps: range | None) -> str:
    """A flowchart of the pages visited."""
    excerpt = Excerpt(path, steps)
    edges = mermaid_edges(moves_in(excerpt.steps), labelled=True)
    lines = fitting(edges[:_MAX_EDGES], _MAX_TEXT)
    if left_out := len(edges) - len(lines):
        notice = f"{count(left_out, 'later move')} left out: export a range of steps"
        lines.append(f"  rest[{label(notice)}]")
    if not lines:
        pages = dict.fromkeys(step.intent.url for step in excerpt.steps if step.intent.url)
        nodes = [f"  p{number}[{label(url)}]" for number, url in enumerate(pages or ["no page visited"], 1)]
        lines = fitting(nodes, _MAX_TEXT)
    return "\n".join(["flowchart TD", *lines]) + "\n"


# The larger ones import their own machinery, so that none waits for another's.


def _html(path: Path, steps: range | None) -> str:
    from tabwarden.exports import html

    return html.export(Excerpt(path, steps))


def _changes(path: Path, steps: range | None) -> str:
    from tabwarden.exports import changes

    return changes.export(Excerpt(path, steps))


def _recorder(path: Path, steps: range | None) -> str:
    from tabwarden.exports import recorder
    from tabwarden.flows.loader import load_flow

    return inert_json(recorder.export(load_flow(path, steps)))


def _playwright(path: Path, steps: range | None) -> str:
    from tabwarden.exports import playwright
    from tabwarden.flows.loader import load_flow

    return playwright.export(load_flow(path, steps))


class Format(NamedTuple):
    export: Callable[[Path, range | None], str]
    suffixes: tuple[str, ...]


FORMATS = {
    "jsonl": Format(_jsonl, (".jsonl", ".ndjson")),
    "recorder": Format(_recorder, (".json",)),
    "playwright": Format(_playwright, (".py",)),
    "html": Format(_html, (".html", ".htm")),
    "changes": Format(_changes, (".csv",)),
    "mermaid": Format(_mermaid, (".mmd", ".mermaid")),
}


def choose_format(name: str | None, output: Path | None) -> Format:
    """The one named, or else the one that the output's suffix implies, or with no suffix JSON Lines."""
    choices = ", ".join(FORMATS)
    if name is None:
        suffix = (output and output.suffix.lower()) or ".jsonl"
        if implied := next((known for known in FORMATS.values() if suffix in known.suffixes), None):
            return implied
        raise TabwardenError(f"{quote(suffix)} implies no format. Name one with --format: {choices}.")
    if name.lower() not in FORMATS:
        raise TabwardenError(f"There is no format {quote(name)}. Use one of: {choices}.")
    return FORMATS[name.lower()]


def save(text: str, output: Path, source: Path) -> None:
    """For its owner alone, in one step, and never over a recording."""
    if output.is_dir():
        raise TabwardenError(f"{output} is a folder. Give -o a file's name.")
    try:
        if output.exists() and not output.is_file():
            # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
            output.write_text(text, encoding="utf-8")
            return
        is_source = output.resolve() in (beside(source, suffix) for suffix in ("", *COMPANIONS))
        if is_source or (output.exists() and Header.read(output).application == APPLICATION_ID):
            raise TabwardenError(
                f"{output} is a recording, which the export would replace. Give -o another name."
            )
        write_private(output.resolve(), text)
    except OSError as error:
        raise TabwardenError(f"{output} cannot be written: {error.strerror}.") from error
