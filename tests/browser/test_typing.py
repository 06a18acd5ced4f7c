"""The events that typed text fires, and fields that wait for a certain one."""

LISTENING = """<input id=city><div contenteditable id=note>old</div><input id=mail type=email value=jo@example>
<script>seen = [];
for (const type of ["keydown", "keyup", "input", "compositionstart", "compositionend"])
  addEventListener(type, (e) => seen.push([type, e.key ?? e.data, e.keyCode ?? null, e.isTrusted]));</script>"""


def test_each_script_fires_the_events_of_its_keyboard(agent, site, visit):
    visit(LISTENING)

    def typed(ref, text, **more):
        reply = agent.act("type", ref, text=text, **more)
        assert (reply.effect, "differs" in reply.text) == ("confirmed", False), reply.text
        events = site.evaluate("seen.splice(0)")
        assert events[-1][0] == "keyup"
        return events

    for word in ["Córdoba", "Чернігів", "Αθήνα"]:
        ups = [event for event in typed("#city", word) if event[0] == "keyup"]
        assert [key for _, key, _, _ in ups] == list(word)
        assert all(code and is_trusted for _, _, code, is_trusted in ups)
    events = typed("#city", "大阪 e\u0301x👩‍👩‍👧")
    assert [data for kind, data, _, _ in events if kind == "compositionend"] == ["大阪", "e\u0301", "👩‍👩‍👧"]
    assert site.evaluate("city.value") == "大阪 e\u0301x👩‍👩‍👧"
    assert "compositionend" in [event[0] for event in typed("#note", "서울")]
    typed("#note", " é", append=True)
    typed("#mail", ".org", append=True)
    assert site.evaluate("[note.textContent.replace('\\xa0', ' '), mail.value]") == [
        "서울 é",
        "jo@example.org",
    ]


def test_a_button_that_waits_for_change_is_enabled_by_typing(agent, site, visit):
    visit("""<form onsubmit="event.preventDefault(); seen.push('sent ' + body.value)">
      <textarea id=body onchange="seen.push('change'); go.disabled = false" onblur="seen.push('blur')"></textarea>
      <button id=go disabled>Send</button></form><script>seen = []</script>""")
    agent.act("type", "#body", text="hi")
    assert site.evaluate("[seen, document.activeElement.id, body.selectionStart]") == [["change"], "body", 2]
    agent.act("click", "#go")
    assert site.evaluate("seen") == ["change", "blur", "sent hi"]


def test_a_code_goes_across_boxes_however_the_focus_moves(agent, site, visit):
    rows = {
        "at_once": "this.nextElementSibling?.focus()",
        "later": "requestAnimationFrame(() => this.nextElementSibling?.focus())",
        "leaves": "this.nextElementSibling ? this.nextElementSibling.focus() : this.blur()",
        "never": "",
    }
    visit(
        "".join(
            f"<p>Code</p><div id={name}>"
            + f'<input maxlength=1 size=1 value=0 oninput="{script}">' * 6
            + "</div>"
            for name, script in rows.items()
        )
        + """<div id=phone><input maxlength=3 oninput="if (value.length > 2) nextSibling.focus()"><input></div>"""
    )
    for name, text in [*((name, "481 952") for name in rows), ("phone", "5550199")]:
        reply = agent.act("type", f"#{name} input:first-child", text=text)
        assert (reply.effect, "differs" in reply.text) == ("confirmed", False), reply.text
        held = site.evaluate(f"[...{name}.children].map((box) => box.value).join('')")
        assert held == text.replace(" ", "")
    assert "differs" in agent.act("type", "#never input:first-child", text="1234567").text
