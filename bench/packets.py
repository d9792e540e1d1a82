#!/usr/bin/env python3
"""Prints the packet engine's results for docs/reference/validation.md. speed.py measures its speed.

usage: packets.py TENANTSIM [HTSIM FLOWS], from the project's root

HTSIM is a folder with htsim_roce and htsim_uec (github.com/ultraethernet/uet-htsim), to compare with. FLOWS is a
folder with the flow lists permutation-128.csv, permutation-1024.csv and incast-32.csv.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

from tables import exported
from timing import settings, timed

KINDS = ("infiniband", "roce", "endpoint", "cell")
# As htsim_roce is run: one path a flow, no congestion control, and a pause at 50 packets.
PFC_ALONE = "fabric.roce={ecn: false, queue_pairs: 1, buffer: {alpha: 0.0018}}"
PLAY_ALL = settings("fabric.fast_forward=false")
SEEDS = (13, 14, 15, 16, 17)
DCQCN_SEEDS = range(1, 32)
TWO_MORE_SENDERS = "workload.patterns.0.nics=[0-3, 16-17, 31]"


class Shape(NamedTuple):
    leaves: int
    per_leaf: int
    spines: int

    @property
    def hosts(self) -> int:
        return self.leaves * self.per_leaf


PERMUTATIONS = (("permutation-128", Shape(16, 8, 8)), ("permutation-1024", Shape(32, 32, 32)))


class Measured(NamedTuple):
    cpu_s: float
    mean_us: float
    max_us: float
    hops: int = 0


def command(binary: Path, scratch: Path, shape: Shape, kind: str, *changes: str) -> list[str | Path]:
    scenario = {
        "pools": {"main": {"nodes": shape.hosts, "node": {"gpus": 1}}},
        "topology": {"nodes_per_leaf": shape.per_leaf, "spines": shape.spines},
        "fabric": {"kind": kind, "fidelity": "packet", "fast_forward": False},
    }
    (scratch / "packets.json").write_text(json.dumps(scenario))
    return [binary, "run", scratch / "packets.json", "--json", *settings(*changes)]


def ours(words: list[str | Path], repeats: int = 1) -> Measured:
    run = timed(*words, repeats=repeats)
    summary = json.loads(run.out)
    times = summary["flows"]["time_s"]
    hops = summary.get("network", {}).get("packet_hops", 0)
    return Measured(run.cpu_s, times["mean"] * 1e6, times["max"] * 1e6, hops)


def permutation(size: str) -> str:
    return f"workload.patterns=[{{kind: permutation, size: {size}}}]"


def speed(binary: Path, scratch: Path) -> None:
    for shape, size in ((Shape(16, 8, 8), "16MB"), (Shape(32, 32, 32), "4MB")):
        cpu_s = {}
        for kind in KINDS:
            words = command(binary, scratch, shape, kind, permutation(size))
            run, stored = ours(words, repeats=3), timed(*words, "--out", scratch / "out")
            cpu_s[kind] = run.cpu_s
            print(
                f"{shape.hosts} hosts, {kind}: {run.hops / run.cpu_s / 1e6:.1f} million packet-hops a CPU s, ", end=""
            )
            print(f"{stored.peak_mb:.0f} MB with --out")
        cells_s = cpu_s.pop("cell")
        least, most = (cells_s / pick(cpu_s.values()) for pick in (max, min))
        print(f"  a byte in cells takes {least:.1f} to {most:.1f} times as long")


def against_flows(binary: Path, scratch: Path) -> None:
    for shape in (Shape(8, 8, 8), Shape(8, 8, 4)):
        for kind in KINDS:
            errors = []
            for seed in SEEDS:
                words = command(binary, scratch, shape, kind, permutation("64MB"), f"seed={seed}")
                errors.append(ours([*words, *settings("fabric.fidelity=flow")]).mean_us / ours(words).mean_us - 1)
            print(f"{shape.spines} spines, {kind}: flows against packets {min(errors):+.1%} to {max(errors):+.1%}")


def both_tunings(name: str, scratch: Path) -> dict[str, Path]:
    """A scenario of the DCQCN paper, and a copy without its RoCE settings."""
    shipped = Path("scenarios/dcqcn") / name
    (scratch / name).write_text(re.sub(r"(?m)^  roce:\n(    .*\n)+", "", shipped.read_text()))
    return {"the paper's": shipped, "defaults": scratch / name}


def gbps(binary: Path, scenario: Path, *options: str | Path) -> dict[str, float]:
    summary: dict[str, Any] = json.loads(timed(binary, "run", scenario, "--json", *PLAY_ALL, *options).out)
    return {name: tenant["throughput_gbps"] for name, tenant in summary["network"]["tenants"].items()}


def dcqcn_fairness(binary: Path, scratch: Path) -> None:
    """As the paper does over its transfers, it gives each rate's distribution over the hashes that ECMP may draw."""
    print(f"Gb/s as the least, the median and the most of {len(DCQCN_SEEDS)} seeds:")
    print("| flow | PFC alone | DCQCN | defaults, PFC alone | defaults |")
    print("|---" * 5 + "|")
    for scenario, more, rows in (
        ("unfairness.yaml", [], {"the near sender": ["h4"], "the three far senders": ["h1", "h2", "h3"]}),
        ("victim.yaml", [], {"victim": ["victim"]}),
        ("victim.yaml", [TWO_MORE_SENDERS], {"victim, with two more senders": ["victim"]}),
    ):
        runs = [
            [gbps(binary, path, *settings(f"seed={seed}", f"fabric.roce.ecn={ecn}", *more)) for seed in DCQCN_SEEDS]
            for path in both_tunings(scenario, scratch).values()
            for ecn in ("false", "true")
        ]
        for name, tenants in rows.items():
            rates = [[run[tenant] for run in column for tenant in tenants] for column in runs]
            cells = [f"{min(each):.1f}, **{median(each):.1f}**, {max(each):.1f}" for each in rates]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def dcqcn_incast(binary: Path, scratch: Path) -> None:
    """From 100 ms on. One switch hashes nothing, so the seed only draws the marks."""
    print("\n| constants | senders | least Gb/s on the wire | queue in kB: median of the samples' peaks | highest |")
    print("|---" * 5 + "|")
    for name, path in both_tunings("incast.yaml", scratch).items():
        for senders in (2, 4, 8, 19):
            rates, peaks = [], []
            for seed in SEEDS:
                words = settings(f"workload.patterns.0.senders={senders}", f"seed={seed}")
                gbps(binary, path, *words, "--out", scratch / "out")
                rows = exported(binary, scratch / "out", "link_samples")
                late = [row for row in rows if row["link"] == "1" and float(row["start_s"]) >= 0.1]
                rates.append(40 * mean(float(row["use"]) for row in late))
                peaks += [int(row["peak_queue_bytes"]) / 1e3 for row in late]
            print(f"| {name} | {senders} | {min(rates):.1f} | {median(peaks):.0f} | {max(peaks):.0f} |", flush=True)


