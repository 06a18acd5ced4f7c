"""Starting processes in the same way on every system."""

import subprocess
import sys
from typing import Any

APART: dict[str, Any]
"""Arguments for Popen that keep the terminal's Ctrl+C from a child, so that its parent ends it in order."""
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    APART = {"start_new_session": True}
