"""Measuring, and printing what was measured as Markdown."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import psutil

T = TypeVar("T")
MB = 1 << 20


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Milliseconds, and the result."""
    start = time.perf_counter()
    result = work()
    return (time.perf_counter() - start) * 1000, result


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def peak_memory(process: psutil.Process) -> float:
    """The most megabytes that were ever resident. macOS keeps no such figure, so there it is those now."""
    if sys.platform == "linux":
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024
    memory = process.memory_info()
    return getattr(memory, "peak_wset", memory.rss) / MB


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
