"""MiniWoB++ tasks served on loopback, started and judged through the witness."""

import mimetypes
from importlib.util import find_spec
from pathlib import Path

from tests.support.site import WITNESS, Response, Site

# Importing the package would need its dependencies, and only its pages are used.
PAGES = Path(find_spec("miniwob").submodule_search_locations[0]) / "html"


class MiniWob(Site):
    def __init__(self):
        super().__init__()
        for file in PAGES.rglob("*.*"):
            self.route(f"/{file.relative_to(PAGES).as_posix()}", lambda _, file=file: _serve(file))

    def open(self, agent, task):
        self._task = f"/miniwob/{task}.html"
        agent.browse(self.origin + self._task)

    def start(self, seed):
        script = f"Math.seedrandom({seed}); core.EPISODE_MAX_TIME = 600000; core.startEpisodeReal()"
        self.evaluate(script, self._task)

    @property
    def reward(self):
        return self.evaluate("WOB_RAW_REWARD_GLOBAL", self._task)


def _serve(file):
    body = file.read_bytes() + (WITNESS.encode() if file.suffix == ".html" else b"")
    return Response(body, headers={"Content-Type": mimetypes.guess_type(file)[0] or "text/plain"})
