#!/usr/bin/env python3
"""How close and how fast `forecast` is.

usage: forecast.py TENANTSIM recorded FOLDER...
           Each folder has a real Slurm's slurm.conf, sacctmgr-dump.cfg, sacctmgr-qos.txt and finished sacct.txt. The
           queue is rebuilt from the log at many moments. If it has snapshot-time.txt too, with squeue.json, sinfo.json,
           sshare.txt and squeue-start.txt, that snapshot is compared with `squeue --start`.
       forecast.py TENANTSIM swf FILE FIRST_DAY DAYS
           The jobs of those days of a log in the Standard Workload Format run on a simulated Slurm with fair share, and
           that is back-tested. Users, arrivals, limits and runtimes are real; the scheduler is the forecast's own.
       forecast.py TENANTSIM shortcuts
           The shortcuts for a large queue against --exact, with 600 waiting jobs on 240 nodes.
       forecast.py TENANTSIM speed [FOLDER]
           5,000 waiting jobs on 2,000 nodes. The input is kept in the folder, if one is given.
"""

import csv
import json
import random
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median, quantiles

from tables import exported
from timing import timed

DAY = 86_400
MONDAY = 1_741_564_800  # 10 March 2025.
SITE_FILES = ("slurm.conf", "sacctmgr-dump.cfg", "sacctmgr-qos.txt", "scontrol-show-res.txt", "topology.conf")


@dataclass(frozen=True)
class Run:
    """One run of a job, as a row of sacct has it. Times are seconds since 1970."""

    id: str
    user: str
    account: str
    submit: int
    start: int
    end: int
    limit_minutes: int
    tres: str
    nodes: str = ""
    eligible: int = 0
    partition: str = "main"
    qos: str = "normal"
    reservation: str = ""
    state: str = "COMPLETED"


@dataclass
class Score:
    errors: list[float] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    sides: list[int] = field(default_factory=list)  # -1 for a start before p10, and 1 for one after p90.

    def add(self, start: dict[str, int | None], truth: float, horizon: float) -> None:
        early, middle, late = (horizon if (time := start[key]) is None else time for key in ("p10", "p50", "p90"))
        truth = min(truth, horizon)
        self.errors.append(abs(middle - truth))
        self.waits.append(truth)
        # Slurm's log has whole seconds.
        self.sides.append(-1 if truth < early - 1 else int(truth > late + 1))

    def __str__(self) -> str:
        early, inside, late = (self.sides.count(side) / len(self.sides) for side in (-1, 0, 1))
        return (
            f"{len(self.errors):5} jobs, median wait {median(self.waits):6.0f} s, "
            f"median error {median(self.errors):6.0f} s; "
            f"{inside:.0%} from p10 to p90, {early:.0%} before, {late:.0%} after"
        )


def pooled(scores: Iterable[Score]) -> Score:
    total = Score()
    for score in scores:
        total.errors += score.errors
        total.waits += score.waits
        total.sides += score.sides
    return total


def clock(time: int) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%FT%T}"


def seconds(text: str) -> int:
    return int(datetime.fromisoformat(text.strip()).replace(tzinfo=UTC).timestamp())


def minutes(limit: str) -> int:
    days, _, rest = limit.rpartition("-")
    hours, within, _ = map(int, rest.split(":"))
    return (int(days or 0) * 24 + hours) * 60 + within


def read_sacct(path: Path) -> list[Run]:
    with path.open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="|") if "." not in row["JobID"] and row["AllocTRES"]]
    return [
        Run(
            row["JobID"],
            row["User"],
            row["Account"],
            seconds(row["Submit"]),
            seconds(row["Start"]),
            seconds(row["End"]),
            minutes(row["Timelimit"]),
            row["AllocTRES"],
            row["NodeList"],
            seconds(row["Eligible"]) if row["Eligible"][0].isdigit() else 0,
            row["Partition"],
            row["QOS"],
            row["Reservation"],
            row["State"],
        )
        for row in rows
        if row["Start"][0].isdigit() and row["End"][0].isdigit()
    ]


