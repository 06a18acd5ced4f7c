"""Reads a flow from a file, which is a recording or Chrome Recorder JSON."""

import re
from collections.abc import Container
from contextlib import closing
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.replay import chrome_recorder
from tabwarden.replay.flow import Flow
from tabwarden.replay.from_session import distil
from tabwarden.replay.variables import name_variables
from tabwarden.session.files import Header
from tabwarden.session.journal import Journal

_OTHER_EXPORT = re.compile(r'\s*([^\s{[]|\{"kind":"recording")')
"""The start of a script, a page or a chart, or the heading of our own JSON Lines."""


def load_flow(path: Path, steps: Container[int] | None = None) -> Flow:
    """`steps` keeps only those numbers. Raises TabwardenError for a file that cannot be used."""
    if _is_json(path):
        flow = chrome_recorder.parse(_text_of(path), str(path))
        flow.steps = [step for step in flow.steps if steps is None or step.number in steps]
    else:
        with closing(Journal.open(path)) as journal:
            flow = distil(journal.events(), path.stem, steps)
    name_variables(flow)
    return flow


def _is_json(path: Path) -> bool:
    """Whatever cannot be read at all is left to the journal, which says why."""
    try:
        return path.suffix.lower() != ".sqlite" and path.is_file() and not Header.read(path).is_sqlite
    except OSError:
        return False


def _text_of(path: Path) -> str:
    if path.stat().st_size > chrome_recorder.MAX_BYTES:
        raise TabwardenError(
            f"{path} is no recording, and a flow may hold {chrome_recorder.MAX_BYTES >> 20} MB."
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise TabwardenError(
            f"{path} is neither a Tabwarden recording nor UTF-8 text. Save Recorder JSON as UTF-8."
        ) from None
    if _OTHER_EXPORT.match(text):
        raise TabwardenError(
            f"{path} is neither a recording nor Chrome Recorder JSON. Give the recording itself, "
            "or export it with `--format recorder`. In DevTools, export as JSON."
        )
    return text
