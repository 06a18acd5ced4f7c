"""PDFs in tabs, downloads, and saved screenshots."""

from pathlib import Path

import pytest
from PIL import Image

from tests.support.documents import pdf
from tests.support.site import Response

PDF = {"Content-Type": "application/pdf", "Cache-Control": "no-store"}


def attachment(content, name):
    return Response(content, headers={"Content-Disposition": f"attachment; filename={name}"})


def test_an_invoice_is_downloaded_read_and_entered(bridge, visit, agent, site):
    site.route("/invoice", attachment(pdf("Invoice 7", "Total 1,204.50"), "invoice.pdf"))
    visit(
        "<a href=/invoice>Invoice</a><form method=post action=/pay><input name=total><button>Pay</button></form>"
    )
    clicked = agent.act("click", "a")
    [download] = clicked.downloads
    assert download["id"] in clicked.text
    total = agent.call("read", download=download["id"]).value.split()[-1]
    agent.call(
        "act", steps=[{"action": "type", "ref": "input", "text": total}, {"action": "click", "ref": "button"}]
    )
    assert [write.form for write in site.writes] == [{"total": "1,204.50"}]

    with bridge.agent("another") as other:
        assert other.call("read", download=download["id"]).reason == "not_found"
    assert agent.call("read", download=download["path"]).reason == "not_found"
    Path(download["path"]).unlink()
    Path(download["path"]).symlink_to(bridge.home / "keys" / "agent")
    assert agent.call("read", download=download["id"]).reason == "changed"


@pytest.mark.safety
def test_a_download_from_another_site_is_read_only_once_that_is_allowed(visit, agent, operator, site):
    site.route("/statement", attachment("balance,40", "statement.csv"))
    visit(f"<a href={site.cross_origin}/statement>Statement</a>")
    [download] = agent.act("click", "a").downloads
    operator.set_mode("ask")
    ticket = agent.ask("read", download=download["id"])
    assert site.cross_origin in operator.card()["summary"]
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).value == "balance,40"


def test_a_pdf_in_a_tab_is_read_and_no_form_is_sent_again_for_it(visit, agent, site):
    address = site.route("/terms", Response(pdf("Net 30", "Signed"), headers=PDF))
    assert "PDF" in agent.browse(address).text
    assert agent.call("read").value == "[page 1 of 2]\nNet 30\n\n[page 2 of 2]\nSigned"

    site.route("/order", Response(pdf("Receipt"), headers=PDF))
    visit("<form method=post action=/order><button>Order</button></form>")
    agent.act("click", "button")
    assert agent.call("read").reason == "unavailable"
    assert [request.method for request in site.requests if request.path == "/order"] == ["POST"]


def test_a_screenshot_is_saved_in_its_own_folder(bridge, visit, agent):
    visit("<h1>Hello</h1>")
    reply = agent.call("debug", op="screenshot", save=True)
    [saved] = (bridge.home / "screenshots").iterdir()
    assert (reply.value["path"], Image.open(saved).width) == (str(saved), reply.image.width)
