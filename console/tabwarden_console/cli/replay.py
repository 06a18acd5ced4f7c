"""`tabwarden replay`: its flags. The work is in replay_jobs.py, which loads only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from tabwarden_console.cli.options import configure, with_browser_flags

app = typer.Typer(rich_markup_mode=None)


@app.command()
@with_browser_flags
def replay(
    context: typer.Context,
    file: Annotated[
        str,
        typer.Argument(
            help="A routine, a recording, a stored session's name, `last`, or Chrome Recorder JSON."
        ),
    ],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Run on this site instead of the first that it visits.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A typed value or a secret. Repeatable."),
    ] = None,
    rows: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run a routine for each row of this CSV or XLSX file.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each row's result, as CSV.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the rows, and run the first up to its write.")
    ] = False,
    again: Annotated[bool, typer.Option("--again", help="Repeat the rows that are done.")] = False,
    redo: Annotated[
        list[int] | None, typer.Option(metavar="ROW", help="Run a row whose end is unknown. Repeatable.")
    ] = None,
    mark_done: Annotated[
        list[int] | None, typer.Option(metavar="ROW", help="Count such a row as done. Repeatable.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report.")] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="How long to wait for each target and effect. Default 10."),
    ] = None,
) -> None:
    """Run a routine, a session or a Chrome Recorder file again. Exits 1 at the first step that diverges.

    In a terminal it opens the console. With none it prints its progress, and needs --mode auto unless
    someone else attends the running bridge.
    """
    from tabwarden_console.cli.replay_jobs import ReplayFlags, run_replay
    from tabwarden_console.cli.routine_jobs import RunFlags, is_routine, run_routine

    home, settings = configure(context)
    flags = ReplayFlags(file, base_url, values or [], junit, timeout)
    for_rows = RunFlags(rows, out, again, dry_run, redo or [], mark_done or [])
    if is_routine(home, file, for_rows):
        raise typer.Exit(run_routine(home, settings, flags, for_rows))
    raise typer.Exit(run_replay(home, settings, flags))