def htsim(folder: Path, scratch: Path, flows: Path, shape: Shape, spray: bool, seed: int, end_us: int) -> Measured:
    """htsim_roce takes no topology file. Sized for more hosts, its two tiers have our leaves and some empty ones."""
    with flows.open(newline="") as file:
        rows = list(csv.DictReader(file))
    nodes = shape.hosts if spray else 2 * shape.per_leaf**2
    lines = [f"{row['src']}->{row['dst']} id {i + 1} start 0 size {row['bytes']}" for i, row in enumerate(rows)]
    (scratch / "flows.cm").write_text("\n".join([f"Nodes {nodes}", f"Connections {len(rows)}", *lines, ""]))
    tier = "Downlink_speed_Gbps 400\nDownlink_Latency_ns 1000\nSwitch_Latency_ns 0\nRadix_Down"
    (scratch / "net.topo").write_text(
        f"Nodes {nodes}\nTiers 2\nPodsize {nodes}\n\nTier 0\n{tier} {shape.per_leaf}\nRadix_Up {shape.spines}\n\n"
        f"Tier 1\n{tier} {shape.leaves}\n"
    )
    if spray:
        own = f"htsim_uec -topo {scratch}/net.topo -mtu 4160 -paths 64 -sender_cc_only"
    else:
        own = "htsim_roce -tiers 2 -hop_latency 1 -mtu 4096 -paths 1 -q 5000 -pfc_thresholds 40 50"
    program, *options = own.split()
    options += f"-nodes {nodes} -linkspeed 400000 -strat ecmp_host -seed {seed} -end {end_us}".split()
    with chdir(scratch):  # It writes its logs where it runs.
        run = timed(folder / program, *options, "-tm", "flows.cm")
    ends = [float(end) for end in re.findall(r"finished at (\S+)", run.out)]
    if len(ends) != len(rows):
        raise subprocess.SubprocessError(f"{program} ended {len(ends)} of {len(rows)} flows")
    return Measured(run.cpu_s, mean(ends), max(ends))


def against_htsim(binary: Path, scratch: Path, folder: Path, lists: Path) -> None:
    def spread(runs: list[Measured]) -> str:
        means, ends = [run.mean_us for run in runs], [run.max_us for run in runs]
        return f"mean {min(means):.0f} to {max(means):.0f} us, last {min(ends):.0f} to {max(ends):.0f}"

    for name, shape in (*PERMUTATIONS, ("incast-32", Shape(16, 8, 8))):
        flows = lists / f"{name}.csv"
        for kind, changes in (("roce", [PFC_ALONE]), ("endpoint", [])):
            words = command(binary, scratch, shape, kind, f"workload.flows.file={flows}", *changes)
            seeds = SEEDS if kind == "roce" else SEEDS[:1]
            we = [ours([*words, "--seed", str(seed)]) for seed in seeds]
            they = [htsim(folder, scratch, flows, shape, kind != "roce", seed, 4000) for seed in seeds]
            print(f"{name}, {kind}: {spread(we)}; htsim {spread(they)}", flush=True)


def speed_against_htsim(binary: Path, scratch: Path, folder: Path, lists: Path) -> None:
    """htsim has no InfiniBand, so our InfiniBand is timed against its lossless RoCE."""
    lossless: dict[str, list[str]] = {"roce": [PFC_ALONE], "infiniband": []}
    for name, shape in PERMUTATIONS:
        flows = lists / f"{name}.csv"
        for spray, kinds in ((False, lossless), (True, {"endpoint": []})):
            # It is timed in a second run, which ends with its last flow.
            end_us = int(htsim(folder, scratch, flows, shape, spray, SEEDS[0], 4000).max_us) + 2
            cpu_s = htsim(folder, scratch, flows, shape, spray, SEEDS[0], end_us).cpu_s
            for kind, changes in kinds.items():
                words = command(binary, scratch, shape, kind, f"workload.flows.file={flows}", *changes)
                own_s = ours([*words, "--seed", str(SEEDS[0])], repeats=3).cpu_s
                print(f"{name}, {kind}: {own_s:.3f} CPU s against {cpu_s:.2f}, {cpu_s / own_s:.1f} times as fast")


def main(binary: Path, *peer: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if peer:
            against_htsim(binary, Path(scratch), peer[0], peer[1])
            return
        against_flows(binary, Path(scratch))
        dcqcn_fairness(binary, Path(scratch))
        dcqcn_incast(binary, Path(scratch))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
