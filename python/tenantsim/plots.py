"""The plots of `Results`, in the colours of the HTML report."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

# Paul Tol's muted scheme, and two greys.
COLOURS = [
    "#332288",
    "#88ccee",
    "#cc6677",
    "#ddcc77",
    "#117733",
    "#882255",
    "#44aa99",
    "#999933",
    "#aa4499",
    "#9aa3ad",
    "#dde2e8",
]
MOST_TENANTS = 9
CHARACTERS_ACROSS = 45  # Of tick labels, on axes half as wide as a page.
TIME_UNITS = {"hours": 3600, "minutes": 60, "s": 1}


def _axes(ax: Axes | None) -> Axes:
    axes = ax or plt.subplots(figsize=(8, 4), layout="constrained")[1]
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _text(value: object) -> str:
    """A label with its dollar signs escaped, since matplotlib reads the text between two of them as mathematics."""
    return " / ".join(map(str, value if isinstance(value, tuple) else (value,))).replace("$", r"\$")


def _as_written(estimates: pd.DataFrame, keys: Sequence[Any], values: object) -> str:
    """A label for values of the sweep's keys, such as "90m" for 5400."""
    written = estimates.attrs["written"]
    pairs = zip(keys, values if isinstance(values, tuple) else (values,), strict=True)
    return _text(tuple(written.get(key, {}).get(value, value) for key, value in pairs))


def _scaled(estimates: pd.DataFrame, label_so_far: str = "") -> tuple[pd.DataFrame, str]:
    """Times get a unit that suits them, unless an earlier plot on the same axes has chosen one."""
    metric = estimates.columns[0][0]
    values, unit = pd.DataFrame(estimates[metric]), estimates.attrs["units"][metric]
    if unit == "s":
        suitable = next((name for name, size in TIME_UNITS.items() if values["mean"].max() >= 3 * size), "s")
        chosen = label_so_far.rpartition(", ")[2]
        unit = chosen if chosen in TIME_UNITS else suitable
        values = values / TIME_UNITS[unit]
    return values, _text(f"{metric}, {unit}")


def _is_grid(values: pd.DataFrame) -> bool:
    return math.prod(len(values.index.unique(level)) for level in range(values.index.nlevels)) <= 1.5 * len(values)


def _lay_out_numbers(axes: Axes, estimates: pd.DataFrame) -> None:
    """The x axis is logarithmic if that spreads the values more evenly. Its ticks are at values that were simulated."""
    key = estimates.index.names[0]
    values = np.unique(estimates.index.get_level_values(0))
    positive = values[values > 0].astype(float)

    def widest_gap(places: Any) -> float:
        return float(np.diff(places).max() / np.ptp(places))

    is_wide = values[0] >= 0 and len(positive) > 2 and positive[-1] >= 8 * positive[0]
    if is_wide and widest_gap(np.log(positive)) < widest_gap(positive):
        if values[0] > 0:
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=positive[0], linscale=0.5)
        axes.minorticks_off()
    places = axes.xaxis.get_transform().transform(values.astype(float))
    labels = [_as_written(estimates, [key], value) for value in values]
    ticks = [0]
    for index in range(1, len(values)):
        characters = (len(labels[ticks[-1]]) + len(labels[index])) / 2 + 1
        if places[index] - places[ticks[-1]] >= np.ptp(places) * characters / CHARACTERS_ACROSS:
            ticks.append(index)
    axes.set_xticks(values[ticks], [labels[index] for index in ticks])


