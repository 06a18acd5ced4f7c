"""Every format of export, and writing one to a file."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tabwarden.errors import TabwardenError
from tabwarden.exports.excerpt import Excerpt
from tabwarden.home import write_private
from tabwarden.session.files import APPLICATION_ID, COMPANIONS, Header, beside
from tabwarden.text import inert_json, quote

# Each imports its own machinery, so that none waits for another's.


def _jsonl(path: Path, steps: range | None) -> str:
    from tabwarden.exports import jsonl

    return jsonl.export(Excerpt(path, steps))


def _html(path: Path, steps: range | None) -> str:
    from tabwarden.exports import html

    return html.export(Excerpt(path, steps))


def _mermaid(path: Path, steps: range | None) -> str:
    from tabwarden.exports import mermaid

    return mermaid.export(Excerpt(path, steps))


def _recorder(path: Path, steps: range | None) -> str:
    from tabwarden.replay import chrome_recorder
    from tabwarden.replay.loading import load_flow

    return inert_json(chrome_recorder.export(load_flow(path, steps)))


def _playwright(path: Path, steps: range | None) -> str:
    from tabwarden.exports import playwright
    from tabwarden.replay.loading import load_flow

    return playwright.export(load_flow(path, steps))


class Format(NamedTuple):
    export: Callable[[Path, range | None], str]
    suffixes: tuple[str, ...]


FORMATS = {
    "jsonl": Format(_jsonl, (".jsonl", ".ndjson")),
    "recorder": Format(_recorder, (".json",)),
    "playwright": Format(_playwright, (".py",)),
    "html": Format(_html, (".html", ".htm")),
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
