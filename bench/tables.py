"""Writes a run's input tables, and reads its exported ones."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from timing import once


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def exported(binary: Path, results: Path, table: str) -> list[dict[str, str]]:
    return list(csv.DictReader(once((binary, "export", results, table), "").out.splitlines()))
