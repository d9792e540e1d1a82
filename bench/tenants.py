"""How the CPU time of scheduling grows with ten times the tenants and jobs, on a cluster that stays the same."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from growth import show
from tables import write_csv
from timing import settings, timed

COUNTS = (300, 3000)
NODES = 32
JOBS_PER_TENANT = 5
USERS_PER_ACCOUNT = 40
FAIR = ("fair-share", "multifactor", "drf")
HEADER = ("tenant", "user", "gpus", "submit_s", "runtime_s", "limit_s")

Row = tuple[str, str, int, float, int, int]
Workload = tuple[list[Row], dict[str, Any]]


def varied_jobs(count: int, owner: Callable[[int], tuple[str, str]]) -> list[Row]:
    """Jobs of 1 to 32 GPUs with loose limits, which arrive twice as fast as the cluster can run them."""
    rng = random.Random(1)
    jobs = [(2 ** rng.randrange(6), int(2 ** rng.uniform(6, 14))) for _ in range(JOBS_PER_TENANT * count)]
    gap_s = sum(gpus * runtime for gpus, runtime in jobs) / (2 * 8 * NODES * len(jobs))
    return [
        (*owner(rng.randrange(count)), gpus, round(i * gap_s, 3), runtime, int(runtime * rng.uniform(1, 4)))
        for i, (gpus, runtime) in enumerate(jobs)
    ]


def all_at_once(count: int) -> Workload:
    return [(f"t{i % count}", "", 1 + i % 8, 0, 600 + i * 37 % 3000, 4000) for i in range(JOBS_PER_TENANT * count)], {}


def users_in_accounts(count: int) -> Workload:
    return varied_jobs(count, lambda i: (f"a{i // USERS_PER_ACCOUNT}", f"u{i}")), {}


def with_quotas(count: int) -> Workload:
    """Every tenant has a ceiling, and thirty have floors."""
    quotas = {f"t{i}": {"quota": {"ceiling": 32, "floor": 4 if i < 30 else 0}} for i in range(count)}
    return varied_jobs(count, lambda i: (f"t{i}", "")), quotas


def scenario_file(scratch: Path, count: int, workload: Workload) -> Path:
    rows, tenants = workload
    write_csv(scratch / f"{count}.csv", HEADER, rows)
    scenario = {
        "pools": {"main": {"nodes": NODES}},
        "fabric": {"fidelity": "none"},
        "tenants": tenants,
        "workload": {"trace": {"file": f"{count}.csv"}},
    }
    (scratch / f"{count}.json").write_text(json.dumps(scenario))
    return scratch / f"{count}.json"


def tenfold(binary: Path, scratch: Path) -> None:
    for what, draw, policies in (
        ("tenants whose jobs all wait from the start", all_at_once, FAIR),
        (f"users in accounts of {USERS_PER_ACCOUNT}", users_in_accounts, FAIR),
        ("tenants with ceilings and floors", with_quotas, (*FAIR, "easy", "best-effort-fifo")),
    ):
        files = [scenario_file(scratch, count, draw(count)) for count in COUNTS]
        for policy in policies:
            few, many = (
                timed(binary, "run", file, *settings(f"scheduler.policy={policy}"), repeats=3) for file in files
            )
            show(f"{COUNTS[1]} {what}, under {policy}", few, many)
