"""`tabwarden sessions prune`."""

import re
import time

import typer
from rich.filesize import decimal

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.session.library import prunable, remove, stored_sessions
from tabwarden.text import count, inert, quote

DEFAULT_AGE, DEFAULT_KEEP = "30d", 10
_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


def _seconds(age: str) -> float:
    """A bare number is days. "m" is refused: taking months for minutes would remove nearly everything."""
    if match := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([a-z]*)", age.strip().lower()):
        for unit, seconds in _UNITS.items():
            if unit.startswith(match[2] or "d") and match[2] != "m":
                return float(match[1]) * seconds
    raise TabwardenError(
        f"--older-than {quote(age)} is no clear age. Write one such as 90min, 12h, 30d or 8w."
    )


def prune_sessions(home: Home, age: str | None, keep: int | None, *, dry_run: bool) -> int:
    """Returns the exit code."""
    if age is None and keep is None:
        age, keep = DEFAULT_AGE, DEFAULT_KEEP
    oldest = 0.0 if age is None else _seconds(age)
    stored = stored_sessions(home)
    chosen = prunable(stored, ended_before=time.time() - oldest, keep=keep or 0)
    verb, gone = "Would remove" if dry_run else "Removed", []
    for summary in chosen:
        try:
            if not dry_run:
                remove(summary)
        except OSError as error:
            typer.echo(inert(f"{summary.path} cannot be removed: {error.strerror}."), err=True)
            continue
        gone.append(summary)
        typer.echo(inert(f"{verb} {summary.name} ({count(summary.steps, 'step')}, {decimal(summary.size)})"))
    for summary in stored:
        if summary.problem or summary.live:
            typer.echo(inert(f"Kept {summary.name}: {summary.problem or 'it is still being written.'}"))
    terms = [f"older than {age}"] * bool(age) + [f"beyond the newest {keep}"] * (keep is not None)
    freed = decimal(sum(summary.size for summary in gone))
    typer.echo(
        f"{verb} {len(gone)} of {count(len(stored), 'session')}, {freed}: those {' and '.join(terms)}."
    )
    return int(len(gone) < len(chosen))
