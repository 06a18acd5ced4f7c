"""What `tabwarden replay` says when no step can run."""

import json

import pytest
from typer.testing import CliRunner

from tabwarden.errors import TabwardenError
from tabwarden_console.cli import app
from tests.support.bridge import run_cli

STEPS = [
    {"type": "navigate", "url": "http://127.0.0.1:9/"},
    {"type": "change", "selectors": [["#user"], ["aria/User name"]], "value": "ada"},
    {"type": "change", "selectors": [["#pass"]], "value": "{{secret:SHOP}}"},
]


@pytest.fixture
def flow(tmp_path):
    path = tmp_path / "flow.json"
    path.write_text(json.dumps({"title": "Log in", "steps": STEPS}), encoding="utf-8-sig")
    return path


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--mode auto"),
        (["--mode", "writes", "--launch"], "--mode auto"),
        (["--set", "nobody=1"], 'no value named "nobody". Its values are: "user_name", "SHOP"'),
        (["--set", "hunter2"], "NAME=VALUE"),
        (["--set", "shop="], "is empty"),
        (["--base-url", "ftp://example.org"], "is no site"),
        (["--timeout", "0"], "above 0"),
        (["--junit", "{flow}"], "would overwrite"),
    ],
)
def test_a_mistake_is_named_before_any_bridge_starts(flow, tmp_path, flags, message):
    home, before = tmp_path / "home", flow.read_bytes()
    arguments = ["replay", str(flow), *(flag.format(flow=flow) for flag in flags)]
    result = CliRunner().invoke(app, arguments, env={"TABWARDEN_HOME": str(home), "TABWARDEN_MODE": None})
    assert isinstance(result.exception, TabwardenError)
    assert message in str(result.exception)
    assert "hunter2" not in str(result.exception)
    assert not list(home.glob("sessions/*"))
    assert flow.read_bytes() == before


def test_a_missing_secret_exits_2_before_the_first_step(flow, tmp_path):
    run = run_cli(tmp_path / "home", "replay", flow, "--mode", "auto", "--port", "0")
    assert (run.returncode, run.stdout) == (2, "")
    assert "--set SHOP=" in run.stderr
