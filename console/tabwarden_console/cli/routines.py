"""`tabwarden routines`. Each command imports what it needs only when it runs."""

from typing import Annotated

import typer

from tabwarden_console.cli.options import configure, with_browser_flags

app = typer.Typer(help="Save, teach, list and delete routines.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(help="The routine's name, such as expenses.")]


@app.command()
def save(
    name: Name,
    file: Annotated[
        str, typer.Argument(help="A recording, a stored session's name, or Recorder JSON.")
    ] = "last",
    steps: Annotated[
        str | None, typer.Option(metavar="RANGE", help="Only these steps: 3-9, 3-, -9 or 3.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--value", metavar="NAME=TEXT", help="Make a parameter of this text too. Repeatable."),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a routine of that name.")] = False,
) -> None:
    """Save a recorded job as a routine. What was typed becomes its parameters."""
    from tabwarden.errors import TabwardenError
    from tabwarden.exports.excerpt import parse_steps
    from tabwarden.flows.loader import load_flow
    from tabwarden.home import Home
    from tabwarden.routines import files
    from tabwarden.routines.from_flow import routine_from
    from tabwarden.session.library import locate
    from tabwarden_console.cli.routine_jobs import how_to_run, pairs_in

    home = Home.locate()
    if files.path_for(home, name).exists() and not replace:
        raise TabwardenError(f"There is a routine {name} already. Choose another name, or pass --replace.")
    flow = load_flow(locate(home, file), parse_steps(steps) if steps else None)
    path = files.save(home, name, routine_from(flow, pairs_in(values or [], "--value")))
    typer.echo(f"Saved {path}.\n{how_to_run(home, name)}")


@app.command()
@with_browser_flags
def teach(
    context: typer.Context, name: Name, url: Annotated[str, typer.Argument(help="Where the job begins.")]
) -> None:
    """Do a job once in the browser, and save it as a routine."""
    from tabwarden_console.cli.routine_jobs import teach_routine

    raise typer.Exit(teach_routine(*configure(context), name, url))


@app.command("list")
def list_routines() -> None:
    """List the routines, with their parameters."""
    from tabwarden.home import Home
    from tabwarden.routines import files
    from tabwarden.text import inert

    home = Home.locate()
    lines = [inert(files.summary_of(home, name)) for name in files.names(home)]
    typer.echo("\n".join(lines) or "There are no routines yet. Save one with `tabwarden routines save NAME`.")


@app.command()
def show(name: Name) -> None:
    """Print a routine's file. Exits 2 if it has a mistake."""
    from tabwarden.home import Home
    from tabwarden.routines import files
    from tabwarden.text import inert

    file = files.load(Home.locate(), name)
    typer.echo(inert(f"# {file.path}\n{file.source.text}".replace("\r\n", "\n").rstrip()))


@app.command()
def delete(name: Name) -> None:
    """Delete a routine. The record of its rows stays, so none is repeated if it is saved again."""
    from tabwarden.home import Home
    from tabwarden.routines import files

    files.existing_path(Home.locate(), name).unlink()
    typer.echo(f"Deleted {name}.")
