"""A recording on disk: its companion files, who is writing it, and reading it without leaving a trace."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import NamedTuple, Self

from tabwarden.errors import TabwardenError

APPLICATION_ID = 0x54616277  # "Tabw"
FORMAT_VERSION = 2
_KNOWN_FORMATS = (1, FORMAT_VERSION)
"""The second only adds fields, so the same code reads both."""
COMPANIONS = ("-wal", "-shm", "-live")
"""SQLite's log and its index, and the writer's lock. They outlast only a bridge that was killed."""

_MAGIC = b"SQLite format 3\0"
_HEADER_SIZE = 100


class Header(NamedTuple):
    """See https://sqlite.org/fileformat.html#the_database_header."""

    is_sqlite: bool
    whole_size: int
    is_logging: bool
    version: int
    application: int

    @classmethod
    def read(cls, path: Path) -> Self:
        """Not for a file that this process is writing: on POSIX, closing it would drop SQLite's locks."""
        with path.open("rb") as file:
            head = file.read(_HEADER_SIZE)

        def number(start: int, length: int = 4) -> int:
            return int.from_bytes(head[start : start + length])

        is_sqlite = _MAGIC.startswith(head[: len(_MAGIC)])
        return cls(is_sqlite, number(16, 2) * number(28), number(18, 1) == 2, number(60), number(68))


def beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host, so that of a Windows share goes into the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri())


def _connect(path: Path, options: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{sqlite_uri(path.resolve())}?{options}", uri=True, isolation_level=None)


@contextmanager
def marked_live(path: Path) -> Iterator[None]:
    """An empty database is the lock: those of SQLite work everywhere, and die with their process."""
    lock = beside(path, "-live")
    lock.touch(mode=0o600)
    try:
        with closing(_connect(lock, "mode=rw")) as holder:
            holder.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
            yield
    finally:
        with suppress(OSError):
            lock.unlink()


def is_live(path: Path) -> bool:
    try:
        with closing(_connect(beside(path, "-live"), "mode=ro")) as probe:
            probe.executescript("PRAGMA busy_timeout = 0; PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


@contextmanager
def _untouched(path: Path) -> Iterator[sqlite3.Connection]:
    """A plain read-only connection would create or rewrite the log's index, and fail where it cannot."""
    log, index = beside(path, "-wal"), beside(path, "-shm")
    with ExitStack() as stack:
        if is_live(path):
            options = "mode=ro"
        elif not log.exists():
            options = "immutable=1"
        elif index.exists():
            options = "mode=ro&readonly_shm=1"
        else:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tabwarden-"))) / "copy"
            shutil.copyfile(log, beside(copy, "-wal"))
            path, options = shutil.copyfile(path, copy), "mode=ro"
        yield stack.enter_context(closing(_connect(path, options)))


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Raises TabwardenError, naming the cause, unless the file is a whole recording of a known format."""
    if path.is_dir():
        raise TabwardenError(
            f"{path} is a folder. Name one recording: `tabwarden sessions list` shows yours."
        )
    if not path.is_file():
        raise TabwardenError(f"There is no file {path}. `tabwarden sessions list` shows your recordings.")
    with ExitStack() as stack:
        try:
            database = stack.enter_context(_untouched(path))
            application, version, size = database.execute(
                "SELECT application_id, user_version, page_count * page_size "
                "FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size"
            ).fetchone()
        except (sqlite3.Error, OSError, UnicodeError) as error:
            raise TabwardenError(
                _diagnosis(path) or f"{path} is damaged ({error}). Use another copy."
            ) from error
        is_short = size > path.stat().st_size and not beside(path, "-wal").exists()
        if application != APPLICATION_ID or version not in _KNOWN_FORMATS or is_short:
            raise TabwardenError(_diagnosis(path) or _wrong_format(path, version))
        yield database


def _wrong_format(path: Path, version: int) -> str:
    if version > FORMAT_VERSION:
        return (
            f"{path} has format {version}, from a newer version of Tabwarden; "
            f"this one reads up to format {FORMAT_VERSION}. Upgrade to open it."
        )
    return f"{path} is damaged: there is no format {version}. Use another copy."


def _diagnosis(path: Path) -> str | None:
    try:
        header, size = Header.read(path), path.stat().st_size
        if beside(path, "-wal").exists():
            beside(path, "-wal").open("rb").close()
    except OSError as error:
        return f"{error.filename} cannot be read: {error.strerror}. A recording is its owner's alone."
    elsewhere = "`tabwarden sessions list` shows yours."
    if not size:
        return f"{path} is empty, so it is not a Tabwarden recording. {elsewhere}"
    if not header.is_sqlite and path.suffix.lower() == ".json":
        return f"{path} is not a Tabwarden recording: those are SQLite files. `tabwarden replay` runs a flow."
    if not header.is_sqlite:
        return f"{path} is not a Tabwarden recording: those are SQLite files. {elsewhere}"
    if size < _HEADER_SIZE:
        return f"{path} is truncated: only {size} bytes are left. Copy it again."
    if header.application != APPLICATION_ID:
        return f"{path} is not a Tabwarden recording, but another program's database. {elsewhere}"
    if header.version not in _KNOWN_FORMATS:
        return _wrong_format(path, header.version)
    if size < header.whole_size:
        with closing(_connect(path, "immutable=1")) as database:
            step = last_sound_step(database)
        place = f"at step {step}" if step else "before its first step"
        return (
            f"{path} is truncated: it has {size:,} of its {header.whole_size:,} bytes, "
            f"and breaks off {place}. Copy it again."
        )
    return None


def last_sound_step(database: sqlite3.Connection) -> int:
    """How far a damaged file can be read."""
    last = 0
    with suppress(sqlite3.Error, UnicodeError):
        # This makes SQLite read a short file as far as it goes.
        database.execute("PRAGMA writable_schema = ON")
        for (step,) in database.execute("SELECT CAST(step AS INTEGER) FROM events NOT INDEXED"):
            last = max(last, step or 0)
    return last
