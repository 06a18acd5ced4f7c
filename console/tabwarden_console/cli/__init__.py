"""The `tabwarden` command. Each subcommand imports what it needs only when it runs, to start fast."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tabwarden_console.cli import replay, routines, secret, sessions, webmcp
from tabwarden_console.cli.options import Mode, Port, configure, with_browser_flags
from tabwarden_console.terminal import use_utf8

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"tabwarden {version('tabwarden')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
@with_browser_flags
def console(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Supervise an AI agent in your real Chrome.

    With no command, opens the console: on the running bridge, or on one that ends with the console.
    """
    if context.invoked_subcommand is None:
        from tabwarden_console.cli.console import open_console

        open_console(*configure(context), mode_given=context.params["mode"] is not None)


@app.command()
@with_browser_flags
def demo(context: typer.Context) -> None:
    """Supervise a scripted agent in a local shop. Needs no account or network.

    It launches a browser of its own, on a free port, and leaves nothing behind. With no terminal,
    a scripted operator decides and the timeline is printed.
    """
    _, settings = configure(context, launch=True, port=0, mode="ask")

    from tabwarden_console.demo.runner import run_demo

    raise typer.Exit(run_demo(settings))


@app.command()
@with_browser_flags
def serve(
    context: typer.Context,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one line when ready: url, agent_key, operator_key, session.")
    ] = False,
    owned: Annotated[bool, typer.Option("--owned", hidden=True)] = False,
) -> None:
    """Run the bridge alone."""
    from tabwarden_console.cli.serve import run_bridge

    run_bridge(*configure(context), as_json=as_json, owned=owned)


@app.command()
def mcp() -> None:
    """Speak MCP over stdio, forwarding calls to the running bridge."""
    import asyncio

    from tabwarden.client.mcp_stdio import serve_stdio
    from tabwarden.home import Home

    asyncio.run(serve_stdio(Home.locate()))


@app.command()
def call(
    tool: Annotated[str, typer.Argument(help="Such as browse, find or act.")],
    arguments: Annotated[
        str, typer.Argument(metavar="json", help="Its arguments; - reads them from stdin.")
    ] = "{}",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the whole reply, not only its text.")
    ] = False,
) -> None:
    """Make one tool call. Exits 1 if it is denied, refused, failed or unknown."""
    import json

    from tabwarden.client.transport import Endpoint, call_tool
    from tabwarden.errors import TabwardenError
    from tabwarden.home import Home

    advice = """Give one JSON object, in single quotes: tabwarden call browse '{"url": "example.org"}'"""
    try:
        parsed = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise TabwardenError(f"The arguments are not valid JSON ({error}). {advice}") from None
    if not isinstance(parsed, dict):
        raise TabwardenError(f"The arguments are not a JSON object. {advice}")
    reply = call_tool(Endpoint.of_agent(Home.locate()), tool, parsed)
    typer.echo(json.dumps(reply) if as_json else reply["text"])
    raise typer.Exit(int(reply["status"] not in ("done", "pending")))


@app.command()
def setup(
    context: typer.Context,
    client: Annotated[
        str | None, typer.Argument(help="claude-code, claude-desktop, codex, cursor, vscode or http.")
    ] = None,
    port: Port = None,
) -> None:
    """Write your paired copy of the extension, and print your MCP client's config."""
    from tabwarden_console.cli.setup import set_up

    set_up(*configure(context), client)


@app.command()
@with_browser_flags
def doctor(context: typer.Context) -> None:
    """Check browser, bridge, extension, tab and page, and name the fix for the first that is broken."""
    from tabwarden_console.cli.doctor import examine

    raise typer.Exit(examine(*configure(context)))


app.add_typer(sessions.app)
app.add_typer(replay.app)
app.add_typer(routines.app, name="routines")
app.add_typer(webmcp.app)

policy = typer.Typer(help="Work with policy.toml.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(policy, name="policy")
app.add_typer(secret.app, name="secret")


@policy.command()
def check(
    context: typer.Context,
    url: Annotated[str | None, typer.Argument(help="Explain what decides a call on this address.")] = None,
    call_class: Annotated[
        str | None, typer.Option("--class", help="read, visit, input, commit or write.")
    ] = None,
    tool: Annotated[str | None, typer.Option(help="Such as act or debug.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as click or upload.")] = None,
    role: Annotated[str | None, typer.Option(help="The target's role.")] = None,
    name: Annotated[str | None, typer.Option(help="The target's name.")] = None,
    method: Annotated[str | None, typer.Option(help="A write's HTTP method.")] = None,
    agent: Annotated[str | None, typer.Option(help="The agent's name.")] = None,
    profile: Annotated[str | None, typer.Option(help="The browser profile's name.")] = None,
    file: Annotated[Path | None, typer.Option(help="Check this file instead of your own.")] = None,
    mode: Mode = None,
) -> None:
    """Validate policy.toml, and explain which rule would decide a call. Exits 1 if the file is broken."""
    from tabwarden_console.cli.policy import check_policy

    given = {"tool": tool, "action": action, "role": role, "name": name, "method": method, "agent": agent}
    details = {key: value for key, value in (given | {"profile": profile}).items() if value}
    raise typer.Exit(check_policy(*configure(context), file, url, call_class, details))


def main() -> None:
    use_utf8()
    try:
        app(prog_name="tabwarden")
    except Exception as error:
        from tabwarden.errors import TabwardenError
        from tabwarden.text import inert

        # An OSError names its file, and is the user's to fix: a read-only home, a full disk.
        if not isinstance(error, TabwardenError | OSError):
            raise
        typer.echo(inert(f"tabwarden: {error}"), err=True)
        sys.exit(2)
