"""A bridge and a browser that live apart, as with a person's own Chrome, so that either can be broken."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import psutil

from tabwarden.home import Home
from tests.support import needs
from tests.support.bridge import RunningBridge
from tests.support.devtools import DevTools
from tests.support.processes import assert_all_end, family_of
from tests.support.relay import Relay
from tests.support.waiting import eventually

_PATIENCE = 60
_ID_PADDING = 53
"""As it starts, Chrome skips 50 ids, and its first window and tab take the next."""


def _workers(devtools):
    return [target for target in devtools.targets("service_worker") if "main.js" in target["url"]]


class Rig:
    def __init__(self, folder, mode="auto", extensions=()):
        self.home, self.profile = folder / "home", folder / "profile"
        self.relay = Relay()
        self.bridge = self._browser = None
        self._mode, self._extensions = mode, [Home.at(self.home).extension, *extensions]
        self._own_tabs = set()

    def __enter__(self):
        # A bridge keeps the copy of the extension that it finds paired with itself.
        Home.at(self.home).extension.mkdir(parents=True)
        try:
            self.start_bridge(self._mode)
            self.start_browser()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.bridge:
            self.bridge.stop()
        if self._browser:
            self.kill_browser()
        self.relay.close()

    def start_bridge(self, mode):
        """In place of the last one."""
        if self.bridge:
            self.bridge.stop()
        self.bridge = None
        self.bridge = RunningBridge(self.home, "--mode", mode)
        self.relay.bridge_port = int(self.bridge.url.rpartition(":")[2])

    def start_browser(self, *, count_tabs_from=None, tries=4):
        """Chrome saves its count of tabs only now and then, so after a crash it can use an id again."""
        if count_tabs_from:
            shutil.rmtree(self.profile / "Default" / "Sessions", ignore_errors=True)
            saved = {"session_id_generator_last_value": str(count_tabs_from - _ID_PADDING)}
            (self.profile / "Local State").write_text(json.dumps(saved))
        (self.profile / "DevToolsActivePort").unlink(missing_ok=True)
        flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
        flags += ["--disable-component-update", "--remote-debugging-port=0", self.relay.browser_flag]
        flags += [
            f"--user-data-dir={self.profile}",
            f"--load-extension={','.join(map(str, self._extensions))}",
        ]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        self._browser = subprocess.Popen(
            [needs.unbranded_browser(), *flags, "about:blank"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            eventually(lambda: self.relay.links_begun > self.relay.links_ended, _PATIENCE / 3)
        except AssertionError:
            # Now and then Chrome gives an extension that a flag loads no worker, or one that lacks its APIs.
            with self.devtools() as devtools:
                has_worker = _workers(devtools) and devtools.in_worker("!!globalThis.chrome?.runtime")
            if not has_worker and tries > 1:
                self.kill_browser()
                self.start_browser(count_tabs_from=count_tabs_from, tries=tries - 1)
                return
        self.await_link()
        with self.devtools() as devtools:
            self._own_tabs = {tab["targetId"] for tab in devtools.targets("page")}

    def is_own_tab(self, target):
        """Whether the browser started with it, or the rig opened it."""
        return target["targetId"] in self._own_tabs

    def quit_and_start_browser(self):
        """As the person quits it, so that it closes its tabs in its own way."""
        family = family_of(self._browser.pid)
        with self.devtools() as devtools:
            devtools.post("Browser.close")
            self._browser.wait(_PATIENCE)
        assert_all_end(family)
        self._browser = None
        self.start_browser()

    @contextmanager
    def reload_button(self):
        """Gives a function that does what Reload on the page of extensions does."""
        with self.devtools() as devtools:
            tab = devtools.send("Target.createTarget", url="chrome://extensions", background=True)
            self._own_tabs.add(tab["targetId"])
            session = devtools.send("Target.attachToTarget", **tab, flatten=True)["sessionId"]
            eventually(lambda: devtools.evaluate(session, "!!globalThis.chrome?.developerPrivate"), _PATIENCE)
            # Outside developer mode, Chrome switches off an unpacked extension that is reloaded.
            devtools.evaluate(
                session, "chrome.developerPrivate.updateProfileConfiguration({inDeveloperMode: true})"
            )
            [worker] = eventually(lambda: _workers(devtools), _PATIENCE)

            def reload():
                ended = self.relay.links_ended
                devtools.evaluate(
                    session, f"chrome.developerPrivate.reload('{urlsplit(worker['url']).netloc}')"
                )
                eventually(lambda: self.relay.links_ended > ended, _PATIENCE)

            yield reload
            devtools.send("Target.closeTarget", **tab)

    def kill_browser(self):
        family = family_of(self._browser.pid)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._browser.wait()
        self._browser = None
        assert_all_end(family)

    def restart_browser(self):
        """Whether or not it is still running."""
        with suppress(psutil.NoSuchProcess):
            self.kill_browser()
        self.start_browser()

    def devtools(self):
        return DevTools(self.profile)

    def await_link(self):
        """Asks the browser something, since the bridge may not have noticed yet that the link is down."""
        eventually(lambda: self.relay.links_begun > self.relay.links_ended, _PATIENCE)
        eventually(lambda: self.bridge.as_operator("tabs", action="windows")["status"] == "done", _PATIENCE)

    def stop_worker(self, *, wake=True):
        """Unless it is woken, the next one comes with its alarm, within 30 seconds."""
        with self.devtools() as devtools:
            [worker] = eventually(lambda: _workers(devtools), _PATIENCE)
            ended = self.relay.links_ended
            devtools.send("Target.closeTarget", targetId=worker["targetId"])
            eventually(lambda: self.relay.links_ended > ended, _PATIENCE)
            if wake:
                # Any tab event will do.
                blank = devtools.send("Target.createTarget", url="about:blank", background=True)
                devtools.send("Target.closeTarget", **blank)
