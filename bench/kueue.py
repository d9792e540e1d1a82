"""Times 100,000 jobs in 300 imported ClusterQueues, beside the same quotas under best-effort-fifo.

The queues are in ten cohorts under one root, have two flavors, reclaim, and preempt their own jobs. A fifth are strict.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import Any

from tables import write_csv
from timing import settings, timed

JOBS = 100_000
QUEUES = 300
COHORTS = 10
QUOTAS = {"reserved": 16, "spot": 8}
SIZES = (1, 1, 1, 2, 4, 8, 8, 16)
MEAN_RUNTIME_S = 3600


def manifest(kind: str, name: str, spec: dict[str, Any]) -> str:
    return json.dumps({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})


def write_objects(path: Path) -> None:
    flavors = [
        {"name": name, "resources": [{"name": "nvidia.com/gpu", "nominalQuota": gpus}]} for name, gpus in QUOTAS.items()
    ]
    objects = [manifest("Cohort", f"org{i}", {"parentName": "root"}) for i in range(COHORTS)]
    for i in range(QUEUES):
        spec = {
            "cohortName": f"org{i % COHORTS}",
            "queueingStrategy": "StrictFIFO" if i // COHORTS % 5 == 0 else "BestEffortFIFO",
            "preemption": {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
            "resourceGroups": [{"flavors": flavors}],
        }
        objects.append(manifest("ClusterQueue", f"team{i}", spec))
    path.write_text("\n---\n".join(objects))


def write_jobs(path: Path, load: float) -> None:
    rng = random.Random(1)
    jobs_per_s = load * QUEUES * sum(QUOTAS.values()) / (MEAN_RUNTIME_S * sum(SIZES) / len(SIZES))
    rows = []
    submit_s = 0.0
    for _ in range(JOBS):
        submit_s += rng.expovariate(jobs_per_s)
        runtime_s = 1 + round(rng.expovariate(1 / MEAN_RUNTIME_S))
        priority = int(rng.random() < 0.1)
        rows.append((f"team{rng.randrange(QUEUES)}", rng.choice(SIZES), round(submit_s), runtime_s, priority))
    write_csv(path, ("tenant", "gpus", "submit_s", "runtime_s", "qos"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--load", type=float, default=0.95, help="the work offered, as a part of all quotas")
    parser.add_argument(
        "--fair-sharing", action="store_true", help="slow, since a full cluster then preempts all the time"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        objects, jobs, site = (Path(scratch) / name for name in ("queues.yaml", "jobs.csv", "site.yaml"))
        write_objects(objects)
        write_jobs(jobs, given.load)
        timed(given.binary, "import", objects, "--out", site)

        def cpu_s(*changes: str) -> float:
            common = ("fabric.fidelity=none", f"workload.trace.file={jobs}")
            return timed(given.binary, "run", site, *settings(*common, *changes)).cpu_s

        plain_s = cpu_s("scheduler.kueue=null", "scheduler.policy=best-effort-fifo")
        kueue_s = cpu_s(f"scheduler.kueue.fair_sharing={str(given.fair_sharing).lower()}")
    print(f"{kueue_s:.1f} CPU s, {kueue_s / plain_s:.2f} times as long as best-effort-fifo")


if __name__ == "__main__":
    main()
