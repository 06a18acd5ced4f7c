import pytest

from tabwarden.home import Home
from tests.console.driver import console
from tests.console.scripted import shop_session


@pytest.fixture(autouse=True)
def colour_terminal(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")


@pytest.fixture
def own_home(tmp_path):
    return Home.at(tmp_path / "console")


@pytest.fixture
def session():
    return shop_session()


@pytest.fixture
def opened(session, own_home):
    """Opens the console on the scripted session."""
    return lambda *size, **options: console(session, own_home, *size, **options)
