#!/usr/bin/env python3
"""Measures what a comparison's audit costs, and how well it finds the error of flow fidelity.

usage: audit.py TENANTSIM FOLDER [MIXES], where FOLDER keeps the packet results between calls

The time is that of a comparison with its default audit ÷ that with --audit 0. For the error, random clusters of pinned
jobs are simulated to their end as flows and as packets, and the audit has to find the difference between the two.
"""

import json
import math
import sys
import tempfile
from pathlib import Path
from statistics import correlation, fmean

from flows_against_packets import Settings
from mixes import FABRICS, job_times, mix, packet_times
from timing import timed

ROOT = Path(__file__).parent.parent
COMPARISONS = ("scenarios/demo.yaml", "scenarios/starter.yaml", "scenarios/congestion.yaml", "bench/month.yaml")
# Each is a fabric, and constants of the flow model.
AUDITED: dict[str, tuple[Settings, Settings]] = {
    name: (FABRICS[name], {}) for name in ("infiniband", "roce, ecmp", "endpoint", "cell")
} | {"roce, with a wrong flow model": (FABRICS["roce, ecmp"], {"flow_fit": {"dcqcn": {"efficiency": 0.5}}})}
SHARE, RUNTIME_S = 0.5, 0.2


def added_time(binary: Path) -> None:
    print("| comparison | CPU time without the audit | added | result |\n" + "|---" * 4 + "|")
    for name in COMPARISONS:
        bare, audited = (timed(binary, "compare", ROOT / name, "--json", *more) for more in (("--audit", "0"), ()))
        answer = json.loads(audited.out)["audit"]["answer"]
        print(f"| `{name}` | {bare.cpu_s:.1f} s | {audited.cpu_s / bare.cpu_s - 1:.0%} | {answer} |", flush=True)


def stepping_mix(seed: int, fabric: Settings) -> Settings:
    """Jobs that wait for half of each step, with steps of 20 to 50 ms."""
    scenario = mix("one GPU a node", seed, 4) | {"fabric": fabric}
    for number, job in enumerate(scenario["workload"]["jobs"]):
        job["runtime"] = f"{RUNTIME_S}s"
        job["comm"] |= {"share": SHARE, "step": f"{20 + 7 * number % 31}ms"}
    return scenario


def waiting_gpu_s(scenario: Settings, times: list[float]) -> float:
    jobs = scenario["workload"]["jobs"]
    return float(sum(job["gpus"] * (time - (1 - SHARE) * RUNTIME_S) for job, time in zip(jobs, times, strict=True)))


def found_error(binary: Path, scenario: Settings, moments: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "scenario.json")
        file.write_text(json.dumps(scenario | {"variants": {"only": {"costs.backlog": False}}}))
        done = timed(binary, "compare", file, "--seeds", "1", "--audit", str(moments), "--json")
    return float(json.loads(done.out)["audit"]["mean_errors"]["only"])


def accuracy(binary: Path, kept: Path, mixes: int) -> None:
    print("\n| fabric | mix | whole run as packets | audit of 3 moments | of 12 |\n" + "|---" * 5 + "|")
    rows = []
    for name, (fabric, constants) in AUDITED.items():
        for seed in range(mixes):
            as_packets = packet_times(binary, stepping_mix(seed, fabric), kept)
            scenario = stepping_mix(seed, fabric | constants)
            true = waiting_gpu_s(scenario, as_packets) / waiting_gpu_s(scenario, job_times(binary, scenario)) - 1
            rows.append((true, found_error(binary, scenario, 3), found_error(binary, scenario, 12)))
            print(f"| {name} | {seed} | {' | '.join(f'{error:+.1%}' for error in rows[-1])} |", flush=True)
    truths, *found = zip(*rows, strict=True)
    print(f"\nThe whole runs' errors have a root mean square of {math.sqrt(fmean(true**2 for true in truths)):.1%}.")
    for moments, errors in zip((3, 12), found, strict=True):
        miss = math.sqrt(fmean((error - true) ** 2 for error, true in zip(errors, truths, strict=True)))
        print(f"{moments} moments miss them by {miss:.1%}, with a correlation of {correlation(errors, truths):.2f}.")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or not all(word.isdecimal() and int(word) > 0 for word in sys.argv[3:]):
        sys.exit(__doc__)
    added_time(Path(sys.argv[1]).resolve())
    accuracy(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 3)
