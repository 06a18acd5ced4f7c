"""Whatever is typed, our own parsers give a result or a message."""

import json
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from tabwarden.console_models import ToolInfo
from tabwarden.errors import Denied, Refused, TabwardenError
from tabwarden.exports.excerpt import parse_steps
from tabwarden.page.selectors import chain_of
from tabwarden.policy.sites import complete_url, site_of
from tabwarden.protocol.input import MODIFIER_BITS
from tabwarden.text import fold
from tabwarden.tools.act.driver import parse_key
from tabwarden.tools.registry import listing
from tabwarden_console.tui.grammar import complete, parse_call, verbs_of
from tabwarden_console.tui.panes.pane import parse_filter

VERBS = verbs_of([ToolInfo.model_validate(tool) for tool in listing()])
ANY_CASE = st.sampled_from([str.lower, str.upper, str.title])


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=8).map("".join)


@given(
    st.sampled_from([*VERBS, "", "nonsense"]),
    made_of(*' ""\\=:,[]{}²', "e1", "limit=", "indices=", "attr=", "value=", "1e999", "\\ud800", "NaN"),
)
@example("find", "indices=" + "9" * 5000)
@example("act", '{"x": ' + "9" * 5000 + "}")
@example("act", '{"x": 1e999}')
@example("type", 'e1 "\\ud800"')
@example("find", "attr=" + "[" * 5000)
def test_a_command_is_a_call_that_can_be_sent_or_a_message(verb, rest):
    line = f"{verb} {rest}"
    assert all(offer.text for offer in complete(line, VERBS, {}, None))
    with suppress(TabwardenError):
        tool, arguments = parse_call(line, VERBS)
        assert tool is VERBS[verb or rest.split()[0].lower()].tool
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()


@given(st.text())
def test_quoted_text_is_typed_as_it_stands(text):
    assert parse_call(f"type e1 {json.dumps(text)}", VERBS)[1]["text"] == text


@given(made_of(*' ":', "role:", "ROLE:", "É", "tag:"))
def test_a_filter_holds_only_known_terms_and_words_that_were_typed(typed):
    parsed = parse_filter(typed, ["role"])
    assert parsed.terms.keys() <= {"role"} and all(parsed.terms.values())
    assert parsed.matches(fold(typed.replace('"', "")) + fold(typed)) or '"' in typed


@given(
    st.sets(st.sampled_from(list(MODIFIER_BITS))),
    st.sampled_from([("Enter", "Enter"), ("page_down", "PageDown"), ("F5", "F5"), ("Up Arrow", "ArrowUp")]),
    st.sampled_from(["+", " + "]),
    ANY_CASE,
)
def test_a_key_is_the_same_in_any_case_and_spacing(held, names, joint, case):
    stroke = parse_key(case(joint.join([*held, names[0]])))
    assert (stroke.key, stroke.modifiers) == (names[1], sum(MODIFIER_BITS[name] for name in held))


@given(made_of("aria/", "text/", "xpath/", "pierce/", " >>> ", " >>>> ", '[role="', '"]', "[x='", "']", " "))
def test_a_selector_is_a_chain_of_its_own_parts_or_is_refused(selector):
    try:
        assert all(link.source.strip() and link.source in selector for link in chain_of(selector))
    except Refused as refusal:
        assert refusal.reason == "invalid"


@given(made_of("http://", "//", "xn--", *":/[]@.%\\?#ß", "localhost", "::1", "99999", "a"))
@example("xn--a.example")
@example("http://xn--/")
def test_an_address_is_a_site_or_is_refused(written):
    with suppress(Refused, Denied):
        assert site_of(complete_url(written), 1).startswith(("http://", "https://", "file:", "about:"))


@given(made_of(*"0139-–. ²", "9" * 20))
def test_a_range_of_steps_is_never_empty(written):
    with suppress(TabwardenError):
        assert parse_steps(written)


@given(st.integers(1, 10**8), st.integers(0, 10**8), st.sampled_from(["-", " – ", ".."]))
def test_a_range_takes_in_both_its_ends(first, more, dash):
    assert parse_steps(f"{first}{dash}{first + more}") == range(first, first + more + 1)
