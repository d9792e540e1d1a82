#!/usr/bin/env python3
"""Why EASY gives the KTH-SP2 log less than half of its recorded mean wait.

A plain EASY that shares no code with tenantsim is first compared with it, job by job. Each experiment then changes one
thing in the plain one. The site's rules are from the Parallel Workloads Archive's notes on the log, which Lars
Malinowsky provided: cs.huji.ac.il/labs/parallel/workload/l_kth_sp2.

usage: kth.py TENANTSIM FOLDER, where FOLDER has KTH-SP2.swf and KTH-SP2-unfiltered.swf
"""

import heapq
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from scipy.stats import spearmanr  # type: ignore[import-untyped]
from tables import exported
from timing import timed

NODES = 100
HOUR, DAY, WEEK = 3600, 86_400, 604_800
# The log's time 0 is a Monday. Its header says 14:00:31 CEST, but the starts keep to the rules' hours all year only if
# the log's Unix times are read as local time, with no zone: 12:00:31.
ORIGIN = datetime(1996, 9, 23, 12, 0, 31)
SINCE_MONDAY = 12 * HOUR + 31
RULES_RELAXED = int((datetime(1997, 6, 6) - ORIGIN).total_seconds())


class Job(NamedTuple):
    id: str
    submit: int
    wait: int
    runtime: int
    nodes: int
    limit: int


Rule = Callable[[int, int], bool]  # Whether a job with this limit may start at this time.
Stop = tuple[int, int]


def read_log(path: Path, allocated: bool = False) -> list[Job]:
    rows = [line.split() for line in path.read_text().splitlines() if line.strip() and not line.startswith(";")]
    jobs = [Job(row[0], *(int(row[column]) for column in (1, 2, 3, 4 if allocated else 7, 8))) for row in rows]
    return [job for job in jobs if job.runtime > 0 and job.nodes > 0]


def period(time: int) -> tuple[int, int]:
    """The longest limit of the day (4 h), night (15 h) or weekend (60 h) that a time is in, and when that ends."""
    in_week = (time + SINCE_MONDAY) % WEEK
    in_day = in_week % DAY
    midnight = time - in_day
    if in_week < 7 * HOUR or in_week >= 4 * DAY + 16 * HOUR:
        return 60 * HOUR, time + (7 * HOUR - in_week) % WEEK
    if 7 * HOUR <= in_day < 16 * HOUR:
        return 4 * HOUR, midnight + 16 * HOUR
    return 15 * HOUR, midnight + 7 * HOUR + (DAY if in_day >= 16 * HOUR else 0)


def allowed_at_start(time: int, limit: int) -> bool:
    return limit <= period(time)[0]


def allowed_in_each_period(time: int, limit: int) -> bool:
    """A job may also run into the next period, for no longer than that one's limit."""
    if not allowed_at_start(time, limit):
        return False
    while limit > 0:
        longest, end = period(time)
        if min(limit, end - time) > longest:
            return False
        limit, time = limit - (end - time), end
    return True


def allowed_by_site(time: int, limit: int) -> bool:
    """Until the rules were relaxed, no job could run across 07:00 or 16:00 on a weekday."""
    if time >= RULES_RELAXED:
        return allowed_in_each_period(time, limit)
    return allowed_at_start(time, limit) and time + limit <= period(time)[1]


def recorded_stops(jobs: Sequence[Job]) -> list[Stop]:
    """The periods of an hour or more in which no job really ran."""
    stops, busy_until = [], 0
    for start, runtime in sorted((job.submit + job.wait, job.runtime) for job in jobs):
        if start - busy_until >= HOUR:
            stops.append((busy_until, start))
        busy_until = max(busy_until, start + runtime)
    return stops


