"""`tabwarden` with no command."""

from contextlib import ExitStack

from tabwarden.client.api import Operator
from tabwarden.client.transport import find_bridge
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.settings import Settings
from tabwarden_console.lifetime import exit_on_signals, ignore_signals, owned_bridge
from tabwarden_console.terminal import has_terminal


def open_console(home: Home, settings: Settings, *, mode_given: bool) -> None:
    if not has_terminal():
        raise TabwardenError("The console needs a terminal. For a bridge without one, run `tabwarden serve`.")
    from tabwarden_console.tui.app import run_console

    exit_on_signals()
    with ExitStack() as stack:
        if address := find_bridge(home):
            # This says so if the bridge belongs to another console.
            with Operator(address.url, address.operator_key) as operator:
                if mode_given:
                    operator.set_mode(settings.mode)
            url, key = address.url, address.operator_key or ""
        else:
            bridge = stack.enter_context(owned_bridge(home, settings))
            url, key = bridge.url, bridge.operator_key
        stack.callback(ignore_signals)
        run_console(url, key, home, settings)
