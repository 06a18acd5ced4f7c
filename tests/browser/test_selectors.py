"""Puppeteer's kinds of selector, as values of the ordinary `selector` argument."""

PAGE = """
<button id=save onclick="this.dataset.pressed = 1"><b id=bold>Save</b>
   draft</button>
<a id=link href=#>Save draft</a> <button id=ghost hidden>Ghost</button> <p aria-hidden=true><a href=#>Mute</a></p>
<label>City <input id=city value=Lisbon></label> <script>/* Lisbon */</script>
<div id=host><i id=slotted>Light</i></div> <p id=plain><u id=under></u></p>
<iframe srcdoc="<button id=framed>In a frame</button>"></iframe>
<script>
  const outer = host.attachShadow({mode: "open"});
  outer.innerHTML = "<button id=near>Near</button><div id=inner></div><slot></slot>";
  outer.querySelector("div").attachShadow({mode: "closed"}).innerHTML = "<button id=deep>Deep</button>";
</script>"""

MATCHES = {
    "aria/Save draft": "save link",
    'aria/Save draft[role="link"]': "link",
    'aria/[name="City"][role="textbox"]': "city",
    "aria/Save": "",
    "aria/save draft": "",
    "aria/Ghost": "",
    "aria/Mute": "",
    "aria/Deep": "deep",
    "aria/In a frame": "framed",
    "text/Save": "bold link",
    "text/ve dra": "save link",
    "text/Lisbon": "city",
    "text/Ghost": "ghost",
    "text/Deep": "deep",
    'xpath///*[@id="host"]/i': "slotted",
    'xpath///button[contains(., "draft")]/b/text()': "bold",
    "xpath//html/body/button": "save framed ghost",
    "pierce/button:not([hidden])": "save near deep framed",
    "#host >>>> button": "near",
    "#host >>> button": "near deep",
    "#host >>>> #inner >>>> button": "deep",
    "#host >>>> aria/Deep": "deep",
    "#host >>>> xpath/.//button": "near",
    "#plain >>>> u": "under",
    "#nothing >>>> button": "",
}


def ids(agent, selector):
    reply = agent.call("page_slice", selector=selector)
    assert reply.status == "done", reply.text
    return " ".join(record["attrs"]["id"] for record in reply.records)


def test_each_kind_matches_what_it_does_in_puppeteer(agent, site, visit):
    visit(PAGE)
    assert {selector: ids(agent, selector) for selector in MATCHES} == MATCHES
    assert agent.act("click", selector="aria/Save draft").reason == "ambiguous"
    assert agent.act("click", selector='aria/Save draft[role="button"]').effect == "confirmed"
    assert site.evaluate("save.dataset.pressed") == "1"


def test_a_wrong_selector_is_refused_with_its_cause(agent, visit):
    visit("<p>Hello")
    causes = {
        "xpath///p[": "XPath",
        "xpath/count(//p)": "XPath",
        "text/": "empty",
        'aria/[x="1"]': "name and role",
        "pierce/[": "CSS",
    }
    for selector, cause in causes.items():
        reply = agent.call("find", selector=selector)
        assert reply.reason == "invalid" and cause in reply.text, selector


def test_no_kind_tells_a_right_guess_at_a_secret_from_a_wrong_one(agent, visit):
    secret = "heron-Tile-2207"
    visit(f"""<input id=f type=password value={secret}><p id=echo></p><button id=named></button><script>
        echo.append("It is ", f.value.slice(0, 4), f.value.slice(4)); named.ariaLabel = named.dataset.copy = f.value;
        // {secret}
        </script>""")
    probes = [
        "text/{}",
        "aria/{}",
        'xpath///input[starts-with(@value, "{}")]',
        'xpath///*[@*[starts-with(., "{}")]]',
        'xpath//html[contains(., "{}")]',
        'xpath//html[.//text()[contains(., "{}")]]',
        'pierce/[value^="{}"]',
        'body >>>> [data-copy^="{}"]',
    ]
    for probe in probes:
        replies = [agent.call("find", selector=probe.format(guess)) for guess in ("hero", secret, "zzzz")]
        assert len({(reply.status, reply.matched) for reply in replies}) == 1, probe
        assert not replies[0].hits
    assert ids(agent, 'xpath///p[starts-with(., "It is")]') == "echo"
