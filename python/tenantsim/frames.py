"""Converts results tables to pandas DataFrames."""

import difflib
import math
from typing import Any

import numpy as np
import pandas as pd

from tenantsim import _core

NO_VALUE = np.iinfo(np.int64).min


def _values(kind: str, data: bytes, labels: list[str]) -> Any:
    if kind == "number":
        return np.frombuffer(data, np.float64)
    numbers = np.frombuffer(data, np.int64)
    if kind == "text":
        return pd.array(np.array(labels, dtype=object)[numbers], dtype="str")
    missing = numbers == NO_VALUE
    if kind == "time":
        return np.where(missing, np.nan, numbers / 1e9)
    return pd.arrays.IntegerArray(numbers.copy(), missing) if missing.any() else numbers


def _swept_values(texts: "pd.Series[str]") -> tuple[Any, str]:
    """The values of a varied key, which are stored as the text that was set, and their unit."""
    given = list(texts.unique())
    if set(given) <= {"true", "false"}:
        return texts == "true", ""
    quantities = {text: quantity for text in given if (quantity := _core.quantity(text))}
    sizes = {text: size for text, (size, _) in quantities.items()}
    units = {unit for _, unit in quantities.values()} - {""}
    if not sizes or len(units) > 1:
        return texts, ""
    if len(set(sizes.values())) < len(given):  # Some are words, such as null, or two are spellings of one number.
        return pd.Categorical(texts, sorted(given, key=lambda text: sizes.get(text, math.inf)), ordered=True), ""
    are_whole = all(text.removeprefix("-").isdigit() for text in given)
    return pd.to_numeric(texts) if are_whole else texts.map(sizes).astype(float), "".join(units)


def frame_of(table: str, columns: list[tuple[str, str, str, bytes, list[str]]]) -> pd.DataFrame:
    frame = pd.DataFrame({name: _values(kind, data, labels) for name, kind, _, data, labels in columns})
    units = {name: "s" if kind == "time" else unit for name, kind, unit, _, _ in columns}
    if table == "runs" and "seed" in frame:
        for key in frame.columns[: list(frame.columns).index("seed")].drop("variant", errors="ignore"):
            frame[key], units[key] = _swept_values(frame[key])
    frame.attrs["units"] = units
    return frame


def _sort_keys(values: "pd.Index[Any]") -> Any:
    """Words keep the order in which they were given."""
    if isinstance(values, pd.CategoricalIndex):
        return values.codes
    return values.to_numpy() if pd.api.types.is_numeric_dtype(values) else values.factorize()[0]


def _estimate(runs: pd.DataFrame, metric: str, is_sweep: bool) -> list[float]:
    """As in a sweep's summary, seeds that all agree give no interval."""
    mean, low, high = _core.estimate(metric, lambda name: runs[name].astype(float).tolist() if name in runs else [])
    seeds_agree = max(mean - low, high - mean) <= 1e-9 * abs(mean)
    return [mean, np.nan, np.nan] if is_sweep and seeds_agree else [mean, low, high]


def estimates_of(runs: pd.DataFrame, keys: list[str], metrics: list[str], is_sweep: bool) -> pd.DataFrame:
    for metric in metrics:
        if metric not in runs:
            nearest = difflib.get_close_matches(metric, list(runs.columns), cutoff=0)
            raise KeyError(f"there is no metric {metric!r}. The nearest names are: {', '.join(nearest)}.")
    groups = runs.groupby(keys, sort=False, observed=True)
    parts = {
        metric: pd.DataFrame(
            [_estimate(own, metric, is_sweep) for _, own in groups],
            index=groups[metric].size().index,
            columns=["mean", "low", "high"],
        )
        for metric in metrics
    }
    frame = pd.concat(parts, axis="columns")
    sort_keys = [_sort_keys(frame.index.get_level_values(key)) for key in keys]
    frame = frame.iloc[np.lexsort(sort_keys[::-1])]
    frame.attrs["units"] = {name: runs.attrs["units"][name] for name in (*keys, *metrics)}
    return frame
