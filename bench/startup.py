"""How long the commands that scripts and shells run take, from start to exit."""

import statistics
from argparse import Namespace
from functools import partial

from bench.contenders import headless_bridge
from bench.figures import table, timed, verdict
from bench.stdio import BenchError
from tests.support.bridge import run_cli
from tests.support.processes import scratch_folder

COMMANDS = (["--help"], ["call", "tabs"])
LIMIT_MS = 500


def run(options: Namespace) -> None:
    rows = []
    with scratch_folder() as folder, headless_bridge(folder, options.browser) as bridge:
        for arguments in COMMANDS:
            runs = [timed(partial(run_cli, bridge.home, *arguments)) for _ in range(3 * options.repeats)]
            if failed := [result for _, result in runs if result.returncode]:
                raise BenchError(f"tabwarden {arguments[0]} failed: {failed[0].stdout}{failed[0].stderr}")
            median = statistics.median(took for took, _ in runs)
            command = f"`tabwarden {' '.join(arguments)}`"
            rows.append([command, f"{median:.0f} ms", f"{LIMIT_MS} ms", verdict(median < LIMIT_MS)])
    table("Start-up", ["Command", "Median, to exit", "Target", ""], rows)
