"""Reading policy.toml, and what its rules decide."""

from pathlib import Path

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.rules import parse_policy
from tabwarden.policy.ruling import PolicySnapshot, rule_on
from tabwarden.supervision.policy_store import GrantsFile
from tabwarden.tools.registry import vocabulary
from tests.support.bridge import run_cli

FILES = Path(__file__).with_name("files")
SAMPLE = (FILES / "policy-1.toml").read_text()
WIKI = "https://wiki.example.org/page"


def parse(text):
    return parse_policy(text.encode(), vocabulary())


def outcome(subject, mode="ask", text=SAMPLE, **options):
    return rule_on([subject], PolicySnapshot(mode, parse(text)), **options).permit


@pytest.mark.safety
@pytest.mark.parametrize(
    ("mode", "outcomes"),
    [
        ("step", "ask ask ask ask"),
        ("ask", "allow ask ask ask"),
        ("writes", "allow ask allow ask"),
        ("auto", "allow allow allow allow"),
        ("read-only", "allow ask deny deny"),
    ],
)
def test_the_modes(mode, outcomes):
    classes = ("read", "visit", "input", "commit")
    assert [outcome(AccessRequest(call_class, WIKI), mode, "") for call_class in classes] == outcomes.split()


@pytest.mark.safety
def test_the_order_of_precedence():
    typing, deleting = AccessRequest("input", WIKI), AccessRequest("input", WIKI, name="delete  Page")
    assert [outcome(typing, mode) for mode in ("ask", "step", "read-only")] == ["allow", "ask", "deny"]
    assert outcome(deleting, "auto") == "ask"
    assert outcome(deleting, is_operator=True) == "allow"
    assert outcome(typing, "read-only", is_operator=True) == "deny"
    assert outcome(AccessRequest("read", "https://bank.example/"), "auto", is_operator=True) == "deny"
    assert outcome(AccessRequest("commit", WIKI), allowed_before=True) == "ask"


@pytest.mark.safety
@pytest.mark.parametrize(
    ("url", "denied"),
    [
        ("https://bank.example/", True),
        ("http://WWW.Bank.Example.:8443/x", True),
        ("https://safe.org@my.bank.example/", True),
        ("https://notbank.example/", False),
        ("https://bank.example.evil.org/", False),
        ("https://evil.org/?bank.example", False),
    ],
)
def test_sites(url, denied):
    assert (outcome(AccessRequest("visit", url), "auto") == "deny") == denied


@pytest.mark.safety
@pytest.mark.parametrize("path", ["/admin", "/admin/users/1", "/a/../%61dmin/x", "//admin/x", "/ADMIN/x"])
def test_a_path_is_read_as_a_server_would(path):
    assert outcome(AccessRequest("write", f"https://shop.example{path}", method="DELETE"), "auto") == "deny"


@pytest.mark.safety
@pytest.mark.parametrize(
    ("site", "url"),
    [
        ("https://Bank.Example/", "https://bank.example/x"),
        (" bank.example. ", "http://bank.example"),
        ("localhost:8000", "http://localhost:8000/"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
    ],
)
def test_a_site_as_people_write_it(site, url):
    text = f'\ufeffversion = "1"\r\n[[rule]]\r\nsite = "{site}"\r\ndecision = "Deny"\r\n'
    assert outcome(AccessRequest("visit", url), "auto", text) == "deny"
    assert outcome(AccessRequest("visit", "https://other.example:8000/"), "auto", text) == "allow"


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ('decision = "allow"', 'decison = "allow"', 'line 11: .*"decison".*mean "decision"'),
        ('decision = "ask"', 'decision = "asks"', 'line 16: decision cannot be "asks". Did you mean "ask"'),
        ('class = "input"', 'class = "inputs"', 'line 10: class cannot be "inputs". Did you mean "input"'),
        ('class = "input"', 'tool = "brows"', 'line 10: there is no tool "brows". Did you mean "browse"'),
        ('class = "input"', "class = 7", "line 10: class takes text"),
        ('decision = "ask"', "", "line 13: `decision` is missing"),
        ('"*.bank.example"', '"bank.example/login"', 'line 4: .*path = "/login"'),
        ('"*.bank.example"', "“bank.example”", "line 4.*straight quotes"),
        ("[uploads]", "[upload]", 'line 23: .*Did you mean "uploads"'),
        ("version = 1", "version = 2", "line 1: .*Upgrade"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_with_its_line(right, wrong, told):
    with pytest.raises(TabwardenError, match=told):
        parse(SAMPLE.replace(right, wrong, 1))


@pytest.mark.safety
def test_while_a_loosening_waits_both_policies_restrict():
    old = parse(SAMPLE)
    edited = SAMPLE.replace("*.bank.example", "shop.example").replace("~/Invoices", "~")
    new = parse(edited.replace('class = "input"', 'class = "commit"'))
    assert len(old.loosenings_in(new)) == 3
    assert old.loosenings_in(parse(SAMPLE.replace("No agent", "Nobody"))) == []
    interim = old.tightened_by(new)
    assert old.loosenings_in(interim) == new.loosenings_in(interim) == []


def test_the_first_grants_format_still_opens():
    [grant] = GrantsFile.model_validate_json((FILES / "grants-1.json").read_bytes()).grants
    standing = PolicySnapshot("ask", grants=[grant])
    assert (
        str(rule_on([AccessRequest("input", WIKI)], standing).by)
        == "grant: every input on https://wiki.example.org"
    )
    assert rule_on([AccessRequest("commit", WIKI)], standing).permit == "ask"


def test_policy_check_validates_and_explains(tmp_path):
    (tmp_path / "policy.toml").write_text(SAMPLE)
    assert "4 rules" in run_cli(tmp_path, "policy", "check").stdout
    explained = run_cli(tmp_path, "policy", "check", "wiki.example.org", "--name", "Delete page").stdout
    assert (
        explained.startswith("ask:") and "(line 13)" in explained and "does not decide: line 8" in explained
    )
    (tmp_path / "policy.toml").write_text(SAMPLE.replace("because", "becuase"))
    broken = run_cli(tmp_path, "policy", "check")
    assert broken.returncode == 1 and "line 6" in broken.stderr
