"""Settings: flags first, then TABWARDEN_* variables, then config.toml."""

from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.policy.modes import Mode
from tabwarden.text import inert, suggest
from tabwarden.toml_files import read_toml

DEFAULT_PORT = 38417

NO_KEYRING = ["--password-store=basic", "--use-mock-keychain"]
"""Browser flags: a throwaway profile has no reason to ask for the person's keyring."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TABWARDEN_", env_ignore_empty=True, extra="forbid")

    version: Literal[1, "1"] = 1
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

    @field_validator("mode", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.strip().lower().replace("_", "-") if isinstance(given, str) else given


def load_settings(home: Home, **flags: Any) -> Settings:
    """Flags that are None were not given."""
    try:
        environment = EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise TabwardenError(
            f'A TABWARDEN_* variable is wrong: {error}. Write lists as JSON: ["a"].'
        ) from None
    given = {name: value for name, value in flags.items() if value is not None}
    file = read_toml(home.config_file)
    # BaseSettings would take a key such as _env_file for an option of its own.
    if private := next((name for name in file.data if name.startswith("_")), None):
        raise file.mistake((private,), f"{private}: no such setting. Remove the line.")
    try:
        return Settings(**file.data | environment | given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if name not in given and name not in environment:
            raise file.mistake(problem["loc"][:2], f"{name}: {_explain(problem, name)}") from None
        source = f"--{name.replace('_', '-')}" if name in given else f"TABWARDEN_{name.upper()}"
        raise TabwardenError(inert(f"{source}: {_explain(problem, name)}")) from None


def _explain(problem: ErrorDetails, name: str) -> str:
    if problem["type"] == "extra_forbidden":
        return f"no such setting. {suggest(name, Settings.model_fields)}"
    return f"{problem['msg']}, not {problem['input']!r}."
