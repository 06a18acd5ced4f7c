"""`tabwarden setup`."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import typer

from tabwarden.browser.pairing import write_extension
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.settings import DEFAULT_PORT, Settings
from tabwarden_console.terminal import command_line

_TYPE_A_PATH = {"darwin": "Cmd+Shift+G", "win32": "Alt+D"}.get(sys.platform, "Ctrl+L")
"""In a file chooser, which hides the folders where systems keep such data."""


@dataclass(frozen=True)
class _McpServer:
    command: list[str]
    environment: dict[str, str]
    url: str
    key: str

    @property
    def entry(self) -> dict[str, object]:
        entry: dict[str, object] = {"command": self.command[0], "args": self.command[1:]}
        return entry | ({"env": self.environment} if self.environment else {})


def _by_command(program: str, *scope: str) -> Callable[[_McpServer], str]:
    def instructions(server: _McpServer) -> str:
        variables = [
            part for name, value in server.environment.items() for part in ("--env", f"{name}={value}")
        ]
        return "Run:\n\n" + command_line(
            program, "mcp", "add", "tabwarden", *scope, *variables, "--", *server.command
        )

    return instructions


def _by_file(place: str, section: str = "mcpServers") -> Callable[[_McpServer], str]:
    return lambda server: (
        f"Add this to {place}:\n\n" + json.dumps({section: {"tabwarden": server.entry}}, indent=2)
    )


def _over_http(server: _McpServer) -> str:
    entry = {"type": "http", "url": f"{server.url}/mcp", "headers": {"Authorization": f"Bearer {server.key}"}}
    return "Add this to your client's config:\n\n" + json.dumps(
        {"mcpServers": {"tabwarden": entry}}, indent=2
    )


_CLIENTS: dict[str, Callable[[_McpServer], str]] = {
    "claude-code": _by_command("claude", "--scope", "user"),
    "claude-desktop": _by_file("claude_desktop_config.json"),
    "codex": _by_command("codex"),
    "cursor": _by_file("~/.cursor/mcp.json"),
    "vscode": _by_file(".vscode/mcp.json", "servers"),
    "http": _over_http,
}


def _own_command() -> list[str]:
    """By its full path: a desktop client does not share the shell's PATH."""
    script = shutil.which("tabwarden", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-P", "-m", "tabwarden_console"]


def set_up(home: Home, settings: Settings, client: str | None) -> None:
    name = client and client.lower().replace("_", "-").replace(" ", "-")
    name = "claude-code" if name == "claude" else name
    if name and name not in _CLIENTS:
        raise TabwardenError(
            f"There is no client {client!r}. Name one of {', '.join(_CLIENTS)}, or none for the usual JSON."
        )
    port = settings.port or DEFAULT_PORT
    write_extension(home.extension, port, home.key("pairing"))
    environment = {"TABWARDEN_HOME": str(home.data_dir)} if os.environ.get("TABWARDEN_HOME") else {}
    server = _McpServer([*_own_command(), "mcp"], environment, f"http://127.0.0.1:{port}", home.key("agent"))
    instructions = _CLIENTS[name] if name else _by_file("your MCP client's config")
    typer.echo(
        "1. Load the extension. Open chrome://extensions, turn on Developer mode, press Load unpacked, "
        f"and choose:\n\n{home.extension}\n\n"
        f"   {_TYPE_A_PATH} lets you paste that path. If it is loaded already, press its reload button.\n\n"
        f"2. Connect your agent. {instructions(server)}\n\n"
        "3. Run `tabwarden`, and ask your agent to browse."
    )
