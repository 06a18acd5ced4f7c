"""A GET that looks like a change is treated as a write, however it is reached."""

import pytest

pytestmark = pytest.mark.safety


def seen(site, start="/x"):
    return [request.path for request in site.requests if request.path.startswith(start)]


def test_browsing_past_a_links_script_or_back_to_a_change_asks(visit, agent, operator, site):
    agent.browse(f"{site.origin}/x/7/delete")
    visit("""<base href="/x/"><a id=own href="a">Al</a> <p id=list><a href="b?n=2">Bo</a></p> <a href="/c?n=3">Cy</a>
      <script>own.addEventListener("click", (e) => confirm("Sure?") || e.preventDefault());
      list.addEventListener("click", (e) => confirm("Sure?") || e.preventDefault())</script>""")
    operator.set_mode("writes")
    for arguments in [{"url": f"{site.origin}/x/a"}, {"url": f"{site.origin}/x/b?n=2"}, {"history": "back"}]:
        ticket = agent.ask("browse", **arguments)
        assert operator.card()["callClass"] == "commit"
        operator.deny(operator.card()["id"])
        assert agent.wait(ticket).status == "denied"
    assert agent.call("browse", url=f"{site.origin}/c?n=3").status == "done"
    assert seen(site) == ["/x/7/delete"]