def easy(
    jobs: Sequence[Job], rule: Rule | None = None, stops: Sequence[Stop] = (), overhead: int = 0, interval: int = 1
) -> list[int]:
    """Each job's wait. The first job that may start and does not fit is the one that backfill must not delay."""
    waits, queue, free, arrived, now = [0] * len(jobs), list[int](), NODES, 0, 0
    running: list[tuple[int, int, int]] = []  # A heap of ends, ends by the limit, and nodes.
    ahead = sorted(stops, reverse=True)
    while arrived < len(jobs) or queue:
        events = [job.submit for job in jobs[arrived : arrived + 1]] + [end for end, _, _ in running[:1]]
        events += [period(now)[1]] if rule else []
        now = min(events + [until for _, until in ahead[-1:]])
        now += -now % interval
        while running and running[0][0] <= now:
            free += heapq.heappop(running)[2]
        while arrived < len(jobs) and jobs[arrived].submit <= now:
            queue.append(arrived)
            arrived += 1
        while ahead and ahead[-1][1] <= now:
            ahead.pop()
        if ahead and ahead[-1][0] <= now:
            continue
        shadow, extra = None, 0
        for index in list(queue):
            job = jobs[index]
            if rule and not rule(now, job.limit):
                continue
            overruns = shadow is not None and now + job.limit > shadow
            if job.nodes <= free and (not overruns or job.nodes <= extra):
                extra -= job.nodes if overruns else 0
                free -= job.nodes
                queue.remove(index)
                waits[index] = now - job.submit
                heapq.heappush(running, (now + job.runtime + overhead, now + job.limit, job.nodes))
            elif shadow is None:
                shadow, extra = now, free - job.nodes
                for end, nodes in sorted((max(end, now), nodes) for _, end, nodes in running):
                    if extra < 0 or end == shadow:
                        shadow, extra = end, extra + nodes
    return waits


def tenantsim_waits(binary: Path, log: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        scenario, results = Path(folder, "kth.yaml"), Path(folder, "results")
        pools = {"main": {"nodes": NODES, "node": {"gpus": 1}}}
        workload = {"trace": {"file": str(log.resolve())}}
        scenario.write_text(json.dumps({"pools": pools, "fabric": {"fidelity": "none"}, "workload": workload}))
        timed(binary, "run", scenario, "--out", results)
        return {row["id"]: float(row["start_s"]) - float(row["submit_s"]) for row in exported(binary, results, "jobs")}


def print_experiments(jobs: Sequence[Job], unfiltered: Path) -> None:
    stops, plain = recorded_stops(jobs), easy(jobs)
    print("| | mean wait | of the gap | before 6 June | limit up to 4 h | 4 to 15 h | longer | error | rank |")
    print("|---" * 9 + "|")

    def row(name: str, waits: Sequence[int], of: Sequence[Job] = jobs) -> None:
        pairs = list(zip(of, waits, strict=True))
        parts = [mean(wait for job, wait in pairs if job.submit < RULES_RELAXED)]
        for shortest, longest in ((0, 4 * HOUR), (4 * HOUR, 15 * HOUR), (15 * HOUR, WEEK)):
            parts.append(mean(wait for job, wait in pairs if shortest < job.limit <= longest))
        share = (mean(waits) - mean(plain)) / (mean(job.wait for job in jobs) - mean(plain))
        error = mean(abs(wait - job.wait) for job, wait in pairs)
        rank = spearmanr(waits, [job.wait for job in of]).statistic
        means = " | ".join(f"{part:,.0f}" for part in parts)
        print(f"| {name} | {mean(waits):,.0f} | {share:.0%} | {means} | {error:,.0f} | {rank:.2f} |", flush=True)

    row("recorded", [job.wait for job in jobs])
    row("EASY", plain)
    for name, allocated in (("the unfiltered log", False), ("the unfiltered log, with allocated nodes", True)):
        raw = read_log(unfiltered, allocated)
        row(name, easy(raw), raw)
    row("an overhead of 60 s", easy(jobs, overhead=60))
    row("a pass every 60 s", easy(jobs, interval=60))
    row(f"the {len(stops)} recorded stops", easy(jobs, stops=stops))
    row("the three limits, at a job's start only", easy(jobs, allowed_at_start))
    row("the three limits, in each period that a job runs in", easy(jobs, allowed_in_each_period))
    row("the site's rules", easy(jobs, allowed_by_site))
    row("the site's rules and the stops", easy(jobs, allowed_by_site, stops))


def main(binary: Path, folder: Path) -> None:
    jobs = read_log(folder / "KTH-SP2.swf")
    ours = tenantsim_waits(binary, folder / "KTH-SP2.swf")
    differing = sum(ours[job.id] != wait for job, wait in zip(jobs, easy(jobs), strict=True))
    print(f"{differing} of {len(jobs):,} jobs start at another time in tenantsim than in the plain EASY.")
    for name, is_early in (("Before", True), ("From", False)):
        starts = [(job.submit + job.wait, job.limit) for job in jobs]
        starts = [(start, limit) for start, limit in starts if (start < RULES_RELAXED) == is_early]
        kept = mean(allowed_by_site(start, limit) for start, limit in starts)
        print(f"{name} 6 June 1997, {kept:.1%} of {len(starts):,} recorded starts keep the site's rules.")
    print()
    print_experiments(jobs, folder / "KTH-SP2-unfiltered.swf")
    if differing > 0:
        sys.exit(1)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
