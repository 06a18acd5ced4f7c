"""A way into a launched browser from outside, for playing the person or a fault. It attaches to no page
unless asked to, since a second debugger changes how dialogs and background tabs behave."""

import itertools
import json
import time

from websockets.sync.client import connect

from tests.support.waiting import eventually

DEVTOOLS_FLAG = "--browser-arg=--remote-debugging-port=0"
_CLOSE_AGAIN_SECONDS = 1.5
"""Chrome drops a close that races a navigation's commit (crbug.com/536385539). Closing again much sooner
would keep a stuck page open, since each close gives it more time to unload."""


class DevTools:
    def __init__(self, profile):
        port, path = (profile / "DevToolsActivePort").read_text().split()
        self._connection = connect(f"ws://127.0.0.1:{port}{path}", proxy=None, max_size=None)
        self._ids = itertools.count(1)

    def post(self, method, session=None, **params):
        """For a command that is never answered."""
        message = {"id": next(self._ids), "method": method, "params": params}
        self._socket.send(json.dumps(message | ({"sessionId": session} if session else {})))
        return message["id"]

    def send(self, method, session=None, **params):
        sent = self.post(method, session, **params)
        while (answer := json.loads(self._socket.recv(60))).get("id") != sent:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def targets(self, kind):
        return [target for target in self.send("Target.getTargets")["targetInfos"] if target["type"] == kind]

    def attach(self, kind, url_part):
        [target] = [target for target in self.targets(kind) if url_part in target["url"]]
        return self.send("Target.attachToTarget", targetId=target["targetId"], flatten=True)["sessionId"]

    def close_tabs(self, applies):
        """All at once, as a window closes. One may have gone by itself meanwhile."""
        closing = {tab["targetId"] for tab in self.targets("page") if applies(tab)}
        due = 0

        def are_gone():
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _CLOSE_AGAIN_SECONDS
                for tab in closing:
                    self.post("Target.closeTarget", targetId=tab)
            return closing.isdisjoint(tab["targetId"] for tab in self.targets("page"))

        eventually(are_gone, 60)

    def evaluate(self, session, script):
        answer = self.send(
            "Runtime.evaluate", session, expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def in_worker(self, script):
        session = self.attach("service_worker", "worker/main.js")
        try:
            return self.evaluate(session, script)
        finally:
            self.send("Target.detachFromTarget", sessionId=session)

    def __enter__(self):
        self._socket = self._connection.__enter__()
        return self

    def __exit__(self, *exception):
        self._connection.__exit__(*exception)
