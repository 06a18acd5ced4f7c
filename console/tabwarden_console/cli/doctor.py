"""`tabwarden doctor`."""

from contextlib import ExitStack, suppress

import typer

from tabwarden.browser.launch import find_browser
from tabwarden.client.api import Client
from tabwarden.errors import NoBridgeError, TabwardenError
from tabwarden.home import Home
from tabwarden.reply import Reply
from tabwarden.settings import Settings
from tabwarden.tools.preflight import check_line
from tabwarden_console.lifetime import owned_bridge


def _preflight() -> Reply | None:
    # Under a name of its own: a tab that `tabwarden call` has lost is no fault in the link.
    with suppress(NoBridgeError), Client(agent="doctor") as client:
        return client.call("preflight")
    return None


def examine(home: Home, settings: Settings) -> int:
    """The bridge checks the links beyond itself. Returns the exit code."""
    with ExitStack() as stack:
        report = _preflight()
        try:
            browser = find_browser(settings.browser)
        except TabwardenError as error:
            # A browser that is connected exists, wherever it is installed.
            if not report or report.is_error:
                typer.echo(check_line("browser", False, str(error)))
                return 1
            browser = "connected"
        typer.echo(check_line("browser", True, browser))
        try:
            if not report and settings.launch:
                stack.enter_context(owned_bridge(home, settings))
                report = _preflight()
            if not report:
                raise NoBridgeError
        except TabwardenError as error:
            typer.echo(check_line("bridge", False, str(error)))
            return 1
        typer.echo(report.text)
        return int(report.is_error)
