import shutil
from pathlib import Path

import pytest


@pytest.fixture
def recording(tmp_path):
    """A real session of six steps, alone in the sessions folder of the home `tmp_path`."""
    (folder := tmp_path / "sessions").mkdir()
    return Path(
        shutil.copy(Path(__file__).with_name("files") / "session-1.sqlite", folder / "2026-todo.sqlite")
    )
