"""Settings: flags first, then TABWARDEN_* variables, then config.toml."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from tabwarden.errors import TabwardenError
from tabwarden.gate.modes import Mode
from tabwarden.home import Home
from tabwarden.text import inert

DEFAULT_PORT = 38417


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TABWARDEN_", env_ignore_empty=True, extra="forbid")

    version: Literal[1] = 1
    """Of config.toml's format."""
    port: int = Field(default=DEFAULT_PORT, ge=0, le=65535)
    mode: Mode = "ask"
    launch: bool = False
    headless: bool = False
    browser: str | None = None
    browser_args: list[str] = Field(default_factory=list)
    ticket_seconds: float = Field(default=600, gt=0)
    """How long a card waits before it expires."""
    theme: str | None = None
    """The console's theme at start. Without it, the one last chosen there."""
    keys: dict[str, str | list[str]] = Field(default_factory=dict)
    """The console's keys, by command."""


def load_settings(home: Home, **flags: Any) -> Settings:
    """Flags that are None were not given."""
    try:
        environment = EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise TabwardenError(
            f'A TABWARDEN_* variable is wrong: {error}. Write lists as JSON: ["a"].'
        ) from None
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**read_toml(home.config_file) | environment | given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if name in given:
            source = f"--{name.replace('_', '-')}"
        else:
            source = f"TABWARDEN_{name.upper()}" if name in environment else f"{name} in {home.config_file}"
        raise TabwardenError(inert(f"{source}: {_explain(problem, name)}")) from None


def _explain(problem: ErrorDetails, name: str) -> str:
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name.lower(), Settings.model_fields, n=1)
        known = ", ".join(Settings.model_fields)
        return f"no such setting. Did you mean {close[0]}?" if close else f"no such setting. Use: {known}."
    return f"{problem['msg']}, not {problem['input']!r}."


def read_toml(path: Path) -> dict[str, Any]:
    """A file that a person wrote. A missing one is empty."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise TabwardenError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise TabwardenError(f"{path} cannot be read: {error}. Correct the file, or remove it.") from None