def with_intervals(estimates: pd.DataFrame, ax: Axes | None, label: str) -> Axes:
    """The first key is on the x axis. A full grid has a line for each combination of the other keys."""
    axes = _axes(ax)
    values, y_label = _scaled(estimates, axes.get_ylabel())
    first, *others = values.index.names
    is_grid = _is_grid(values)
    line_keys = others if is_grid else []
    is_number = values.index.get_level_values(0).dtype.kind in "iuf"
    for name, line in values.groupby(level=line_keys, sort=False, observed=True) if line_keys else [((), values)]:
        across = line.index.get_level_values(0)
        axes.errorbar(
            across if is_number else [_as_written(estimates, [first], value) for value in across],
            line["mean"],
            np.nan_to_num([line["mean"] - line["low"], line["high"] - line["mean"]]).clip(0),
            fmt="o-" if is_number and is_grid else "o",
            capsize=3,
            color=COLOURS[len(axes.containers) % MOST_TENANTS],
            label=", ".join(filter(None, (_text(label), _as_written(estimates, line_keys, name)))),
        )
    if is_number:
        _lay_out_numbers(axes, estimates)
    else:
        axes.set_xlim(-0.5, len(axes.get_xticks()) - 0.5)
    axes.set(xlabel=_text(first), ylabel=y_label)
    if line_keys or label:
        axes.legend(title=_text(tuple(line_keys)), frameon=False)
    return axes


def _three_digits(value: Any) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def heat_map(estimates: pd.DataFrame, ax: Axes | None) -> Axes:
    if estimates.index.nlevels != 2 or not _is_grid(estimates):
        raise ValueError(
            "a heat map needs every combination of two keys. The HTML report has one for sampled points too."
        )
    axes = _axes(ax)
    values, label = _scaled(estimates)
    rows, columns = (values.index.unique(level) for level in (0, 1))
    means = values.reindex(pd.MultiIndex.from_product([rows, columns]))
    grid = means["mean"].to_numpy().reshape(len(rows), len(columns))
    lows, highs = (means[end].to_numpy().reshape(grid.shape) for end in ("low", "high"))
    axes.imshow(grid, cmap="Purples", aspect="auto")
    dark_from = 0.4 * np.nanmin(grid) + 0.6 * np.nanmax(grid)
    for (row, column), mean in np.ndenumerate(grid):
        colour = "white" if mean > dark_from else "black"
        low, high = lows[row, column], highs[row, column]
        interval = f"\n{_three_digits(low)} to {_three_digits(high)}" if low < high else ""
        axes.text(column, row, _three_digits(mean) + interval, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(columns)), [_as_written(estimates, [columns.name], value) for value in columns])
    axes.set_yticks(range(len(rows)), [_as_written(estimates, [rows.name], value) for value in rows])
    axes.set(xlabel=_text(columns.name), ylabel=_text(rows.name), title=label)
    return axes


def gpu_time(table: pd.DataFrame, ax: Axes | None) -> Axes:
    axes = _axes(ax)
    hours = table.set_index("tenant").rename(index=lambda name: _text(name or "(nobody's)"))
    hours = hours.loc[hours.sum(axis="columns").nlargest(MOST_TENANTS + 1).index[::-1]]
    shown = hours.loc[:, hours.sum() > 0]
    colours = [COLOURS[list(hours.columns).index(part)] for part in shown.columns]
    shown.plot(kind="barh", stacked=True, ax=axes, color=colours, xlabel="GPU-hours", ylabel="")
    axes.legend(frameon=False)
    return axes


def use(jobs: pd.DataFrame, attempts: pd.DataFrame, ax: Axes | None) -> Axes:
    axes = _axes(ax)
    held = attempts.merge(jobs[["id", "tenant", "gpus"]].drop_duplicates("id"), left_on="job", right_on="id")
    totals = (held.gpus * (held.end_s - held.start_s)).groupby(held.tenant).sum()
    for colour, tenant in zip(COLOURS, totals.nlargest(MOST_TENANTS).index, strict=False):
        own = held[held.tenant == tenant]
        changes = pd.concat([own.gpus.groupby(own.start_s).sum(), -own.gpus.groupby(own.end_s).sum()])
        gpus = changes.groupby(level=0).sum().cumsum()
        axes.step(gpus.index / 86400, gpus, where="post", color=colour, linewidth=1, label=_text(tenant))
    axes.set(xlabel="days", ylabel="GPUs held")
    axes.legend(frameon=False)
    return axes
