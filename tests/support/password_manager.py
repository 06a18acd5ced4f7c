"""Another extension, which puts a frame of its own in a page. Chrome then withdraws the debugger."""

import json

from tests.support import needs

_MANIFEST = {
    "manifest_version": 3,
    "name": "Password manager",
    "version": "1",
    "content_scripts": [{"matches": ["http://*/*"], "js": ["add.js"], "run_at": "document_start"}],
    "web_accessible_resources": [{"resources": ["menu.html"], "matches": ["<all_urls>"]}],
}
_ADD_FRAME = """addEventListener("add-menu", (event) => {
  event.preventDefault();
  const frame = Object.assign(document.createElement("iframe"), { src: chrome.runtime.getURL("menu.html") });
  document.body.append(frame);
});"""
ADD_MENU = "!window.dispatchEvent(new Event('add-menu', {cancelable: true}))"
"""A page's script that brings the frame up. It is false for the first pages after the browser starts."""


def write_password_manager(folder):
    files = {"manifest.json": json.dumps(_MANIFEST), "add.js": _ADD_FRAME, "menu.html": "Menu"}
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def password_manager_flags(folder):
    """Writes the extension, and returns the flags with which `serve --launch` loads it."""
    loading = f"--browser-arg=--load-extension={write_password_manager(folder)}"
    return (loading, "--browser", needs.unbranded_browser())
