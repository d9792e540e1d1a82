#!/usr/bin/env python3
"""Prints the error and the speed of skipping packets, against playing every packet of the same input.

usage: skipping.py TENANTSIM [CASE]...
"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tables import exported
from timing import timed

Scenario = dict[str, Any]

FABRICS: dict[str, Scenario] = {
    "infiniband": {"kind": "infiniband"},
    "roce": {"kind": "roce"},
    "adaptive roce": {"kind": "roce", "roce": {"routing": "adaptive"}},
    "endpoint": {"kind": "endpoint"},
    "cell": {"kind": "cell"},
}


class Run(NamedTuple):
    cpu_s: float
    skipped: float
    times_s: list[float]


def thin_fabric(leaves: int, per_leaf: int, workload: Scenario) -> Scenario:
    return {
        "pools": {"main": {"nodes": leaves * per_leaf, "node": {"gpus": 1}}},
        "topology": {"nodes_per_leaf": per_leaf, "spines": per_leaf // 2},
        "workload": workload,
    }


def scattered_jobs(seed: int, runtime_s: float, comms: list[Scenario]) -> Scenario:
    """Rings and all-to-alls of four GPUs in turn, which fill the cluster."""
    nodes = random.Random(seed).sample(range(4 * len(comms)), 4 * len(comms))
    jobs = [
        {
            "id": f"j{k}",
            "gpus": 4,
            "nodes": sorted(nodes[4 * k : 4 * k + 4]),
            "runtime": f"{runtime_s}s",
            "comm": {"pattern": ("ring", "all-to-all")[k % 2], **comm},
        }
        for k, comm in enumerate(comms)
    ]
    return thin_fabric(len(comms), 4, {"jobs": jobs}) | {"seed": seed}


def collectives(seed: int) -> Scenario:
    return scattered_jobs(seed, 3, [{"share": 1, "step": "3s"}] * 2)


def steps(seed: int) -> Scenario:
    return scattered_jobs(seed, 0.48, [{"share": 0.3, "step": f"{step}ms"} for step in (20, 30, 40, 60)])


def flows(seed: int) -> Scenario:
    return thin_fabric(2, 4, {"patterns": [{"kind": "permutation", "size": "20GB"}]}) | {"seed": seed}


def incast(seed: int) -> Scenario:
    return thin_fabric(2, 4, {"patterns": [{"kind": "incast", "senders": 3, "size": "50GB"}]}) | {"seed": seed}


CASES: dict[str, Callable[[int], Scenario]] = {each.__name__: each for each in (collectives, steps, flows, incast)}


def run(binary: Path, scenario: Scenario, fabric: Scenario, skip: bool) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder) / "scenario.json", Path(folder) / "out"
        path.write_text(json.dumps(scenario | {"fabric": fabric | {"fidelity": "packet", "fast_forward": skip}}))
        done = timed(binary, "run", path, "--json", "--out", out)
        rows = exported(binary, out, "jobs" if "jobs" in scenario["workload"] else "flows")
    network = json.loads(done.out)["network"]
    times_s = [float(row["end_s"]) - float(row["start_s"]) for row in rows]
    return Run(done.cpu_s, network["skipped_packets"] / network["packets"], times_s)


def compared(played: Run, skipped: Run) -> str:
    errors = [abs(ours / reference - 1) for ours, reference in zip(skipped.times_s, played.times_s, strict=True)]
    return (
        f"{skipped.cpu_s:.2f} CPU s for {played.cpu_s:.1f}, {played.cpu_s / skipped.cpu_s:.0f} times as fast; "
        f"{skipped.skipped:.2%} skipped; error {sum(errors) / len(errors):.2%} on average, {max(errors):.2%} at most"
    )


def main(binary: Path, names: list[str]) -> None:
    for name in names or CASES:
        for label, fabric in FABRICS.items():
            played, skipped = (run(binary, CASES[name](1), fabric, skip) for skip in (False, True))
            print(f"{name}, {label}: {compared(played, skipped)}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(CASES):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
