"""Another extension, which puts a frame of its own in a page. Chrome then withdraws the debugger."""

import json

from tests.support import needs
from tests.support.waiting import eventually

_MANIFEST = {
    "manifest_version": 3,
    "name": "Password manager",
    "version": "1",
    "content_scripts": [{"matches": ["http://*/*"], "js": ["add.js"], "run_at": "document_start"}],
    "web_accessible_resources": [{"resources": ["menu.html"], "matches": ["<all_urls>"]}],
}
_ADD_FRAME = """const address = chrome.runtime.getURL("menu.html");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
function showMenu() {
  const host = make("div");
  host.attachShadow({ mode: "closed" }).append(make("iframe", { src: address }));
  document.body.append(host);
}
addEventListener("add-menu", (event) => (event.preventDefault(), showMenu()));
addEventListener("focusin", ({ target }) => target.form?.querySelector("[type=password]") && showMenu());
addEventListener("add-panel", (event) => {
  event.preventDefault();
  document.body.append(make("object", { data: address, type: "text/html" }));
  document.body.offsetWidth;
});"""
ADD_MENU = "!window.dispatchEvent(new Event('add-menu', {cancelable: true}))"
"""A page's script that brings the menu up, as the focus on a login's field does too.

It is false for the first pages after the browser starts.
"""
ADD_PANEL = ADD_MENU.replace("menu", "panel")
"""The same for an `object`, which cannot be blanked, so that the debugger stays away."""
MENU_SHOWN = "menu is shown"
"""What the menu posts to its page as it loads."""


def write_password_manager(folder):
    files = {
        "manifest.json": json.dumps(_MANIFEST),
        "add.js": _ADD_FRAME,
        "menu.html": "<script src=menu.js></script>Menu",
        "menu.js": f"parent.postMessage('{MENU_SHOWN}', '*')",
    }
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def password_manager_flags(folder):
    """Writes the extension, and returns the flags with which `serve --launch` loads it."""
    loading = f"--browser-arg=--load-extension={write_password_manager(folder)}"
    return (loading, "--browser", needs.unbranded_browser())


def save_login(devtools, origin, user, password):
    """In Chrome's own store, from which it fills a page's form in."""
    tab = devtools.send("Target.createTarget", url="chrome://password-manager", background=True)
    session = devtools.send("Target.attachToTarget", **tab, flatten=True)["sessionId"]
    eventually(lambda: devtools.evaluate(session, "!!globalThis.chrome?.passwordsPrivate"), 60)
    login = {"url": origin, "username": user, "password": password, "note": "", "useAccountStore": False}

    def is_saved():
        saved = devtools.evaluate(session, "chrome.passwordsPrivate.getSavedPasswordList()")
        if origin not in json.dumps(saved):
            devtools.evaluate(
                session, f"chrome.passwordsPrivate.addPassword({json.dumps(login)}).catch(String)"
            )
        return origin in json.dumps(saved)

    eventually(is_saved, 60)
    devtools.send("Target.closeTarget", **tab)