def write_sacct(path: Path, runs: Iterable[Run]) -> Path:
    lines = ["JobID|User|Account|Partition|QOS|State|Submit|Eligible|Start|End|TimelimitRaw|AllocTRES"]
    for run in runs:
        times = map(clock, (run.submit, max(run.submit, run.eligible), run.start, run.end))
        names = (run.id, run.user, run.account, run.partition, run.qos, run.state)
        lines.append("|".join([*names, *times, str(run.limit_minutes), run.tres]))
    path.write_text("\n".join(lines) + "\n")
    return path


def squeue_record(run: Run, now: int) -> dict[str, object]:
    """In the layout of Slurm 22.05. The log does not say what held a job back, so that becomes a begin time."""
    leader, kind, part = re.split(r"([_+]|$)", run.id, maxsplit=1)
    is_running = run.start <= now
    return {
        "account": run.account,
        "accrue_time": max(run.submit, run.eligible),
        "array_job_id": int(leader) if kind == "_" else 0,
        "array_task_id": int(part) if kind == "_" else None,
        "eligible_time": max(run.submit, run.eligible),
        "het_job_id": int(leader) if kind == "+" else 0,
        "het_job_offset": int(part) if kind == "+" else 0,
        "job_id": int(leader),
        "job_state": "RUNNING" if is_running else "PENDING",
        "nodes": run.nodes if is_running else "",
        "partition": run.partition,
        "qos": run.qos,
        "resv_name": run.reservation,
        "start_time": run.start if is_running else 0,
        "submit_time": run.submit,
        "time_limit": run.limit_minutes,
        "tres_req_str": run.tres,
        "tres_alloc_str": run.tres if is_running else "",
        "user_name": run.user,
    }


def write_snapshot(folder: Path, runs: Sequence[Run], now: int) -> list[Path]:
    in_queue = {run.id: run for run in runs if run.submit <= now < run.end}
    queue = folder / "squeue.json"
    queue.write_text(json.dumps({"jobs": [squeue_record(run, now) for run in in_queue.values()]}, indent=1))
    return [queue, write_sacct(folder / "history.txt", (run for run in runs if run.end <= now))]


def score_forecast(binary: Path, files: Sequence[Path], now: int, starts: dict[str, int], *options: str) -> Score:
    """`starts` has the real start of each job to score."""
    summary = json.loads(timed(binary, "forecast", *files, "--at", clock(now), "--json", *options).out)
    forecasts = {job["id"]: job["start_s"] for job in summary["jobs"]}
    score = Score()
    for job, start in starts.items():
        score.add(forecasts[job], start - now, summary["horizon_s"])
    return score


def back_test(binary: Path, site: Sequence[Path], runs: Sequence[Run], moments: Iterable[int], seeds: int) -> Score:
    scores = []
    with tempfile.TemporaryDirectory() as scratch:
        for now in moments:
            starts = {run.id: run.start for run in runs if max(run.submit, run.eligible) <= now < run.start}
            if starts:
                files = [*site, *write_snapshot(Path(scratch), runs, now)]
                scores.append(score_forecast(binary, files, now, starts, f"--seeds={seeds}"))
    return pooled(scores)


def against_squeue(binary: Path, folder: Path, site: Sequence[Path], runs: Sequence[Run]) -> tuple[Score, float]:
    """On the jobs for which squeue has an estimate. A job that has been requeued counts with its next start."""
    now = seconds((folder / "snapshot-time.txt").read_text())
    starts = {run.id: run.start for run in sorted(runs, key=lambda run: -run.start) if run.start >= now}
    rows = [line.split() for line in (folder / "squeue-start.txt").read_text().splitlines()[1:]]
    theirs = {row[0]: seconds(row[5]) for row in rows if row[5] != "N/A" and row[0] in starts}
    if not theirs:
        return Score(), 0
    with tempfile.TemporaryDirectory() as scratch:
        history = write_sacct(Path(scratch) / "history.txt", (run for run in runs if run.end <= now))
        files = [*site, *(folder / name for name in ("squeue.json", "sinfo.json", "sshare.txt")), history]
        ours = score_forecast(binary, files, now, {job: starts[job] for job in theirs})
    return ours, median(abs(estimate - starts[job]) for job, estimate in theirs.items())


