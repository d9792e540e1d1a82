"""Times a whole command."""

import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Timed(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float
    out: str


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def once(command: tuple[str | Path, ...], feed: str) -> Timed:
    # GNU time starts it, since a child's peak memory begins at that of its parent.
    with tempfile.NamedTemporaryFile("r") as usage:
        before, began = children_cpu_s(), time.monotonic()
        words = ["time", "--format=%M", "--output", usage.name, *command]
        done = subprocess.run(words, input=feed, capture_output=True, text=True)
        if done.returncode != 0:
            raise subprocess.SubprocessError(f"{command[0]} exited with {done.returncode}: {done.stderr}")
        wall_s, after = time.monotonic() - began, children_cpu_s()
        return Timed(after - before, wall_s, int(usage.read()) * 1024 / 1e6, done.stdout)


def timed(*command: str | Path, feed: str = "", repeats: int = 1) -> Timed:
    """The median of the repeats, by CPU time."""
    return sorted(once(command, feed) for _ in range(repeats))[repeats // 2]


def settings(*each: str) -> list[str]:
    return [word for setting in each for word in ("--set", setting)]
