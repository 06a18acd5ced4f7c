"""What the console remembers between runs: the chosen theme and the command history."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from tabwarden.errors import TabwardenError
from tabwarden.home import Home, write_private
from tabwarden.model import Model

MAX_HISTORY = 200


class _Stored(Model):
    version: Literal[1]
    theme: str | None = None
    history: list[str] = Field(default_factory=list)


class Preferences:
    def __init__(self, home: Home) -> None:
        self._path: Path = home.data_dir / "console.json"
        self._stored = _Stored(version=1)
        self.problem: str | None = None
        """Why the file could not be read. It is then left as it is: a newer Tabwarden may own it."""
        try:
            self._stored = _Stored.model_validate_json(self._path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            pass
        except (OSError, UnicodeDecodeError, ValidationError):
            self.problem = (
                f"{self._path} is damaged or from a newer Tabwarden, so the theme and the history are not "
                "remembered. Remove the file to start afresh."
            )
        self.history = list(self._stored.history)

    @property
    def theme(self) -> str | None:
        return self._stored.theme

    def remember_theme(self, name: str) -> None:
        self._stored.theme = name
        self._save()

    def remember_command(self, line: str, *, private: bool) -> None:
        """A `private` line may hold a password, so it lasts only until the console closes."""
        self.history = _ending_with(self.history, line)
        if not private:
            self._stored.history = _ending_with(self._stored.history, line)
            self._save()

    def _save(self) -> None:
        if self.problem:
            return
        try:
            write_private(self._path, self._stored.model_dump_json(indent=2) + "\n")
        except OSError as error:
            raise TabwardenError(
                f"{self._path} cannot be written ({error.strerror}), so this is not remembered. "
                "Make its folder writable."
            ) from None


def _ending_with(history: list[str], line: str) -> list[str]:
    return [*(earlier for earlier in history if earlier != line), line][-MAX_HISTORY:]
