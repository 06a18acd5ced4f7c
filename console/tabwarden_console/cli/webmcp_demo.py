"""`tabwarden webmcp demo`."""

import shutil
import tempfile
import time
from pathlib import Path

import typer

from tabwarden_console.demo import shop
from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tabwarden_console.lifetime import exit_on_signals
from tabwarden_console.terminal import command_line

SHOP = Path(shop.__file__).parent
MANIFEST = "board.webmcp.toml"
_STAND_IN = "http://127.0.0.1:8000"


def serve_board() -> None:
    exit_on_signals()
    with serving(Records()) as origin, tempfile.TemporaryDirectory(prefix="tabwarden-board-") as folder:
        # A copy, so that the evidence and the reader's experiments stay out of the installed package.
        shutil.copytree(SHOP, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        manifest = Path(folder, MANIFEST)
        manifest.write_text(manifest.read_text(encoding="utf-8").replace(_STAND_IN, origin), encoding="utf-8")
        typer.echo(
            f"The board meets at {origin}/board until you press ctrl+c. In another terminal:\n\n"
            f"  tabwarden webmcp list {origin}/board\n"
            f"  tabwarden webmcp audit {origin}/board\n"
            f"  tabwarden webmcp verify {command_line(manifest)}\n"
        )
        while True:
            time.sleep(3600)
