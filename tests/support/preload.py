"""What forks inherit: every module imported, and the tools' schemas built."""

import gc
from importlib import import_module
from pathlib import Path

_ROOT = Path(__file__).parents[2]

gc.disable()
for _folder in (_ROOT / "bridge", _ROOT / "console"):
    for _file in sorted(_folder.rglob("[!_]*.py")):
        import_module(".".join(_file.relative_to(_folder).with_suffix("").parts))
import_module("tests.support.mcp_clients")
import_module("tabwarden.tools.registry").vocabulary()
# A fork that looked for garbage among all this would copy every page of it.
gc.freeze()
gc.enable()
