"""A disk with no room, for a bridge that runs in the test's own process."""

import sqlite3
from unittest.mock import patch

from tabwarden.session.journal import Journal


def full_disk():
    """A context manager."""
    return patch.object(Journal, "append", side_effect=sqlite3.OperationalError("database or disk is full"))
