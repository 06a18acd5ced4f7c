"""A file's name as it is typed into the console."""

from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.text import quote


def path_of(typed: str) -> Path:
    """Quotes, which a file manager adds when it copies a path, are dropped."""
    try:
        path = Path(typed.strip().strip("\"'")).expanduser()
        path.exists()
    except (RuntimeError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else "there is no such user"
        raise TabwardenError(f"{quote(typed)} cannot be a file's name: {reason}. Type another.") from None
    return path
