"""The source of an exported Playwright test: its literals, its locators and the file around it."""

import math
import re

from tabwarden.flows.model import Lookup, Target
from tabwarden.flows.similarity import ANY, loose, without_origin
from tabwarden.page.selectors import aria_tests, chain_of
from tabwarden.policy.sites import origin_of
from tabwarden.secrets.store import variable_for
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK, fold

_HEADER = '''"""A browser session, exported by Tabwarden.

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

_SECRETS = """    secrets = {names}
    if missing := [name for name in secrets if name not in os.environ]:
        pytest.fail(f"Set {{', '.join(missing)}}: secrets are never exported.", pytrace=False)
"""

_FIXTURE = """@pytest.fixture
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

_HELPERS = {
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
    pattern = re.compile(".+".join(map(re.escape, url.split("\\u2022" * 4))))
    for _ in range(150):
        frames = [frame for tab in page.context.pages for frame in tab.frames if pattern.fullmatch(frame.url)]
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
"""A test gets those that it calls."""

_IMPORTS = {
    "import fnmatch": r"fnmatch\.",
    "import os": "",
    "import re": r"\bre\.compile",
    "import shutil": "",
    "from contextlib import contextmanager": "@contextmanager",
    "from functools import cache": "@cache",
}
_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")


def literal(value: object) -> str:
    """As Python source. Whatever outside text holds, it stays inside a string."""
    if isinstance(value, str):
        return repr(value) if '"' in value else f'"{repr(value)[1:-1]}"'
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, float):
        return repr(int(value) if value.is_integer() else value) if math.isfinite(value) else "0"
    return repr(value) if isinstance(value, int) else "None"


def with_secrets(value: object) -> str:
    """Like `literal`, with each placeholder read from the environment."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {with_secrets(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(with_secrets, value))}]"
    if not isinstance(value, str) or not PLACEHOLDER.search(value):
        return literal(value)
    parts = PLACEHOLDER.split(value)
    parts[::2] = [text and literal(text) for text in parts[::2]]
    parts[1::2] = [name and f"os.environ[{literal(variable_for(name))}]" for name in parts[1::2]]
    return " + ".join(filter(None, parts))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _pattern(expression: str) -> str:
    is_raw = expression.isprintable() and '"' not in expression and "\\" in expression
    return f're.compile(r"{expression}")' if is_raw else f"re.compile({literal(expression)})"


def text_pattern(text: str) -> str:
    """Numbers may differ from one run to the next."""
    if not re.search(r"\d", text):
        return literal(text)
    return _pattern(re.sub(r"\S*\d\S*", r"\\S+", _escaped(text)).replace(" ", r"\s+"))


def address(url: str, base: str) -> str:
    path = without_origin(url)
    is_relative = origin_of(url) == base and not path.startswith("//") and "@" not in url.removesuffix(path)
    return with_secrets(path if is_relative else url)


def address_pattern(url: str, base: str) -> str:
    """Ids and the query may differ from one run to the next."""
    path = re.split(r"[?#]", without_origin(url))[0]
    parts = ["[^/]+" if ANY in loose(part) else _escaped(part) for part in path.split("/")]
    if "[^/]+" in parts or re.search(r"[?#]", url) or MASK in url:
        return _pattern("/".join(parts) + "($|[?#])")
    return address(url, base)


def _identifier(title: str) -> str:
    words = "_".join(re.findall(r"[a-z0-9]+", fold(title)))[:60]
    return (words if words[:1].isalpha() else f"session_{words}").strip("_")


_CALLS = {
    "text": ".get_by_text({value}{exact})",
    "test_id": ".get_by_test_id({value})",
    "css": ".locator({value})",
    "having_text": ".filter(has_text={value})",
    "having_exactly": ".filter(has={root}.get_by_text({value}, exact=True))",
    "frame": ".content_frame",
}


def _lookup_call(lookup: Lookup, root: str) -> str:
    exact = ", exact=True" if lookup.exact else ""
    if lookup.by == "role":
        name = f", name={literal(lookup.name)}" if lookup.name else ""
        return f".get_by_role({literal(lookup.value)}{name}{exact})"
    if lookup.by == "nth":
        return f".nth({lookup.place})" if lookup.place else ".first"
    return _CALLS[lookup.by].format(value=literal(lookup.value), exact=exact, root=root)


def recorded_locator(page: str, lookups: list[Lookup]) -> str:
    source = root = page
    for lookup in lookups:
        source += _lookup_call(lookup, root)
        root = source if lookup.by == "frame" else root
    return source


def frame_in(page: str, target: Target | None) -> str:
    frames = target.frames if target else []
    return page + ".main_frame" * bool(frames) + "".join(f".child_frames[{host.index}]" for host in frames)


def _lookups(chain: list[str]) -> list[Lookup]:
    lookups = []
    for kind, source in (link for part in chain for link in chain_of(part)):
        name, role = aria_tests(source) if kind == "aria" else ("", "")
        if role:
            lookups.append(Lookup(by="role", value=role, name=name, exact=bool(name)))
        elif kind in ("aria", "text"):
            lookups.append(Lookup(by="text", value=name or source, exact=bool(name)))
        else:
            lookups.append(Lookup(by="css", value=f"xpath={source}" if kind == "xpath" else source))
    return lookups


def _is_bare_name(selector: str) -> bool:
    return selector.startswith("aria/") and "role" not in selector


def imported_locator(page: str, target: Target) -> str:
    """Playwright cannot look for a name with no role, so another of the alternatives goes first."""
    chain = min(target.selectors, key=lambda parts: any(map(_is_bare_name, parts)))
    root = frame_in(page, target)
    *outer, last = chain
    source = recorded_locator(root, _lookups(chain))
    if not _is_bare_name(last):
        return source
    label = literal(aria_tests(last.removeprefix("aria/"))[0])
    return f"{recorded_locator(root, _lookups(outer))}.get_by_label({label}, exact=True).or_({source}).last"


def locator(page: str, target: Target | None, lookups: list[Lookup]) -> str | None:
    if lookups:
        return recorded_locator(page, lookups)
    return imported_locator(page, target) if target and target.selectors else None


def whole_file(title: str, lines: list[str], base: str, secrets: list[str], login: str | None) -> str:
    """A test made of the lines, with the fixture, the helpers and the imports that it needs."""
    body = "\n".join(f"    {line}".rstrip() for line in lines).rstrip()
    if all(line.lstrip().startswith("#") for line in body.splitlines()):
        body = f'{body}\n    pytest.skip("The recording has no step that changes anything.")'.lstrip("\n")
    test = f"def test_{_identifier(title)}(page: Page):\n{body}\n"
    variables = list(dict.fromkeys(map(variable_for, secrets)))
    fixture = _FIXTURE.format(
        secrets=_SECRETS.format(names=literal(variables)) if variables else "",
        flags=', args=["--enable-features=WebMCP"]' if "call_page_tool(" in body else "",
        options=f", http_credentials=login({with_secrets(login)})" if login else "",
    )
    helpers = [source for name, source in _HELPERS.items() if re.search(rf"[\s(=]{name}\(", test + fixture)]
    code = "\n\n".join([test, fixture, *helpers])
    imports = "\n".join(line for line, use in _IMPORTS.items() if re.search(use, code))
    return _HEADER.format(imports=imports, base=literal(base)) + code
