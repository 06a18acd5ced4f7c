import re

import pytest

from tests.support import needs
from tests.support.site import Folder


@pytest.fixture
def docs():
    folder = Folder(needs.python_docs())
    yield folder
    folder.close()


def test_the_python_docs_keep_their_tables_lists_links_and_code(agent, docs):
    agent.browse(f"{docs.origin}/library/stdtypes.html")
    booleans = agent.call("read", ref="#boolean-operations-and-or-not").value
    assert booleans.startswith("## Boolean Operations — `and`, `or`, `not`\n\n")
    assert "| Operation | Result | Notes |\n| --- | --- | --- |\n| `x or y` | if *x* is " in booleans
    assert "\n2. This is a short-circuit operator" in booleans
    integers = agent.call("read", ref="#additional-methods-on-integer-types").value
    assert f"[`numbers.Integral`]({docs.origin}/library/numbers.html#numbers.Integral)" in integers
    assert "```\ndef bit_length(self):\n    s = bin(self)       # binary" in integers


def test_the_django_admin_lists_its_users_as_a_table(agent, django_admin):
    agent.browse(f"{django_admin.url}auth/user/")
    agent.act("type", agent.ref("username field"), text=django_admin.username)
    agent.act("type", agent.ref("password field"), text=django_admin.password)
    agent.act("click", agent.ref("log in button"))
    header, rule, row = agent.call("read", ref="#result_list").value.splitlines()
    assert re.search(r"\[Email address\]\(.*\) \| \[First name\]", header)
    assert f"| [ ] | [admin]({django_admin.url}auth/user/1/change/) |" in row
    assert row.endswith("| ![True] |")
    assert header.count("|") == rule.count("|") == row.count("|")
