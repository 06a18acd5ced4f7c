"""The limits that only a real page can reach."""

from tabwarden.session.state import MAX_LOG
from tabwarden.tools.act.upload import MAX_BYTES, MAX_FILES
from tests.support.waiting import eventually


def test_an_upload_at_the_limit_arrives_and_one_past_it_is_refused(visit, agent, site, upload_folder):
    visit("<input id=box type=file multiple>")
    whole, crumb = upload_folder / "whole.bin", upload_folder / "crumb.bin"
    whole.write_bytes(bytes(MAX_BYTES))
    crumb.write_bytes(b"1")
    for paths, limit in ([whole, crumb], "32 MB"), ([crumb] * (MAX_FILES + 1), "500 files"):
        refusal = agent.act("upload", "#box", filePath=list(map(str, paths)))
        assert refusal.reason == "too_large" and limit in refusal.text
    assert site.evaluate("box.files.length") == 0
    agent.act("upload", "#box", filePath=[str(crumb)] * MAX_FILES)
    assert site.evaluate("box.files.length") == MAX_FILES
    agent.act("upload", "#box", filePath=str(whole))
    assert site.evaluate("box.files[0].size") == MAX_BYTES


def test_a_page_nested_to_the_limit_works_and_a_deeper_one_is_refused_until_it_shrinks(visit, agent, site):
    # With html, body and the button itself, that makes 1,000 levels.
    visit("""<script>function bury(levels) { while (levels--) { const up = document.createElement("div");
        deep.before(up); up.append(deep) } }</script>
      <button id=deep onclick="window.hit = true">Deep</button><script>bury(997)</script>""")
    agent.act("click", agent.ref("deep", role="button"))
    assert site.evaluate("hit")
    assert agent.call("read").value.strip() == "Deep"
    site.evaluate("bury(1)")
    for refusal in agent.call("read"), agent.call("find", query="deep"):
        assert refusal.reason == "too_large" and "1000 levels" in refusal.text
    site.evaluate("document.body.replaceChildren(deep)")
    assert agent.find("deep", role="button").matched == 1


def test_a_flooded_console_is_cut_short(visit, agent, site):
    visit("<h1>Noisy</h1>")
    site.evaluate("for (let n = 0; n < 50; n++) console.log('calm', n)")
    eventually(lambda: agent.call("debug", op="logs", query="calm").matched == 50)
    site.evaluate("for (let n = 0; n < 1500; n++) console.log('x'.repeat(2001))")
    reply = eventually(lambda: (r := agent.call("debug", op="logs", query="xxx", limit=1)).records and r)
    assert reply.matched <= MAX_LOG and len(reply.records[0]["text"]) == 2000


def test_sloppy_arguments_act_as_meant(visit, agent, site):
    visit("<select id=box multiple><option>A<option>B<option>[1]</select>")
    ref = agent.ref(tag="select")
    for value, chosen in ('["A", "B"]', ["A", "B"]), ("[1]", ["[1]"]):
        assert (
            agent.call("act", action="FORM", ref=f"[ref={ref}]", value=value, tab_id=None).effect
            == "confirmed"
        )
        assert site.evaluate("[...box.selectedOptions].map((option) => option.text)") == chosen
