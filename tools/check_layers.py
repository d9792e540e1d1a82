#!/usr/bin/env python3
"""Checks that includes point one way, and that the simulation opens no file. Run it from the project's root."""

import re
import sys
from pathlib import Path

HARDWARE = ("sim/", "topologies/", "models/cluster/", "models/network/")
MODELS = ("sim/", "topologies/", "models/")
JOB_HEADERS = [f"models/workload/{name}.hpp" for name in ("job", "job_holds", "job_route", "request", "account_path")]
# Each layer, with what it may include besides its own headers.
LAYERS = {
    "sim/": (),
    "topologies/": ("sim/",),
    "models/cluster/": ("sim/", "topologies/"),
    "models/cost/": ("sim/", "topologies/", "models/cluster/"),
    "models/network/": ("sim/", "topologies/"),
    "models/collectives/": HARDWARE,
    "models/compute/": (*HARDWARE, "models/collectives/"),
    "models/serving/": (*HARDWARE, "models/collectives/", "models/compute/"),
    "models/storage/": HARDWARE,
    "models/reliability/": HARDWARE,
    "models/workload/": (
        *HARDWARE,
        *(f"models/{name}/" for name in ("collectives", "compute", "serving", "storage", "reliability")),
    ),
    "models/scheduler/": ("sim/", "topologies/", "models/cluster/", *JOB_HEADERS),
    "engine/": MODELS,
    "metrics/": (*MODELS, "engine/"),
    "io/": (*MODELS, "engine/", "metrics/"),
    "render/": ("sim/", "metrics/table/", "io/files/embedded.hpp"),
    "studies/": (*MODELS, "engine/", "metrics/", "io/", "render/"),
    "app/": (*MODELS, "engine/", "metrics/", "io/", "render/", "studies/"),
}
# Headers of libraries, with the only layers that may include them.
LIBRARY_USERS = {
    "CLI/": ("app/",),
    "iostream": ("app/",),
    "hdf5": ("io/",),
    "protozero/": ("io/",),
    "pugixml": ("io/", "render/", "studies/"),
    "yaml-cpp/": ("io/",),
    "filesystem": ("io/", "studies/", "app/"),
    "fstream": ("io/",),
    "nlohmann/json.hpp": (),  # Only through CHECKED_JSON.
    "nlohmann/": ("metrics/", "io/", "render/", "studies/", "app/"),
}
CHECKED_JSON = Path("metrics/table/checked_json.hpp")
# The probe is copied to clusters alone, so beside its own folder and the standard library it has only these.
PROBE_MAY_INCLUDE = re.compile(r"[a-z_]+|(cuda_\w+|cublas_v2|nccl)\.h")


def includes(path: Path) -> list[tuple[str, str]]:
    """The opening mark and the name of each header."""
    return re.findall(r'^#include ([<"])(.*)[>"]', path.read_text(), re.MULTILINE)


def probe_faults() -> list[str]:
    sources = {path for path in Path("kernels").rglob("*") if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")}
    return [
        f"{path} may not include {header}"
        for path in sorted(sources)
        for mark, header in includes(path)
        if not (Path("kernels", header) in sources if mark == '"' else PROBE_MAY_INCLUDE.fullmatch(header))
    ]


def may_include(layer: str, mark: str, header: str) -> bool:
    if mark == '"':
        return header.startswith((layer, *LAYERS[layer]))
    return all(layer in users for library, users in LIBRARY_USERS.items() if header.startswith(library))


def main() -> int:
    faults = probe_faults()
    faults += [f"{path} is in no layer" for path in Path("models").iterdir() if f"{path}/" not in LAYERS]
    faults += [
        f"{path} may not include {header}"
        for layer in LAYERS
        for path in sorted(Path(layer).rglob("*.[ch]pp"))
        for mark, header in includes(path)
        if not may_include(layer, mark, header) and path != CHECKED_JSON
    ]
    print("\n".join(faults) or "includes point one way")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