def recorded(binary: Path, folders: Iterable[Path]) -> None:
    snapshots, rebuilt = [], []
    for folder in folders:
        site = [folder / name for name in SITE_FILES if (folder / name).exists()]
        runs = read_sacct(folder / "sacct.txt")
        if (folder / "snapshot-time.txt").exists():
            ours, theirs = against_squeue(binary, folder, site, runs)
            if ours.errors:
                snapshots.append((ours, theirs))
                print(f"{folder.name:12} snapshot: {ours}; squeue's error {theirs:.0f} s")
        first, last = min(run.end for run in runs), max(run.submit for run in runs)
        score = back_test(binary, site, runs, (first + (last - first) * step // 12 for step in range(3, 13)), 49)
        if score.errors:
            rebuilt.append(score)
            print(f"{folder.name:12} rebuilt:  {score}")
    if snapshots:
        ratio = mean(median(ours.errors) for ours, _ in snapshots) / mean(theirs for _, theirs in snapshots)
        print(f"{'all':12} snapshot: {pooled(ours for ours, _ in snapshots)}; {ratio:.2f} of squeue's error")
    print(f"{'all':12} rebuilt:  {pooled(rebuilt)}")


def write_slurm_conf(folder: Path, nodes: int, gpus: int) -> Path:
    path = folder / "slurm.conf"
    path.write_text(
        "ClusterName=bench\nSelectType=select/cons_tres\nPriorityType=priority/multifactor\n"
        "PriorityWeightAge=1000\nPriorityWeightFairshare=10000\nSchedulerParameters=bf_window=4320\n"
        f"NodeName=n[1-{nodes}] CPUs={8 * gpus} RealMemory={100_000 * gpus} Gres=gpu:h100:{gpus}\n"
        f"PartitionName=main Nodes=n[1-{nodes}] Default=YES\n"
    )
    return path


def tres_of(gpus: int, nodes: int) -> str:
    return f"cpu={8 * gpus},mem={64 * gpus}G,node={nodes},gres/gpu={gpus}"


def swf(binary: Path, log: Path, first_day: int, days: int) -> None:
    """A processor becomes a node with one GPU. The first two weeks and the last three days are not tested."""
    rows = [
        [int(float(cell)) for cell in line.split()]
        for line in log.read_text().splitlines()
        if line.strip()[:1].isdigit()
    ]
    runs = []
    for row in rows:
        submit, runtime, size, limit = MONDAY + row[1], row[3], row[7], -(-row[8] // 60)
        if first_day <= row[1] / DAY < first_day + days and min(runtime, size, limit) > 0:
            end = submit + min(runtime, 60 * limit)
            runs.append(Run(str(row[0]), f"u{row[11]}", f"g{row[12]}", submit, submit, end, limit, tres_of(size, size)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        site, scenario, results = (
            write_slurm_conf(folder, max(row[7] for row in rows), 1),
            folder / "site.yaml",
            folder / "run",
        )
        timed(binary, "import", site, write_sacct(folder / "jobs.txt", runs), "--out", scenario)
        timed(binary, "run", scenario, "--set", "fabric.fidelity=none", "--out", results)
        spans: dict[str, list[dict[str, str]]] = {}
        for span in exported(binary, results, "spans"):
            spans.setdefault(span["job"], []).append(span)
        origin = min(run.submit for run in runs)
        runs = [
            replace(
                run,
                start=origin + round(float(spans[run.id][0]["start_s"])),
                end=origin + round(float(spans[run.id][0]["end_s"])),
                nodes=",".join(f"n{int(span['node']) + 1}" for span in spans[run.id]),
            )
            for run in runs
        ]
        print(back_test(binary, [site], runs, range(origin + 14 * DAY, origin + (days - 3) * DAY, 17 * 3600), 49))


def write_large_site(folder: Path, nodes: int = 2000, waiting: int = 5000) -> list[Path]:
    """A full cluster, its queue, and a week of history at a load of 90%, from 400 users in 40 accounts."""
    draw = random.Random(1)
    now = MONDAY + 9 * DAY + 10 * 3600
    runs: list[Run] = []

    def job(submit: int, start: int) -> tuple[Run, int]:
        user = int(400 * draw.random() ** 2)
        gpus = draw.choices((1, 2, 4, 8, 16, 32, 64, 256), (35, 12, 12, 25, 8, 5, 2.5, 0.5))[0]
        limit = draw.choice((60, 240, 720, 1440, 2880))
        runtime = min(60 * limit, round(60 * limit * 1.2 * draw.random() ** 2) + 10)
        names = (str(len(runs) + 1), f"u{user}", f"a{user % 40}")
        return Run(*names, submit, start, start + runtime, limit, tres_of(gpus, -(-gpus // 8))), gpus

    work = 0
    while work < 0.9 * 8 * nodes * 7 * DAY:
        start = now - draw.randrange(7 * DAY)
        run, gpus = job(start, start)
        work += gpus * (run.end - run.start)
        if run.end < now:
            runs.append(run)
    node, used = 0, 0
    while node < nodes:
        start = now - draw.randrange(2 * DAY)
        run, gpus = job(start, start)
        last = node + (gpus - 1) // 8
        if run.end > now and used + min(gpus, 8) <= 8 and last < nodes:
            runs.append(replace(run, nodes=f"n[{node + 1}-{last + 1}]"))
            node, used = divmod(8 * node + used + gpus, 8)
    for _ in range(waiting):
        runs.append(job(now - draw.randrange(DAY), now + 1)[0])
    return [write_slurm_conf(folder, nodes, 8), *write_snapshot(folder, runs, now)]


def speed(binary: Path, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        done = timed(binary, "forecast", *write_large_site(keep or Path(scratch)), "--json")
    summary = json.loads(done.out)
    print(
        f"{summary['snapshot']['waiting']} waiting jobs on {summary['snapshot']['nodes']} nodes, "
        f"{summary['seeds']} seeds of {summary['horizon_s'] / DAY:g} days: "
        f"{done.cpu_s:.1f} s of CPU, {done.wall_s:.1f} s in all, {done.peak_mb:.0f} MB"
    )


def shortcuts(binary: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = write_large_site(Path(scratch), 240, 600)
        command: tuple[str | Path, ...] = (binary, "forecast", *files, "--json", "--seeds=3", "--horizon=1d")
        stepped, exact, other_seeds = timed(*command), timed(*command, "--exact"), timed(*command, "--seed=100")
    print(f"{stepped.cpu_s:.1f} s of CPU, and {exact.cpu_s:.1f} s with --exact")
    for name, one, other in (("shortcuts / exact", stepped, exact), ("other seeds / these", other_seeds, stepped)):
        medians = ([job["start_s"]["p50"] for job in json.loads(done.out)["jobs"]] for done in (one, other))
        ratios = [a / b for a, b in zip(*medians, strict=True) if a and b]
        print(f"{name}, of {len(ratios)} median waits: quartiles", *(f"{part:.2f}" for part in quantiles(ratios)))


def main() -> None:
    match sys.argv[1:]:
        case [binary, "recorded", *folders] if folders:
            recorded(Path(binary), map(Path, folders))
        case [binary, "swf", log, first_day, days]:
            swf(Path(binary), Path(log), int(first_day), int(days))
        case [binary, "shortcuts"]:
            shortcuts(Path(binary))
        case [binary, "speed", *keep] if len(keep) < 2:
            speed(Path(binary), Path(keep[0]) if keep else None)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
