"""`tabwarden secret`: values in the system keyring."""

import re
import sys

import typer

app = typer.Typer(help="Keep secrets in the system keyring.", no_args_is_help=True, rich_markup_mode=None)


@app.command("set")
def set_secret(name: str) -> None:
    """Store the value that agents type as {{secret:NAME}}. It is asked for, or read from stdin."""
    from tabwarden.errors import TabwardenError
    from tabwarden.secrets import store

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


@app.command("delete")
def delete_secret(name: str) -> None:
    """Remove a secret from the keyring. Exits 1 if there is none."""
    from tabwarden.secrets import store

    if not store.delete(name):
        typer.echo(f"The keyring holds no secret {name}.", err=True)
        raise typer.Exit(1)
    typer.echo("Deleted.")
