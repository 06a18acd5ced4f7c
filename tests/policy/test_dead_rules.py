"""A rule that can match nothing is a mistake, and one that can is not."""

import itertools
import random
import re
from pathlib import Path

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.page.roles import ROLES
from tabwarden.policy.overruling import overruled
from tabwarden.policy.rules import PRECEDENCE, Rule
from tests.policy.test_policy import parse
from tests.support.bridge import run_cli


def rule(conditions, decision="deny"):
    return "\n".join(["[[rule]]", f'decision = "{decision}"', *conditions.split("; "), ""])


@pytest.mark.parametrize(
    ("conditions", "told"),
    [
        ('role = "buton"', 'line 3: there is no role "buton". Did you mean "button"'),
        ('role = ["link", "input"]', 'no role "input". Did you mean "textbox"'),
        ('role = "button, link"', "Several go in a list"),
        ('role = "buton*"', r'no role "buton\*"'),
        ('tool = "dbg*"', "no tool"),
        ('tool = "main_world"', 'tool = "debug" with action = "main_world"'),
        ('action = "browse"', 'Did you mean tool = "browse"'),
        ('method = "PSOT"', 'Did you mean "post"'),
        ('name = ""', "line 3: .*empty value"),
        ('name = ["Delete", " "]', "empty value"),
        ('agent = ""', "empty value"),
        (f'agent = "{"a" * 41}"', "40 characters"),
        ("name = []", r"name = \[\] matches nothing"),
        ("name = [7]", "name takes text"),
        ('tool = "act"; action = "evaluate"', 'line 4: the tool "act" has no action "evaluate".*"debug"'),
        ('tool = "act"; action = ["click", "close"]', 'no action "close"'),
        ('path = "/a?delete=1"', 'Write "/a"'),
        ('path = "/#/admin"', "ends before"),
        ('path = "/caf%C3%A9"', 'Write "/café"'),
        ('path = "/a//b"', 'Write "/a/b"'),
        ('path = "/a/../b"', 'Write "/b"'),
        ('path = "*://bank.example/*"', "host in `site`"),
        ('site = ".bank.example"', r'"\*.bank.example"'),
        ('site = "a.example,b.example"', "go in a list"),
        ('site = "bank..example"', "no host name"),
        ('site = "127.1"', "four numbers"),
        ('site = "localhost:99999"', "a port is"),
        ('site = "x"; class = "read"; action = "click"', 'line 5: class = "read" and action = .* exclude'),
        ('name = "Delete"; method = "POST"', "Only a write has a method"),
        ('class = "input"; method = "POST"', "exclude each other"),
        ('class = "write"; action = "click"', "exclude each other"),
        ('class = "visit"; role = "link"', "exclude each other"),
        ('tool = "find"; name = "Salary"', "Only an action's target"),
        ('tool = "read"; class = "commit"', "exclude each other"),
        ('tool = "act"; role = "tool"', "exclude each other"),
        ('tool = "guide"; site = "x"', "exclude each other"),
    ],
)  # fmt: skip
def test_a_dead_rule_is_named_with_its_line_and_its_fix(conditions, told):
    with pytest.raises(TabwardenError, match=told):
        parse(rule(conditions))


@pytest.mark.parametrize(
    "conditions",
    [
        'role = ["Button", "menuitem*", "generic", "tool"]',
        'tool = ["act", "debug"]; action = ["click", "evaluate"]',
        'tool = "page_tools"; action = "call"; name = "delete_*"; class = "commit"',
        'class = "read"; action = "hover"; role = "link"',
        'class = "commit"; method = ["SEND", "get"]; path = "*/100%/*"',
        'tool = "act"; method = "POST"',
        'tool = "*"; name = "*"; site = ["*", "[::1]:80", "*.0.1", "my_host"]',
        'tool = "tabs"; action = "list"; class = "visit"',
        'action = "dialog"; site = "x"',
        'path = "/.well-known/"',
    ],
)
def test_a_rule_that_can_match_is_no_mistake(conditions):
    assert parse(rule(conditions)).rule


def test_what_only_counts_against_a_call_cannot_allow_it():
    with pytest.raises(TabwardenError, match="exclude each other"):
        parse(rule('tool = "act"; method = "POST"', "allow"))


def test_the_roles_are_the_extensions():
    source = (Path(__file__).parents[2] / "extension/page/roles.js").read_text()
    lists = re.findall(r"const (?:WIDGETS|KNOWN) = setOf\(`(?:\$\{.*?\})?([^`]*)`", source)
    assert set(" ".join(lists).split()) == ROLES


@pytest.mark.parametrize(
    ("stricter", "looser", "is_overruled"),
    [
        ('site = "*"', 'site = "wiki.example"', True),
        ('site = "*.example"; class = "commit"', 'site = "https://*.a.example"; class = "write"', True),
        ('name = "Del*"', 'name = ["Delete*", "del"]; role = "button"', True),
        ('name = "Delete"', 'name = "Delete*"', False),
        ('site = "a.example"', 'site = "*.a.example"', False),
        ('site = "a.example"; path = "/x"', 'site = "a.example"', False),
    ],
)
def test_a_rule_that_a_stricter_one_covers_never_decides(stricter, looser, is_overruled):
    policy = parse(rule(looser, "allow") + rule(stricter))
    assert overruled(policy.rule) == ({0: 1} if is_overruled else {})


def test_the_index_of_rules_finds_what_comparing_each_with_each_would():
    choices = {
        "site": ["*", "a.example", "*.a.example", "https://b.a.example:80", "*.example", "https://*.example"],
        "name": ["Del*", "*ete", "Déléte", "delete  all", "*", "d*e*l", ".d"],
        "path": ["/a/*", "/a/b", "*/b", "/"],
        "class": ["commit", "write", "input"],
    }
    chance, rules = random.Random(7), []
    for _ in range(150):
        keys = chance.sample([*choices], chance.randint(2, 3))
        conditions = {key: chance.sample(choices[key], chance.randint(1, 2)) for key in keys}
        rules.append(Rule.model_validate(conditions | {"decision": chance.choice(PRECEDENCE)}))
    pairs = [
        (one, other)
        for one, other in itertools.product(range(len(rules)), repeat=2)
        if PRECEDENCE.index(rules[other].decision) < PRECEDENCE.index(rules[one].decision)
        and rules[other].includes(rules[one])
    ]
    assert 10 < len(dict(pairs)) < 140 and overruled(rules) == dict(reversed(pairs))


def test_policy_check_tells_of_dead_and_overruled_rules_and_of_twins(tmp_path):
    file = tmp_path / "policy.toml"
    file.write_text(rule('role = "buton"'))
    dead = run_cli(tmp_path, "policy", "check")
    assert dead.returncode == 1 and "line 3" in dead.stderr
    file.write_text(rule('action = "evaluate"') + rule('action = "evaluate"; site = "a.example"', "allow"))
    overruled = run_cli(tmp_path, "policy", "check")
    assert overruled.returncode == 0 and "never decides: line 1" in overruled.stdout
    explained = run_cli(tmp_path, "policy", "check", "b.example", "--action", "main_world")
    assert explained.stdout.startswith("deny: this commit")
