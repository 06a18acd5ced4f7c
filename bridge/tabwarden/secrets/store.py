"""Where named secrets are kept: in the environment, or in the system keyring."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from tabwarden.errors import TabwardenError

_PREFIX = "TABWARDEN_SECRET_"
_SERVICE = "tabwarden"


def variable_for(name: str) -> str:
    return _PREFIX + name.upper()


def environment_without_secrets() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(_PREFIX)}


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    # Each backend raises its own errors, and their text is not ours to vouch for.
    except Exception as error:
        raise TabwardenError(
            f"The system keyring cannot be used ({type(error).__name__}). Install or unlock one, "
            f"or start the bridge with {variable_for(name)} set."
        ) from None


def read(name: str) -> str | None:
    """Blocks while a keyring asks to be unlocked."""
    if value := os.environ.get(_PREFIX + name) or os.environ.get(variable_for(name)):
        return value
    with _explaining(name):
        import keyring

        return keyring.get_password(_SERVICE, name)


def write(name: str, value: str) -> None:
    with _explaining(name):
        import keyring

        keyring.set_password(_SERVICE, name, value)
        # A keyring that has been switched off accepts anything and keeps nothing.
        if keyring.get_password(_SERVICE, name) != value:
            raise LookupError


def delete(name: str) -> bool:
    """Whether there was one."""
    with _explaining(name):
        import keyring

        if keyring.get_password(_SERVICE, name) is None:
            return False
        keyring.delete_password(_SERVICE, name)
        return True
