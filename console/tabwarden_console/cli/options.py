"""The flags that every command with a browser shares."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from tabwarden.home import Home
    from tabwarden.settings import Settings

Launch = Annotated[
    bool | None, typer.Option("--launch", help="Start a browser with a dedicated profile and the extension.")
]
Headless = Annotated[
    bool | None, typer.Option("--headless", help="Show no window. Automatic with no display.")
]
Browser = Annotated[str | None, typer.Option("--browser", metavar="PATH", help="The browser to launch.")]
BrowserArgs = Annotated[
    list[str] | None,
    typer.Option("--browser-arg", metavar="ARG", help="A flag for that browser. Repeatable."),
]
Port = Annotated[int | None, typer.Option("--port", metavar="N", help="Default 38417; 0 takes any free one.")]
Mode = Annotated[
    str | None,
    typer.Option("--mode", metavar="MODE", help="step, ask (the default), writes, auto or read-only."),
]

_FLAGS = {
    "launch": Launch,
    "headless": Headless,
    "browser": Browser,
    "browser_args": BrowserArgs,
    "port": Port,
    "mode": Mode,
}


def with_browser_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the six flags to the signature that Typer reads. The command gets them through `configure`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(**{name: value for name, value in given.items() if name not in _FLAGS})

    own = inspect.signature(command)
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in _FLAGS.items()
    ]
    run.__signature__ = own.replace(parameters=[*own.parameters.values(), *shared])  # type: ignore[attr-defined]
    return run


def configure(context: typer.Context, **implied: object) -> "tuple[Home, Settings]":
    """The flags may stand before or after the subcommand. Only they outrank what a command has `implied`."""
    from tabwarden.home import Home
    from tabwarden.settings import load_settings

    flags = {
        name: value
        for level in (context.find_root(), context)
        for name, value in level.params.items()
        if name in _FLAGS and value not in (None, (), [])
    }
    home = Home.locate()
    return home, load_settings(home, **implied | flags)
