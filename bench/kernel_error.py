#!/usr/bin/env python3
"""Compares the compute model with PyTorch's times on one GPU, before and after it is calibrated on the probe's profile.

usage: kernel_error.py TENANTSIM FOLDER

FOLDER is named after a GPU of the catalog. It holds profile.json from kernels/probe.sh, and pytorch.json from
bench/kernels/pytorch_times.py. No constant is fitted to the latter.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import timing
from steps import step_rows

Row = dict[str, Any]

# What pytorch_times.py runs, as a scenario states it.
SOFTWARE = {"fused_accumulation": False, "fused_kernels": False, "fp32_gradients": False}
LLAMA = {"gated": True, "tied_embeddings": False, "dropout": False}


def cluster(gpu: str) -> Row:
    return {"pools": {"main": {"nodes": 1, "node": f"dgx-{gpu}"}}}


def calibrate(binary: str, gpu: str, profile: Row, settings: Sequence[str] = ()) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "scenario.json"), Path(folder, "profile.json")]
        for file, content in zip(files, (cluster(gpu), profile), strict=True):
            file.write_text(json.dumps(content))
        command = [binary, "calibrate", *map(str, files), "--json", *timing.settings(*settings)]
        result: Row = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return result


def gemm_errors(binary: str, gpu: str, profile: Row, gemms: Sequence[Row], settings: Sequence[str]) -> list[float]:
    """`calibrate` only predicts, since the settings fix every constant that it could fit."""
    rows = [row | {"test": "gemm", "type": "bfloat16", "median_us": row["seconds"] * 1e6} for row in gemms]
    (series,) = calibrate(binary, gpu, profile | {"measurements": rows}, settings)["series"]
    return [row["error"] for row in series["rows"]]


def step_error(binary: str, gpu: str, run: Row, settings: Sequence[str]) -> float:
    model = {key: run[key] for key in ("layers", "hidden", "ffn", "heads", "kv_heads", "seq", "vocab")} | LLAMA
    training = {key: run[key] for key in ("micro_batch", "micro_batches", "attention")} | SOFTWARE
    job = {"gpus": 1, "training": training | {"model": model, "steps": 1}}
    (step,) = step_rows(binary, cluster(gpu) | {"workload": {"jobs": [job]}}, settings)
    return float(step["step_s"] / run["seconds"] - 1)


def show(label: str, errors: Sequence[float]) -> None:
    sizes = [abs(error) for error in errors]
    print(f"{label:27}{len(errors):3} median {median(sizes):5.1%}  worst {max(sizes):6.1%}  mean {fmean(errors):+6.1%}")


def show_attention(rows: Sequence[Row]) -> None:
    """Counted as the model does: the causal half, in blocks of 128, and 2.5 times as much backward."""
    for attention in ("flash-2", "flash-3"):
        tflops = [
            3.5 * 2 * row["tokens"] * (row["seq"] + 128) / 2 * row["heads"] * 256 / row["seconds"] / 1e12
            for row in rows
            if row["attention"] == attention
        ]
        print(f"{attention} alone: {min(tflops):.0f} to {max(tflops):.0f} TFLOPS")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    binary, folder = sys.argv[1], Path(sys.argv[2])
    gpu = folder.resolve().name
    profile, pytorch = (json.loads((folder / name).read_text()) for name in ("profile.json", "pytorch.json"))
    show_attention(pytorch["attentions"])
    constants = {key: each for key, each in calibrate(binary, gpu, profile)["constants"].items() if "compute." in key}
    for title, column in (("the catalog", "before"), ("calibrated", "fitted")):
        print(f"{title}: " + ", ".join(f"{key.split('.')[1]} {each[column]}" for key, each in constants.items()))
        settings = [f"gpus.{gpu}.{key}={each[column]}" for key, each in constants.items()]
        for label, aligned in (("GEMMs", True), ("GEMMs with unaligned rows", False)):
            gemms = [row for row in pytorch["gemms"] if (row["k"] % 8 == 0) == aligned]
            show(label, gemm_errors(binary, gpu, profile, gemms, settings))
        for attention in ("flash-2", "flash-3"):
            runs = [run for run in pytorch["steps"] if run["attention"] == attention]
            show(f"steps with {attention}", [step_error(binary, gpu, run, settings) for run in runs])


if __name__ == "__main__":
    main()
