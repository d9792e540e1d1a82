"""Random clusters full of pinned jobs, and their times at flow and at packet fidelity."""

import hashlib
import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from flows_against_packets import CELL, ENDPOINT, INFINIBAND, PFC_ALONE, ROCE, Settings
from tables import exported
from timing import settings, timed

FABRICS = {
    "infiniband": INFINIBAND,
    "roce, ecmp": ROCE,
    "roce, adaptive": ROCE | {"roce": {"routing": "adaptive"}},
    "endpoint": ENDPOINT,
    "cell": CELL,
    "infiniband, congestion control": INFINIBAND | {"infiniband": {"congestion_control": True}},
    "roce, pfc alone": PFC_ALONE,
}
# Each mix runs at two oversubscriptions, and the mixes of a family take these pairs in turn.
OVERSUBSCRIPTIONS = ((2, 4), (1, 2), (2, 4), (2, 4))
RUNTIME = "6ms"
# Small enough for a step of a few milliseconds.
MODEL = {"layers": 2, "hidden": 2048, "ffn": 8192, "heads": 16, "seq": 2048, "vocab": 8192}
LAYOUTS: list[Settings] = [
    {"model": MODEL},
    {"model": MODEL, "zero": 3},
    {"model": MODEL, "pp": 2, "micro_batches": 2},
    {"model": MODEL | {"ffn": 2048, "experts": 16, "active_experts": 4}, "ep": 4},
]


class Shape(NamedTuple):
    groups: int
    nodes_per_leaf: int
    gpus_per_node: int = 1
    kind: str = "leaf-spine"


def talking(rng: random.Random) -> Settings:
    return {"runtime": RUNTIME, "comm": {"pattern": rng.choice(("ring", "all-to-all")), "share": 1, "step": RUNTIME}}


def computing(rng: random.Random) -> Settings:
    comm = {"pattern": rng.choice(("ring", "all-to-all")), "share": rng.choice((0.2, 0.4, 0.6))}
    return {"runtime": "20ms", "comm": comm | {"step": f"{rng.randrange(1000, 3000)}us"}}


def training(rng: random.Random) -> Settings:
    return {"training": {"steps": 2, "micro_batches": 1} | rng.choice(LAYOUTS)}


class Family(NamedTuple):
    shapes: list[Shape]
    nodes_per_job: tuple[int, ...]
    work: Callable[[random.Random], Settings]

    @property
    def only_talks(self) -> bool:
        return self.work is talking


FLAT = [Shape(4, 8), Shape(3, 8), Shape(6, 4), Shape(8, 4)]
WIDE = [Shape(4, 2, 4), Shape(4, 4, 2), Shape(3, 2, 8), Shape(4, 4, 2, "rail")]
FAMILIES = {
    "one GPU a node": Family(FLAT, (2, 4, 4, 6, 8, 12), talking),
    "2 to 8 GPUs a node": Family(WIDE, (2, 3, 4), talking),
    "three tiers": Family([Shape(8, 4, kind="fat-tree")], (2, 4, 4, 6, 8, 12), talking),
    "computing between transfers": Family(FLAT, (2, 4, 4, 6, 8, 12), computing),
    "training layouts": Family([Shape(4, 4, 2)], (2, 4), training),
}


def mix(name: str, seed: int, oversubscription: int) -> Settings:
    """Fills a cluster with jobs on random nodes. The jobs do not depend on the oversubscription."""
    family, rng = FAMILIES[name], random.Random(f"{name} {seed}")
    shape = family.shapes[seed % len(family.shapes)]
    count = shape.groups * shape.nodes_per_leaf
    free, jobs = rng.sample(range(count), count), []
    while len(free) > 1:
        size = min(rng.choice(family.nodes_per_job), len(free))
        nodes, free = sorted(free[:size]), free[size:]
        jobs.append({"gpus": size * shape.gpus_per_node, "nodes": nodes} | family.work(rng))
    nics_per_leaf = shape.nodes_per_leaf * (1 if shape.kind == "rail" else shape.gpus_per_node)
    spines = nics_per_leaf // oversubscription
    topology = {"kind": shape.kind, "nodes_per_leaf": shape.nodes_per_leaf, "spines": spines, "link_latency": "1us"}
    if shape.kind == "fat-tree":
        topology |= {"leaves_per_pod": 2, "cores": 2 * spines}
    node = {"gpus": shape.gpus_per_node, "nics": shape.gpus_per_node, "nic_rate": "400Gbps"}
    pools = {"main": {"nodes": count, "node": node}}
    return {"seed": seed, "pools": pools, "topology": topology, "workload": {"jobs": jobs}}


def designs(name: str, seed: int) -> list[Settings]:
    return [mix(name, seed, ratio) for ratio in OVERSUBSCRIPTIONS[seed // 2 % len(OVERSUBSCRIPTIONS)]]


def job_times(binary: Path, scenario: Settings, *overrides: str) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "scenario.json"), Path(scratch, "out")
        file.write_text(json.dumps(scenario))
        timed(binary, "run", file, *settings(*overrides), "--out", out)
        jobs = exported(binary, out, "jobs")
    if any(job["state"] != "completed" for job in jobs):
        sys.exit(f"A job did not complete with {overrides}: {json.dumps(scenario)}")
    return [float(job["end_s"]) - float(job["start_s"]) for job in jobs]


def packet_times(binary: Path, scenario: Settings, kept: Path) -> list[float]:
    """Packet runs are slow, so the folder `kept` keeps their results. Empty it when the packet engine changes."""
    file = kept / hashlib.sha256(json.dumps(scenario, sort_keys=True).encode()).hexdigest()
    if not file.exists():
        kept.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(job_times(binary, scenario, "fabric.fidelity=packet", "fabric.fast_forward=false")))
    return [float(time) for time in json.loads(file.read_text())]
