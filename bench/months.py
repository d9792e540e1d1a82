"""Weeks of jobs: the demo, a month at several sizes, and Philly's trace compared with the Helios simulator."""

import csv
import json
import shlex
from pathlib import Path

from timing import Timed, settings, timed


def month_on(binary: Path, nodes: int, *more: str, repeats: int = 1) -> Timed:
    """Runs bench/month.yaml on this many nodes, with the same load and the same storage rate per node."""
    storage = f"storage={{write_rate: {60 * nodes // 128}GB/s, read_rate: {120 * nodes // 128}GB/s}}"
    changes = settings(f"pools.main.nodes={nodes}", storage, *more)
    return timed(binary, "run", "bench/month.yaml", "--json", *changes, repeats=repeats)


def demo(binary: Path) -> None:
    whole = timed(binary, "compare", "scenarios/demo.yaml", "--jobs", "2")
    print(f"the demo on two threads: {whole.wall_s:.1f} s, {whole.cpu_s:.1f} CPU s")
    unaudited = timed(binary, "compare", "scenarios/demo.yaml", "--jobs", "2", "--audit", "0")
    print(f"  without its audit: {unaudited.cpu_s:.1f} CPU s")
    fast, stepped = (
        month_on(binary, 128, "duration=2d", f"fabric.fast_forward={on}").cpu_s for on in ("true", "false")
    )
    print(f"two days on roce: fast-forward {fast:.2f} CPU s, {stepped / fast:.0f} times as fast as every step")


def large_clusters(binary: Path) -> None:
    for nodes, days in ((128, 30), (2048, 30), (16_384, 7), (16_384, 30)):
        ports = 64 if nodes <= 2048 else 128  # Three tiers of 64 ports do not reach further.
        size = (f"duration={days}d", f"topology.switch.ports={ports}")
        none = month_on(binary, nodes, *size, "fabric.fidelity=none").cpu_s
        for kind in ("infiniband", "roce"):
            run = month_on(binary, nodes, *size, f"fabric.kind={kind}")
            print(
                f"{days} days of {8 * nodes} GPUs on {kind}, {json.loads(run.out)['jobs']['submitted']} jobs: ", end=""
            )
            print(f"{run.cpu_s:.1f} CPU s and {run.peak_mb:.0f} MB, {run.cpu_s / none:.1f} times no network")


def philly(binary: Path, scratch: Path, traces: Path, helios: str | None) -> None:
    with (traces / "philly_vc.csv").open(newline="") as file:
        pools = {row["vc"]: {"nodes": int(row["nodes"])} for row in csv.DictReader(file)}
    columns = {"id": "job_id", "tenant": "vc", "pool": "vc", "gpus": "gpu_num", "submit": "submit_time"}
    scenario = {
        "pools": pools,
        "topology": {"kind": "rail", "nodes_per_leaf": 16, "oversubscription": 2},
        "scheduler": {"policy": "fifo"},
        "workload": {"trace": {"file": str(traces / "philly_input.csv"), "columns": columns | {"runtime": "duration"}}},
    }
    (scratch / "philly.json").write_text(json.dumps(scenario))
    run: list[str | Path] = [binary, "run", scratch / "philly.json", "--json", "--out", scratch / "philly"]
    none, flow = (timed(*run, *settings(f"fabric.fidelity={level}"), repeats=7) for level in ("none", "flow"))
    print(f"Philly: {none.cpu_s:.3f} CPU s and {none.peak_mb:.0f} MB, ", end="")
    print(f"with a mean job time of {json.loads(none.out)['jct_s']['mean']:.2f} s")
    print(f"  at flow fidelity: {flow.cpu_s:.3f} CPU s, {flow.cpu_s / none.cpu_s:.1f} times that")
    if helios:
        theirs = timed(*shlex.split(helios))
        print(
            f"  Helios: {theirs.cpu_s:.0f} CPU s, {theirs.cpu_s / none.cpu_s:.0f} times as long. {theirs.out.strip()}"
        )
