"""`tabwarden setup`."""

import json
import os
import shutil
import sys
from pathlib import Path

import typer

from tabwarden.browser.pairing import write_extension
from tabwarden.errors import TabwardenError
from tabwarden.home import Home, as_others_see
from tabwarden.settings import DEFAULT_PORT, Settings
from tabwarden_console.terminal import command_line

_TYPE_A_PATH = {"darwin": "Cmd+Shift+G", "win32": "Alt+D"}.get(sys.platform, "Ctrl+L")
"""In a file chooser, which hides the folders where systems keep such data."""

_COMMANDS = {"claude-code": "claude mcp add tabwarden --scope user", "codex": "codex mcp add tabwarden"}
_FILES = {
    "claude-desktop": "claude_desktop_config.json",
    "cursor": "~/.cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "http": "your client's config",
}
_CLIENTS = ("claude-code", "claude-desktop", "codex", "cursor", "vscode", "http")


def _own_command() -> list[str]:
    """By its full path: a desktop client does not share the shell's PATH."""
    script = shutil.which("tabwarden", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-P", "-m", "tabwarden_console"]


def _environment(home: Home) -> dict[str, str]:
    """A client starts its servers with few of the shell's variables, or none."""
    if os.environ.get("TABWARDEN_HOME"):
        return {"TABWARDEN_HOME": str(home.data_dir)}
    folders = {"XDG_CONFIG_HOME": home.config_dir, "XDG_DATA_HOME": home.data_dir}
    return {name: str(folder.absolute().parent) for name, folder in folders.items() if os.environ.get(name)}


def _instructions(client: str, home: Home, port: int) -> str:
    command, key = [*_own_command(), "mcp"], home.key("agent")
    environment = _environment(home)
    if client in _COMMANDS:
        variables = [part for name, value in environment.items() for part in ("--env", f"{name}={value}")]
        return f"Run:\n\n{_COMMANDS[client]} {command_line(*variables, '--', *command)}"
    entry: dict[str, object] = {"command": command[0], "args": command[1:]}
    if client == "http":
        url = f"http://127.0.0.1:{port}/mcp"
        entry = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {key}"}}
    elif environment:
        entry["env"] = environment
    place = _FILES.get(client, "your MCP client's config")
    section = "servers" if client == "vscode" else "mcpServers"
    return f"Add this to {place}:\n\n" + json.dumps({section: {"tabwarden": entry}}, indent=2)


def set_up(home: Home, settings: Settings, client: str | None) -> None:
    name = (client or "").lower().replace("_", "-").replace(" ", "-")
    name = "claude-code" if name == "claude" else name
    if name and name not in _CLIENTS:
        raise TabwardenError(
            f"There is no client {client!r}. Name one of {', '.join(_CLIENTS)}, or none for the usual JSON."
        )
    port = settings.port or DEFAULT_PORT
    write_extension(home.extension, port, home.key("pairing"))
    typer.echo(
        "1. Load the extension. Open chrome://extensions, turn on Developer mode, press Load unpacked, "
        f"and choose:\n\n{as_others_see(home.extension)}\n\n"
        f"   {_TYPE_A_PATH} lets you paste that path. If it is loaded already, press its reload button.\n\n"
        f"2. Connect your agent. {_instructions(name, home, port)}\n\n"
        "3. Run `tabwarden`, and ask your agent to browse."
    )
