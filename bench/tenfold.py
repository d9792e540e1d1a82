"""How CPU time grows with ten times the nodes of one all-to-all, and with ten times the variants of a comparison."""

import json
from pathlib import Path
from typing import Any

from growth import show
from timing import Timed, timed


def all_to_all(nodes: int) -> dict[str, Any]:
    job = {"gpus": 8 * nodes, "runtime": "1h", "comm": {"pattern": "all-to-all", "share": 0.3}}
    return {
        "pools": {"main": {"nodes": nodes, "node": "dgx-h100"}},
        "topology": {"kind": "rail"},
        "fabric": {"kind": "roce"},
        "workload": {"jobs": [job]},
    }


def variants(count: int) -> dict[str, Any]:
    """Each has so little to simulate that the time goes into loading and comparing them."""
    designs = {f"v{i}": {"pools.main.nodes": 4 + i % 50, "scheduler.backfill_depth": 1 + i} for i in range(count)}
    return {
        "pools": {"main": {"nodes": 8}},
        "fabric": {"fidelity": "none"},
        "workload": {"jobs": 4 * [{"gpus": 8, "runtime": "1h"}]},
        "variants": designs,
    }


def nodes_and_variants(binary: Path, scratch: Path) -> None:
    def time_of(command: str, scenario: dict[str, Any], repeats: int) -> Timed:
        (scratch / "s.json").write_text(json.dumps(scenario))
        return timed(binary, command, scratch / "s.json", repeats=repeats)

    show("an all-to-all of 640 nodes under ECMP", *(time_of("run", all_to_all(nodes), 3) for nodes in (64, 640)))
    show("1000 variants", time_of("compare", variants(100), 3), time_of("compare", variants(1000), 3))
