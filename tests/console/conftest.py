import pytest
from textual.css import stylesheet
from textual.renderables.background_screen import BackgroundScreen

from tabwarden.home import Home
from tests.console.driver import console
from tests.console.scripted import shop_session

_parse, _RULES = stylesheet.parse, {}


@pytest.fixture(autouse=True)
def colour_terminal(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")


@pytest.fixture(autouse=True)
def quicker_textual(monkeypatch):
    """Spares each test parsing the same CSS again, and dimming the colours behind a modal."""

    def parse_once(*source, variable_tokens, **options):
        values = [(name, [token.value for token in tokens]) for name, tokens in variable_tokens.items()]
        if (key := repr((source, options, values))) not in _RULES:
            _RULES[key] = list(_parse(*source, variable_tokens=variable_tokens, **options))
        return _RULES[key]

    monkeypatch.setattr(stylesheet, "parse", parse_once)
    monkeypatch.setattr(BackgroundScreen, "process_segments", lambda _, segments, colour: segments)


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
