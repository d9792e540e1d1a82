"""Times a whole command, and if asked the same command of an earlier build."""

import resource
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Timed(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float
    out: str


EARLIER: dict[str | Path, Path] = {}
"""For a program, the earlier build that `timed` compares it with."""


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


def median(runs: list[Timed]) -> Timed:
    return sorted(runs)[len(runs) // 2]


def against(earlier: Path, command: tuple[str | Path, ...], feed: str, repeats: int) -> Timed:
    """The two builds take turns, so that both meet the same load. The earlier is first, so the later's files stay."""
    label = " ".join(word.name if isinstance(word, Path) else word for word in command[1:])
    theirs, ours = [], []
    for _ in range(repeats):
        with suppress(subprocess.SubprocessError):
            theirs.append(once((earlier, *command[1:]), feed))
        ours.append(once(command, feed))
    now = median(ours)
    if len(theirs) < repeats:
        print(f"  [the earlier build fails: {label}]")
        return now
    before = median(theirs)
    print(f"  [{now.cpu_s / before.cpu_s:.2f} of the earlier build's {before.cpu_s:.2f} CPU s, ", end="")
    print(f"{now.peak_mb / before.peak_mb:.2f} of its {before.peak_mb:.0f} MB: {label}]")
    return now


def timed(*command: str | Path, feed: str = "", repeats: int = 1) -> Timed:
    """The median of the repeats, by CPU time."""
    if command[0] in EARLIER:
        return against(EARLIER[command[0]], command, feed, repeats)
    return median([once(command, feed) for _ in range(repeats)])


def settings(*each: str) -> list[str]:
    return [word for setting in each for word in ("--set", setting)]
