#!/usr/bin/env python3
"""Prints every speed figure of docs/reference/performance.md. Run it from the project's root."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import crowds
import flows
import growth
import months
import packets
import sweep
import tenants
import tenfold
import timing


def absolute(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=absolute)
    parser.add_argument("--traces", type=absolute, help="a folder with philly_input.csv and philly_vc.csv")
    parser.add_argument("--helios", help="a command that simulates that trace under fifo in the Helios simulator")
    parser.add_argument("--htsim", type=absolute, nargs=2, metavar=("PROGRAMS", "FLOWS"), help="as for packets.py")
    parser.add_argument("--before", type=absolute, metavar="BINARY", help="print ratios to this earlier tenantsim")
    parser.add_argument("--only", nargs="+", help="run only these parts, named as in the output's headings")
    given = parser.parse_args()
    binary = given.build / "tenantsim"
    if given.before:
        if not given.before.is_file():
            parser.error(f"--before: {given.before} is not a file")
        timing.EARLIER[binary] = given.before
    parts: dict[str, Callable[[Path], None]] = {
        "flows": lambda scratch: flows.against_simgrid(given.build, scratch),
        "packets": lambda scratch: packets.speed(binary, scratch),
        "demo": lambda _: months.demo(binary),
        "large": lambda _: months.large_clusters(binary),
        "growth": lambda scratch: growth.tenfold(binary, scratch),
        "tenants": lambda scratch: tenants.tenfold(binary, scratch),
        "crowds": lambda scratch: crowds.oversubscribed_fabric(binary, scratch),
        "tenfold": lambda scratch: tenfold.nodes_and_variants(binary, scratch),
        "million": lambda scratch: growth.million_jobs(binary, scratch),
        "sweep": lambda _: sweep.speed_up(binary),
    }
    if given.htsim:
        parts["htsim"] = lambda scratch: packets.speed_against_htsim(binary, scratch, *given.htsim)
    if given.traces:
        parts["philly"] = lambda scratch: months.philly(binary, scratch, given.traces, given.helios)
    for name in given.only or parts:
        if name not in parts:
            parser.error(f"with these options, the parts are {', '.join(parts)}")
        print(f"# {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
