"""A session in the Django admin, exported by the command line and run by pytest on a fresh database."""

from tabwarden.secrets.store import variable_for
from tests.flows import players
from tests.support.bridge import run_cli
from tests.support.django_session import SECRETS, record_admin_session, rows_of


def test_the_playwright_export_leaves_the_same_rows(bridge, start_django_admin, tmp_path):
    recorded, fresh = start_django_admin(), start_django_admin()
    record_admin_session(bridge, recorded)
    test = tmp_path / "test_admin.py"
    done = run_cli(
        bridge.home, "sessions", "export", str(bridge.session), "--format", "playwright", "-o", str(test)
    )
    assert done.returncode == 0, done.stderr
    assert not any(secret in test.read_text(encoding="utf-8") for secret in SECRETS.values())

    secrets = {variable_for(name): value for name, value in SECRETS.items()}
    code, output = players.plain_pytest(test, BASE_URL=fresh.origin, **secrets)
    assert code == 0, output
    assert rows_of(fresh) == rows_of(recorded)
