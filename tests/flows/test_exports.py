"""One recorded session, played again from each export. The server must hear the same each time."""

import ast
import json
from types import SimpleNamespace

import pytest

from tabwarden.exports import playwright, recorder
from tabwarden.flows.from_recorder import parse_recorder_file
from tabwarden.flows.loader import load_flow
from tests.flows import players, shop
from tests.support.site import Site


@pytest.fixture(scope="module")
def recorded(shared_bridge):
    with Site() as site, shared_bridge.agent("clerk") as agent:
        shop.serve(site)
        shop.work(agent, site)
        writes = shop.take_writes(site)
        assert len(writes) == 13, writes
        yield SimpleNamespace(site=site, flow=load_flow(shared_bridge.session), writes=writes)


def test_the_recorder_export_runs_in_puppeteer(recorded, tmp_path):
    shop.serve(recorded.site, is_reversed=True)
    (file := tmp_path / "flow.json").write_text(recorder.export(recorded.flow), encoding="utf-8")
    code, output = players.puppeteer(file)
    assert code == 0, output
    assert shop.take_writes(recorded.site) == recorded.writes


def test_the_playwright_export_runs_in_pytest_on_another_port(recorded, tmp_path):
    source = playwright.export(recorded.flow)
    (file := tmp_path / "test_depot.py").write_text(source, encoding="utf-8")
    with Site() as site:
        shop.serve(site, is_reversed=True)
        code, output = players.plain_pytest(file, BASE_URL=site.origin)
        assert code == 0, output
        assert shop.take_writes(site) == recorded.writes
    assert 'page.get_by_role("row").filter(has_text="Venus").get_by_role("button", name="Delete")' in source
    assert 'expect(text_in(page, "Stock is in"))' in source
    assert shop.HOSTILE in [
        node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)
    ]


def test_a_saved_flow_loses_nothing(recorded):
    saved = recorder.export(recorded.flow)
    assert parse_recorder_file(saved, "flow.json").steps == recorded.flow.steps
    # Chrome saves a file with its keys in another order, and with no key that it does not know.
    resaved = json.dumps(json.loads(saved), sort_keys=True)
    assert parse_recorder_file(resaved, "flow.json").steps == recorded.flow.steps


def test_an_edit_to_a_saved_step_is_what_runs(recorded):
    saved = json.loads(recorder.export(recorded.flow))
    next(step for step in saved["steps"] if step.get("value") == shop.HOSTILE)["value"] = "Ada"
    next(step for step in saved["steps"] if "Rename" in str(step.get("selectors")))["selectors"] = ["#other"]
    steps = parse_recorder_file(json.dumps(saved), "flow.json").steps
    moved, typed = (step for step, old in zip(steps, recorded.flow.steps, strict=True) if step != old)
    assert (moved.target.role, moved.target.selectors) == ("", [["#other"]])
    assert (typed.target.name, typed.do.arguments["text"]) == ("Customer", "Ada")
