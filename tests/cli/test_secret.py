"""`tabwarden secret`, against a keyring that is a file of the test's own."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.bridge import TABWARDEN, RunningBridge, environment_for, run_cli


@pytest.fixture
def keyring(tmp_path):
    return {
        "PYTHON_KEYRING_BACKEND": "tests.support.file_keyring.FileKeyring",
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "KEYRING_FILE": str(tmp_path / "keyring.json"),
    }


def store(home, name, value, **variables):
    command, environment = [*TABWARDEN, "secret", "set", name], environment_for(home, **variables)
    return subprocess.run(command, env=environment, input=value, capture_output=True, text=True, check=False)


@pytest.mark.usefixtures("chromium")
def test_a_secret_is_stored_typed_and_deleted(tmp_path, keyring, site):
    home = tmp_path / "home"
    stored = store(home, "SHOP", "linnet-Oak-4471\n", **keyring)
    assert stored.returncode == 0 and "[secret.SHOP]" in stored.stdout and "linnet" not in stored.stdout
    home.mkdir(exist_ok=True)
    (home / "policy.toml").write_text(f'[secret.SHOP]\nsites = ["{site.origin}"]')
    flags = ("--launch", "--headless", "--mode", "auto")
    with RunningBridge(home, *flags, **keyring) as bridge, bridge.agent() as agent:
        agent.browse(site.page("<input id=f>"))
        assert agent.act("type", "#f", text="{{secret:SHOP}}").effect == "confirmed"
        assert site.evaluate("f.value") == "linnet-Oak-4471"
    assert [run_cli(home, "secret", "delete", "SHOP", **keyring).returncode for _ in range(2)] == [0, 1]
    assert json.loads(Path(keyring["KEYRING_FILE"]).read_text()) == {}


@pytest.mark.parametrize(("name", "value", "complaint"), [("a b", "x", "name"), ("SHOP", "\n", "empty")])
def test_a_bad_name_or_value_is_refused(tmp_path, keyring, name, value, complaint):
    refused = store(tmp_path, name, value, **keyring)
    assert refused.returncode == 2 and complaint in refused.stderr


def test_with_no_keyring_the_variable_is_named(tmp_path):
    refused = store(tmp_path, "SHOP", "x", PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring")
    assert refused.returncode == 2 and "TABWARDEN_SECRET_SHOP" in refused.stderr
