"""What the commands give back. pandas and matplotlib are imported on first use, since the command needs neither."""

from __future__ import annotations

import json
import os
import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tenantsim import _core

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def print_note(note: str) -> None:
    if note:
        print(f"note: {note}", file=sys.stderr)


class Results:
    """Of a run, a comparison, a sweep or any other command. Printing it gives what the command prints."""

    def __init__(self, stored: _core.Stored, text: str) -> None:
        self._stored = stored
        self._text = text

    def __repr__(self) -> str:
        return self._text or f"Results of {self.command}, with the tables {', '.join(self.tables)}"

    @property
    def command(self) -> str:
        return self._stored.command

    @property
    def scenario(self) -> str:
        """As YAML, with every default spelled out."""
        return self._stored.scenario

    @cached_property
    def summary(self) -> dict[str, Any]:
        """As in summary.json."""
        return dict(json.loads(self._stored.summary))

    @property
    def tables(self) -> list[str]:
        return self._stored.table_names()

    @property
    def warnings(self) -> list[str]:
        """Why the figures may not mean what they seem to."""
        if "remarks" not in self.tables:
            return list(self.summary.get("warnings", []))
        remarks = self["remarks"]
        return list(remarks.text[remarks.kind == "warning"])

    def __getitem__(self, table: str) -> pd.DataFrame:
        """Times are in seconds, and `attrs["units"]` has each column's unit."""
        from tenantsim.frames import frame_of

        if table not in self.tables:
            raise KeyError(f"there is no table {table!r}. Use one of: {', '.join(self.tables)}.")
        return frame_of(self._stored.columns(table))

    def estimates(self, *metrics: str) -> pd.DataFrame:
        """For each variant or point, each metric's `mean` over the seeds, and its interval's `low` and `high`."""
        from tenantsim.frames import estimates_of

        return estimates_of(self["runs"], self.summary.get("keys", ["variant"]), list(metrics) or self._usual_metrics())

    def plot(self, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
        """A metric with its intervals, for a comparison or a sweep; for a run, where the GPU-hours went."""
        from tenantsim import plots

        if "runs" in self.tables:
            return plots.with_intervals(self.estimates(metric or self._usual_metrics()[0]), ax)
        if metric is not None:
            raise ValueError("one run has no intervals. Its summary has the metric.")
        return plots.gpu_time(self["gpu_time"], ax)

    def plot_use(self, *, ax: Axes | None = None) -> Axes:
        """The GPUs that each tenant of a run held over time."""
        from tenantsim import plots

        return plots.use(self["jobs"], self["attempts"], ax)

    def plot_heat_map(self, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Of a sweep of two keys."""
        from tenantsim import plots

        return plots.heat_map(self.estimates(metric or self._usual_metrics()[0]), ax)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Raises InputError if another file is there than an unedited report."""
        print_note(self._stored.write_report(os.fspath(path)))

    def _usual_metrics(self) -> list[str]:
        return list(self.summary.get("metrics") or [self.summary["ranked_by"]])


class Findings:
    """Of a check. It is true only if all passed: what is inconclusive is no pass."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._text = texts["text"]
        self._json = json.loads(texts["json"])
        self.markdown = texts["markdown"]
        self.junit = texts["junit"]

    def __repr__(self) -> str:
        return self._text

    def __bool__(self) -> bool:
        return self.status == "passed"

    @property
    def status(self) -> str:
        """The worst: "passed", "inconclusive" or "failed"."""
        return str(self._json["status"])

    @property
    def warnings(self) -> list[str]:
        """Those that `run` would give for each scenario, and any about the baseline."""
        return list(self._json["warnings"])

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(
            self._json["findings"], columns=["scenario", "check", "status", "value", "baseline", "change", "why"]
        )
