"""Reads a flow from a file, which is a recording or Chrome Recorder JSON."""

import re
from collections.abc import Container
from contextlib import closing
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.flows.from_recorder import MAX_BYTES, parse_recorder_file
from tabwarden.flows.from_recording import flow_from_events
from tabwarden.flows.model import Flow
from tabwarden.flows.variables import name_variables
from tabwarden.session.files import Header
from tabwarden.session.journal import Journal

_OTHER_EXPORT = re.compile(r'\s*([^\s{[]|\{"kind":"recording")')
"""The start of a script, a page or a chart, or the heading of our own JSON Lines."""


def load_flow(path: Path, steps: Container[int] | None = None) -> Flow:
    """`steps` keeps only those numbers. Raises TabwardenError for a file that cannot be used."""
    if _is_json(path):
        flow = parse_recorder_file(_text_of(path), str(path))
        flow.steps = [step for step in flow.steps if steps is None or step.number in steps]
    else:
        with closing(Journal.open(path)) as journal:
            flow = flow_from_events(journal.events(), path.stem, steps)
    name_variables(flow)
    return flow


def _is_json(path: Path) -> bool:
    """Whatever cannot be read at all is left to the journal, which says why."""
    try:
        return path.suffix.lower() != ".sqlite" and path.is_file() and not Header.read(path).is_sqlite
    except OSError:
        return False


def _text_of(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise TabwardenError(f"{path} is no recording, and a flow may hold {MAX_BYTES // 1_000_000} MB.")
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
