"""How time and memory grow with ten times the jobs, flows, nodes or reservations."""

import json
import random
from pathlib import Path

from flows import FLOWS, draw_flows, simulate_flows
from months import month_on
from tables import write_csv
from timing import Timed, settings, timed

POLICIES = ("fifo", "sjf", "easy", "conservative", "srtf", "las", "fair-share", "multifactor", "drf")


def show(what: str, few: Timed, many: Timed) -> None:
    print(f"{what}: {many.cpu_s:.2f} CPU s and {many.peak_mb:.0f} MB; ", end="")
    print(f"{many.cpu_s / few.cpu_s:.1f} times the time of a tenth, and {many.peak_mb / few.peak_mb:.1f} the memory")


def deep_queues(binary: Path, scratch: Path) -> None:
    """All jobs wait from the start."""
    rng, counts = random.Random(1), (10_000, 100_000)
    (scratch / "queue.json").write_text('{"pools": {"main": {"nodes": 64}}, "fabric": {"fidelity": "none"}}')
    for count in counts:
        rows = [(rng.choice("abc"), 2 ** rng.randrange(7), 0, int(2 ** rng.uniform(4, 13))) for _ in range(count)]
        write_csv(scratch / f"{count}.csv", ("tenant", "gpus", "submit_s", "runtime_s"), rows)
    for policy in POLICIES:
        run = [str(binary), "run", str(scratch / "queue.json"), *settings(f"scheduler.policy={policy}")]
        few, many = (timed(*run, *settings(f"workload.trace.file={scratch}/{count}.csv")) for count in counts)
        show(f"{counts[1]} waiting jobs under {policy}", few, many)


def with_reservations(binary: Path, scratch: Path, count: int) -> Timed:
    """One reservation an hour on 16 nodes, among 20 jobs an hour, of which one runs in the reservation."""
    rng = random.Random(1)
    rows = [
        (rng.choice("abc"), 2 ** rng.randrange(5), 190 * i, int(2 ** rng.uniform(5, 13))) for i in range(19 * count)
    ]
    write_csv(scratch / "others.csv", ("tenant", "gpus", "submit_s", "runtime_s"), rows)
    hours = range(count)
    own = [{"tenant": "a", "gpus": 8, "submit": f"{i}h", "runtime": "30m", "reservation": f"r{i}"} for i in hours]
    scenario = {
        "pools": {"main": {"nodes": 16}},
        "fabric": {"fidelity": "none"},
        "scheduler": {"policy": "easy"},
        "reservations": {f"r{i}": {"tenant": "a", "gpus": 16, "start": f"{i}h", "length": "90m"} for i in hours},
        "workload": {"jobs": own, "trace": {"file": "others.csv"}},
    }
    (scratch / "booked.json").write_text(json.dumps(scenario))
    return timed(binary, "run", scratch / "booked.json", repeats=3)


def tenfold(binary: Path, scratch: Path) -> None:
    show(f"{10 * FLOWS} flows", *(simulate_flows(binary, scratch, draw_flows(count)) for count in (FLOWS, 10 * FLOWS)))
    show("300 days of the month", month_on(binary, 128, repeats=3), month_on(binary, 128, "duration=300d"))
    show("the month on 2560 nodes", month_on(binary, 256, repeats=3), month_on(binary, 2560))
    show("3000 reservations", *(with_reservations(binary, scratch, count) for count in (300, 3000)))
    deep_queues(binary, scratch)


def million_jobs(binary: Path, scratch: Path) -> None:
    """A month of 6,144 GPUs and 50 tenants, with no network."""
    rng, count = random.Random(1), 1_000_000
    rows = [
        (f"t{rng.randrange(50)}", 2 ** rng.randrange(5), 2.6 * i, int(2 ** rng.uniform(4, 13.5))) for i in range(count)
    ]
    write_csv(scratch / "jobs.csv", ("tenant", "gpus", "submit_s", "runtime_s"), rows)
    (scratch / "s.json").write_text('{"pools": {"main": {"nodes": 768}}, "fabric": {"fidelity": "none"}}')
    out = scratch / "out"
    run = timed(binary, "run", scratch / "s.json", *settings(f"workload.trace.file={scratch}/jobs.csv"), "--out", out)
    print(f"a million jobs: {run.cpu_s:.1f} CPU s and {run.peak_mb:.0f} MB; ", end="")
    print(", ".join(f"{name} {(out / name).stat().st_size / 1e6:.1f} MB" for name in ("results.h5", "report.html")))
