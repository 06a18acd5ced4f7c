"""`tabwarden secret`: values in the system keyring."""

import re
import sys

import typer

from tabwarden.errors import TabwardenError
from tabwarden.secrets import store


def set_secret(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise TabwardenError("A secret's name has only letters, digits and _, and starts with no digit.")
    if sys.stdin.isatty():
        value = typer.prompt(f"Value of {name}", hide_input=True, confirmation_prompt=True)
    else:
        value = sys.stdin.read().removesuffix("\n").removesuffix("\r")
    if not value:
        raise TabwardenError("The value is empty. Type it at the prompt, or pipe it in.")
    store.write(name, value)
    typer.echo(f"Stored. Agents can type {{{{secret:{name}}}}} on the sites that policy.toml binds it to:\n")
    typer.echo(f'[secret.{name}]\nsites = ["https://example.org"]')


def delete_secret(name: str) -> int:
    was_there = store.delete(name)
    typer.echo("Deleted." if was_there else f"The keyring holds no secret {name}.", err=not was_there)
    return 0 if was_there else 1
