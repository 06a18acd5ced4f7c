import pytest

from tests.support.bridge import RunningBridge, run_cli

HEAVY = {"httpx2", "tabwarden.model", "rich", "textual", "mcp", "asyncio"}


@pytest.mark.parametrize("arguments", [["--help"], ["call", "guide"]])
def test_quick_commands_import_nothing_heavy(bridge_alone, arguments):
    result = run_cli(bridge_alone.home, *arguments, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, "typer" in imported, imported & HEAVY) == (0, True, set())


@pytest.fixture(scope="module")
def bridge_alone(tmp_path_factory):
    with RunningBridge(tmp_path_factory.mktemp("start-up") / "home") as bridge:
        yield bridge
