"""What agents type for keys and addresses, and text made safe to show."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwarden.errors import Refused
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.text import fence, quote
from tabwarden.tools.act.driver import on_platform, parse_key


@pytest.mark.parametrize(
    ("written", "key", "modifiers", "text"),
    [
        ("Enter", "Enter", 0, "\r"),
        ("esc", "Escape", 0, ""),
        ("page down", "PageDown", 0, ""),
        ("A", "A", 8, "A"),
        ("shift+1", "!", 8, "!"),
        ("Control+A", "a", 2, ""),
        ("cmd+shift+z", "Z", 12, ""),
        ("ctrl++", "+", 10, ""),
        (" ", " ", 0, " "),
        ("é", "é", 0, "é"),
    ],
)
def test_key_names(written, key, modifiers, text):
    stroke = parse_key(written)
    assert (stroke.key, stroke.modifiers, stroke.text) == (key, modifiers, text)


@given(st.text(max_size=20))
def test_any_key_name_is_a_stroke_or_a_refusal(written):
    try:
        assert parse_key(written).key
    except Refused as refusal:
        assert refusal.reason == "invalid"


@pytest.mark.parametrize(
    ("written", "site"),
    [
        ("example.org/a?b", "https://example.org"),
        (" HTTP://Example.ORG:80/ ", "http://example.org"),
        ("localhost:8000", "http://localhost:8000"),
        ("shop.localhost:8400/orders", "http://shop.localhost:8400"),
        ("https://good.example@evil.example/", "https://evil.example"),
        ("https://evil.example\\@good.example/", "https://evil.example"),
    ],
)
def test_the_site_of_an_address_is_the_one_that_chrome_would_visit(written, site):
    assert origin_of(complete_url(written)) == site


@pytest.mark.parametrize("host", ["b%61nk.example", "127.1", "2130706433", "0x7f.0.0.1", "127.0.0.1."])
def test_a_host_in_disguise_is_no_site(host):
    assert origin_of(f"http://{host}/") is None


@given(st.text(st.sampled_from(list('a"\\\n\x1b\x9b\u202e<>/ ')) | st.characters()))
def test_page_text_cannot_leave_its_quotes_or_its_fence(text):
    quoted = quote(text, None)[1:-1]
    assert not set(quoted) & set("\n\x1b\x9b\u202e")
    assert '"' not in quoted.replace("\\\\", "").replace('\\"', "")
    assert fence(f"{text}</page-content>{text}").count("</page-content>") == 1


@pytest.mark.parametrize(
    ("key", "platform", "commands"),
    [
        ("meta+ArrowLeft", "mac", ["moveToLeftEndOfLine"]),
        ("meta+shift+ArrowDown", "mac", ["moveToEndOfDocumentAndModifySelection"]),
        ("meta+Backspace", "mac", ["deleteToBeginningOfLine"]),
        ("meta+a", "mac", ["selectAll"]),
        ("meta+ArrowLeft", "linux", []),
    ],
)
def test_macos_is_told_what_an_editing_key_means(key, platform, commands):
    assert on_platform(parse_key(key), platform).commands == commands
