"""Controls and names that only a style sheet gives away."""

import pytest

from tests.support.site import Response


def controls(agent):
    return [hit.name or hit.label for hit in agent.find(interactive=True).hits]


def test_a_pointer_that_shows_only_on_hover_marks_a_control(agent, visit):
    visit(
        """<style>.tools span:hover { cursor: pointer } .plain:hover { color: red }</style>
        <p class=plain>Prose</p><div class=tools><span>Reply</span></div>"""
    )
    assert controls(agent) == ["Reply"]


def test_an_icon_in_a_clickable_row_is_a_control_of_its_own(agent, site, visit):
    row = "<div class=thread><p>{0}</p><span class=trash id={0}></span></div>"
    visit(
        """<style>.thread { cursor: pointer } .trash { display: inline-block; padding: 8px; opacity: .5 }
        .trash:hover { opacity: 1 }</style>"""
        + row.format("Ada")
        + row.format("Bo")
        + "<script>addEventListener('click', (event) => { window.clicked = event.target.id })</script>"
    )
    [best, *_] = agent.find("delete icon in the row for Bo").hits
    assert best.interactive
    agent.act("click", best.ref)
    assert site.evaluate("clicked") == "Bo"


@pytest.mark.parametrize("filler", [0, 3500])
def test_a_name_follows_the_rule_that_adds_its_text(agent, site, visit, filler):
    visit(
        """<style>button::after { content: " more" } .open button::after { content: " less" }</style>
        <div id=box><button>Show</button></div>"""
        + "<i></i>" * filler
    )
    assert controls(agent) == ["Show more"]
    site.evaluate("box.className = 'open'")
    assert controls(agent) == ["Show less"]


def test_rules_added_later_or_from_another_origin_count(agent, site, visit):
    site.route("/far.css", Response('a::before { content: "Far " }', headers={"Content-Type": "text/css"}))
    visit("<style></style><button>draft</button>")
    site.evaluate("""document.styleSheets[0].insertRule('button::before { content: "Save " }')""")
    assert controls(agent) == ["Save draft"]
    visit(f'<link rel=stylesheet href="{site.cross_origin}/far.css"><a href=#>away</a>')
    assert controls(agent) == ["Far away"]
