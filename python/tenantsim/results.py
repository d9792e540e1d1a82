"""What the commands return. pandas and matplotlib are imported on first use, so that the command line starts fast."""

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

    from tenantsim.scheduling import Part


def print_note(note: str) -> None:
    if note:
        print(f"note: {note}", file=sys.stderr)


class Results:
    """The results of a command. `results["jobs"]` is a table, and printing it shows what the command line would."""

    def __init__(self, stored: _core.Stored, text: str | None = None) -> None:
        self._stored = stored
        self._text = text
        self.parts: list[Part] = []

    def __repr__(self) -> str:
        if self._text is None:
            self._text = self._stored.text()
        return self._text or f"Results of {self.command}, with the tables {', '.join(self.tables)}"

    @property
    def command(self) -> str:
        return self._stored.command

    @property
    def scenario(self) -> str:
        """The scenario as YAML, with every default filled in."""
        return self._stored.scenario

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        return dict(json.loads(self._stored.summary))

    @property
    def markdown(self) -> str:
        """The report as Markdown, as `tenantsim report --markdown` prints it."""
        return self._stored.markdown()

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return self._stored.table_names()

    @property
    def warnings(self) -> list[str]:
        """Reasons why the results may mislead, such as a queue that keeps growing."""
        return self._remarks("warning")

    @property
    def notes(self) -> list[str]:
        """What the results do and do not cover, and the settings that had no effect."""
        return self._stored.notes or self._remarks("note")

    def __getitem__(self, table: str) -> pd.DataFrame:
        """A table as a DataFrame. Times are in seconds, and `attrs["units"]` has each column's unit.

        The varied keys in the table `runs` are numbers too: seconds, bytes, bytes per second or watts.
        """
        from tenantsim.frames import frame_of

        if table not in self.tables:
            raise KeyError(f"there is no table {table!r}. Use one of: {', '.join(self.tables)}.")
        return frame_of(table, self._stored.columns(table))

    def estimates(self, *metrics: str) -> pd.DataFrame:
        """For each variant or point, each metric's `mean` over the seeds, and its interval's `low` and `high`."""
        from tenantsim.frames import estimates_of

        if "runs" not in self.tables:
            raise ValueError("only a comparison or a sweep has several seeds. Read the metric from the `summary`.")
        keys = self.summary.get("keys", ["variant"])
        return estimates_of(self["runs"], keys, list(metrics) or self._default_metrics(), "keys" in self.summary)

    def plot(self, metric: str | None = None, *, ax: Axes | None = None, label: str = "") -> Axes:
        """For a comparison or a sweep, plots a metric with its intervals. For a run, plots where the GPU-hours went.

        To show several sweeps together, pass each the same `ax` and a `label` of its own.
        """
        from tenantsim import plots

        if "runs" in self.tables:
            return plots.with_intervals(self._to_plot(metric), ax, label)
        if metric is not None:
            raise ValueError("a single run has no intervals to plot. Read the metric from its `summary`.")
        return plots.gpu_time(self["gpu_time"], ax)

    def plot_use(self, *, ax: Axes | None = None) -> Axes:
        """Plots how many GPUs each tenant of a run held over time."""
        from tenantsim import plots

        return plots.use(self["jobs"], self["attempts"], ax)

    def plot_heat_map(self, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Plots a metric over the grid of a sweep of two keys."""
        from tenantsim import plots

        return plots.heat_map(self._to_plot(metric), ax)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the HTML report. It replaces an unedited earlier report, but raises InputError for any other file."""
        print_note(self._stored.write_report(os.fspath(path)))

    def _remarks(self, kind: str) -> list[str]:
        """Every command asks for these, so they are read without pandas, which takes a second to import."""
        if "remarks" not in self.tables:
            return list(self.summary.get(f"{kind}s", []))
        texts = {
            name: [labels[index] for index in memoryview(data).cast("q")]
            for name, _, _, data, labels in self._stored.columns("remarks")
        }
        return [text for own, text in zip(texts["kind"], texts["text"], strict=True) if own == kind]

    def _to_plot(self, metric: str | None) -> pd.DataFrame:
        """`attrs["written"]` maps each key's numbers to the text that was set."""
        estimates = self.estimates(metric or self._default_metrics()[0])
        estimates.attrs["written"] = {
            name: {quantity[0]: text for text in labels if (quantity := _core.quantity(text))}
            for name, _, _, _, labels in self._stored.columns("runs")
            if name in estimates.index.names
        }
        return estimates

    def _default_metrics(self) -> list[str]:
        return list(self.summary.get("metrics") or [self.summary["ranked_by"]])


class Findings:
    """The outcome of `check`. It is true only if every check passed, so an inconclusive one makes it false.

    `markdown` and `junit` are its reports, as text.
    """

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
        """The worst status of any check: "passed", "inconclusive" or "failed"."""
        return str(self._json["status"])

    @property
    def exit_status(self) -> int:
        """As the command's, for `sys.exit`: 0 if it passed, 1 if it failed, and 3 if it is inconclusive."""
        return {"passed": 0, "failed": 1, "inconclusive": 3}[self.status]

    @property
    def warnings(self) -> list[str]:
        """The warnings that `run` would give for each scenario, and any about the baseline."""
        return list(self._json["warnings"])

    @property
    def table(self) -> pd.DataFrame:
        """A row for each check. `mean` and `baseline_mean` are numbers, and the other figures are as printed."""
        import pandas as pd

        return pd.DataFrame(
            self._json["findings"],
            columns=["scenario", "check", "status", "value", "baseline", "change", "why", "mean", "baseline_mean"],
        )
