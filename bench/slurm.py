"""Compares tenantsim's starts with a real Slurm's.

    slurm.py BINARY FOLDER [--seeds 1-12] [--at-once 6]

With --seeds, it first draws those sites and plays each twice on a real Slurm, which takes about eight minutes for each
batch; see real_slurm.py. The second play shows how far Slurm is from itself. It then imports and replays every
recording in FOLDER, with nothing edited, and prints the differences.
"""

import argparse
import csv
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from random_sites import draw_site
from real_slurm import record
from tables import exported
from timing import settings, timed

SITE_FILES = ("slurm.conf", "topology.conf", "sacctmgr-dump.cfg", "sacctmgr-qos.txt", "scontrol-show-res.txt")
AGAIN = "again"


class Play(NamedTuple):
    starts: dict[str, float]  # Each job's first start, in seconds after the first submit.
    waits: dict[str, float]
    evictions: int


def real_play(folder: Path) -> Play:
    with (folder / "sacct.txt").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="|") if "." not in row["JobID"]]
    ran = sorted((row for row in rows if row["Start"][0].isdigit()), key=lambda row: row["Start"], reverse=True)
    first = {row["JobID"]: row for row in ran}
    origin = min(row["Submit"] for row in ran)

    def seconds(since: str, until: str) -> float:
        return (datetime.fromisoformat(until) - datetime.fromisoformat(since)).total_seconds()

    return Play(
        {name: seconds(origin, row["Start"]) for name, row in first.items()},
        {name: seconds(row["Eligible"], row["Start"]) for name, row in first.items()},
        sum(row["State"] == "PREEMPTED" for row in rows),
    )


def simulated_play(binary: Path, folder: Path, changes: list[str]) -> Play:
    with tempfile.TemporaryDirectory() as scratch:
        site, out = Path(scratch, "site.yaml"), Path(scratch, "out")
        files = [folder / name for name in (*SITE_FILES, "sacct.txt") if (folder / name).exists()]
        timed(binary, "import", *files, "--out", site)
        timed(binary, "run", site, *settings("fabric.fidelity=none", *changes), "--out", out)
        jobs = [job for job in exported(binary, out, "jobs") if job["start_s"]]
    origin = min(float(job["submit_s"]) for job in jobs)
    return Play(
        {job["id"]: float(job["start_s"]) - origin for job in jobs},
        {job["id"]: float(job["start_s"]) - float(job["submit_s"]) for job in jobs},
        sum(int(job["preemptions"]) for job in jobs),
    )


def start_error(real: Play, other: Play) -> float:
    """The tasks of an array take job numbers as they start, so two plays are matched by the order of submission."""

    def in_order(play: Play) -> list[float]:
        return [play.starts[name] for name in sorted(play.starts, key=lambda name: list(map(int, name.split("_"))))]

    return mean(abs(a - b) for a, b in zip(in_order(real), in_order(other), strict=True))


def record_sites(folder: Path, seeds: range, at_once: int) -> None:
    plays = []
    for seed in seeds:
        for play in (folder / f"site-{seed:03}", folder / f"site-{seed:03}" / AGAIN):
            if not (play / "sacct.txt").exists():
                play.mkdir(parents=True, exist_ok=True)
                (play / "site.json").write_text(json.dumps(draw_site(seed)))
                plays.append(play)
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(record, plays))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", help="such as 1-12")
    parser.add_argument("--at-once", type=int, default=6, help="how many Slurms run side by side")
    parser.add_argument("--set", action="append", default=[], help="a change to every imported scenario")
    given = parser.parse_args()
    if given.seeds:
        ends = [int(end) for end in given.seeds.split("-")]
        record_sites(given.folder, range(ends[0], ends[-1] + 1), given.at_once)

    print(f"{'':20}{'error of a start, s':>22}{'mean wait, s':>22}{'evictions':>22}")
    print(f"{'recording':15}{'jobs':>5}{'Slurm again':>12}{'ours':>10}" + f"{'Slurm':>12}{'ours':>10}" * 2)
    table = []
    for folder in sorted(path.parent for path in given.folder.glob("*/sacct.txt")):
        real, ours = real_play(folder), simulated_play(given.binary, folder, given.set)
        has_again = (folder / AGAIN / "sacct.txt").exists()
        itself = start_error(real, real_play(folder / AGAIN)) if has_again else float("nan")
        waits = (mean(real.waits.values()), mean(ours.waits.values()))
        table.append((itself, start_error(real, ours), *waits, real.evictions, ours.evictions))
        print(f"{folder.name:15}{len(real.starts):5}" + ("{:12.1f}{:10.1f}" * 2 + "{:12}{:10}").format(*table[-1]))
    print(f"{'mean':20}" + ("{:12.1f}{:10.1f}" * 3).format(*map(mean, zip(*table, strict=True))))


if __name__ == "__main__":
    main()
