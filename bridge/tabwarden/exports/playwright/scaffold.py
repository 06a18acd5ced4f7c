"""The fixed parts of an exported test. Of the helpers, it gets those that it calls."""

HEADER = '''"""A browser session, exported by Tabwarden.

    pip install pytest playwright
    pytest THIS_FILE

BASE_URL names another site, TABWARDEN_BROWSER another browser, and HEADED=1 shows its window.
"""

{imports}

import pytest
from playwright.sync_api import Page, expect, sync_playwright

BASE_URL = os.environ.get("BASE_URL", {base})
expect.set_options(timeout=15_000)


'''

SECRETS = """    secrets = {names}
    if missing := [name for name in secrets if name not in os.environ]:
        pytest.fail(f"Set {{', '.join(missing)}}: secrets are never exported.", pytrace=False)
"""

FIXTURE = """@pytest.fixture
def page():
{secrets}    with sync_playwright() as playwright:
        known = [playwright.chromium.executable_path, "chromium", "chromium-browser", "google-chrome"]
        path = os.environ.get("TABWARDEN_BROWSER") or next(filter(None, map(shutil.which, known)), None)
        which = {{"executable_path": shutil.which(path) or path}} if path else {{"channel": "chrome"}}
        browser = playwright.chromium.launch(headless=not os.environ.get("HEADED"), **which{flags})
        context = browser.new_context(base_url=BASE_URL, viewport={{"width": 1280, "height": 900}}{options})
        sending = set()
        context.on("request", lambda request: request.method == "GET" or sending.add(request))
        for event in ("response", "requestfailed"):
            context.on(event, lambda ended: sending.discard(getattr(ended, "request", ended)))
        yield context.new_page()
        # What the last step sent must arrive before the browser closes.
        for _ in range(100):
            for last in context.pages[:1]:
                last.wait_for_timeout(100)
            if not sending:
                break
        browser.close()
"""

HELPERS = {
    "text_in": """def text_in(page, text):
    return page.get_by_text(text).filter(visible=True).first
""",
    "answering": '''@contextmanager
def answering(page, *expected):
    """Each dialog is (its message or None, the answer): True, False or a prompt's text."""
    waiting, unexpected = list(expected), []

    def respond(dialog):
        if not waiting or waiting[0][0] not in (None, dialog.message):
            unexpected.append(dialog.message)
            dialog.dismiss()
        elif (answer := waiting.pop(0)[1]) is False:
            dialog.dismiss()
        else:
            dialog.accept(dialog.default_value if answer is True else answer)

    page.on("dialog", respond)
    yield
    while waiting and not unexpected:
        page.wait_for_event("dialog")
    page.remove_listener("dialog", respond)
    assert not unexpected, f"Another dialog appeared: {unexpected}"
''',
    "login": """def login(credentials):
    username, _, password = credentials.partition(":")
    return {"username": username, "password": password}
""",
    "page_at": '''def page_at(page, url):
    """The tab, or else the frame, that shows an address."""
    for _ in range(150):
        frames = [frame for tab in page.context.pages for frame in tab.frames if frame.url == url]
        if frames:
            return frames[0] if frames[0].parent_frame else frames[0].page
        page.wait_for_timeout(100)
    pytest.fail(f"No tab shows {url}")
''',
    "change": """def change(field, value):
    kind = field.evaluate("field => field.type")
    if kind in ("select-one", "select-multiple"):
        values = field.evaluate("field => [...field.options].map(option => option.value)")
        field.select_option(index=values.index(value))
    elif kind in ("checkbox", "radio"):
        field.set_checked(value not in ("", "false"))
    else:
        field.fill(value)
""",
    "slide": """def slide(slider, value):
    for _ in range(500):
        if not (gap := float(value) - float(slider.get_attribute("aria-valuenow"))):
            return
        slider.press("ArrowUp" if gap > 0 else "ArrowDown")
    pytest.fail(f"The slider does not stop at {value}")
""",
    "throttle": """@cache
def network_of(page):
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    return session


def throttle(page, download, upload, latency):
    line = {"downloadThroughput": download, "uploadThroughput": upload, "latency": latency}
    line["offline"] = not download and not upload
    network_of(page).send("Network.emulateNetworkConditions", line)
""",
    "call_page_tool": """def call_page_tool(page, name, arguments):
    tools = "(await document.modelContext.getTools())"
    for _ in range(150):
        if name in page.evaluate(f"async () => {tools}.map(tool => tool.name)"):
            break
        page.wait_for_timeout(100)
    call = f"document.modelContext.executeTool({tools}.find(tool => tool.name === name), input)"
    return page.evaluate(f"async ([name, input]) => {call}", [name, arguments])
""",
}
