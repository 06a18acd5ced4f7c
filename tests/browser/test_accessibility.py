"""Roles and names, against the specifications and against Chrome's own accessibility tree."""

from pathlib import Path

import pytest

from tests.support import needs
from tests.support.chrome_tree import assert_agreement, pairs_for, separate_browser
from tests.support.site import Folder, Response
from tests.support.waiting import eventually

NAMES = (Path(__file__).parents[1] / "pages" / "names.html").read_text()


@pytest.fixture
def chrome():
    with separate_browser() as browser:
        yield browser.new_page(viewport={"width": 1280, "height": 800})


@pytest.fixture
def todomvc():
    folder = Folder(needs.node_modules() / "todomvc" / "examples")
    yield folder
    folder.close()


def records_with(agent, attribute):
    reply = agent.call("page_slice", attr=attribute, limit=100)
    records = list(reply.records)
    while reply.cursor:
        reply = agent.call("page_slice", attr=attribute, limit=100, cursor=reply.cursor)
        records += reply.records
    return records


@pytest.mark.parametrize("aspect", ["role", "name"])
def test_the_specifications_are_followed(agent, visit, aspect):
    visit(NAMES)
    records = records_with(agent, f"data-{aspect}")
    assert len(records) == NAMES.count(f"data-{aspect}=")
    pairs = [(record[aspect], record["attrs"][f"data-{aspect}"]) for record in records]
    assert [(ours, expected) for ours, expected in pairs if ours != expected] == []


def test_the_fixture_agrees_with_chrome(agent, site, chrome):
    chrome.goto(url := site.route("/names", Response(f"<!doctype html>{NAMES}")))
    agent.browse(url)
    assert_agreement(pairs_for(agent, chrome), at_least=70)


def test_the_django_admin_agrees_with_chrome(agent, chrome, django_admin):
    agent.browse(django_admin.url)
    chrome.goto(django_admin.url)
    pairs = pairs_for(agent, chrome)
    for field, text in [("#id_username", django_admin.username), ("#id_password", django_admin.password)]:
        agent.act("type", field, text=text)
        chrome.fill(field, text)
    agent.act("click", agent.ref("log in button"))
    with chrome.expect_navigation():
        chrome.click("[type=submit]")
    for path in ["", "auth/user/", "auth/user/add/", "auth/user/1/change/", "auth/group/add/"]:
        agent.browse(django_admin.url + path)
        chrome.goto(django_admin.url + path)
        pairs += pairs_for(agent, chrome)
    assert_agreement(pairs, at_least=150)


@pytest.mark.parametrize("framework", ["react", "vue", "angularjs", "polymer"])
def test_todomvc_agrees_with_chrome_and_can_be_used(agent, chrome, todomvc, framework):
    def todos():
        return [hit.row for hit in agent.find(role="checkbox", selector="li *").hits]

    agent.browse(url := f"{todomvc.origin}/{framework}/index.html")
    chrome.goto(url)
    [field] = eventually(lambda: agent.find("what needs to be done", field=True).hits)
    for todo in ["Buy milk", "Walk the dog", "Pay rent"]:
        agent.act("type", field.ref, text=todo)
        assert agent.act("key", field.ref, key="Enter").effect == "confirmed"
        chrome.fill("#new-todo", todo)
        chrome.press("#new-todo", "Enter")
        chrome.wait_for_selector(f"text={todo}")
    assert_agreement(pairs_for(agent, chrome), at_least=8)

    assert agent.act("click", agent.ref("checkbox for Walk the dog")).effect == "confirmed"
    assert agent.act("doubleclick", agent.ref("Pay rent")).effect == "confirmed"
    assert agent.act("type", agent.ref("Pay rent", role="textbox"), text="Pay tax").effect == "confirmed"
    agent.act("key", key="Enter")
    deleted = agent.act("click", agent.ref("delete button in the row for Buy milk"))
    assert deleted.effect == "confirmed", deleted.text
    # What survives a reload is what the app itself has stored.
    agent.browse(history="reload")
    assert eventually(todos) == ["Walk the dog", "Pay tax"]
    assert "1 item left" in agent.call("read", format="text").value
