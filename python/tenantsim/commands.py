"""The commands, as functions.

A scenario is the path of a file, or a dict with the same keys. Paths in a dict are relative to the working folder.
Each keyword argument means what the command's flag of that name does. `set` maps dotted keys to values, as in
`{"pools.main.nodes": 64}`, `jobs` is the number of threads, and `scheduler` replaces parts of the scenario's scheduler.
A time is text with a unit, such as "90m", or a timedelta.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from tenantsim import _core
from tenantsim.own_parts import Maker, OwnParts, Scheduler
from tenantsim.results import Findings, Results, print_note

PROGRAM = Path(__file__).parent / "bin" / "tenantsim"

PathLike = str | os.PathLike[str]
Scenario = PathLike | Mapping[str, Any]
Settings = Mapping[str, Any]


def _time_text(time: timedelta) -> str:
    microseconds = time // timedelta(microseconds=1)
    units = {"d": 86_400_000_000, "h": 3_600_000_000, "m": 60_000_000, "s": 1_000_000, "ms": 1000, "us": 1}
    return next(f"{microseconds // size}{unit}" for unit, size in units.items() if microseconds % size == 0)


def _json_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, timedelta):
        return _time_text(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays. It would turn times into bare nanoseconds.
        return (value.astype("timedelta64[us]") if getattr(value.dtype, "kind", "") == "m" else value).tolist()
    if not isinstance(value, Iterable):
        raise TypeError(f"{value!r} cannot be a setting. Give a number, text, a timedelta, a path, a list or a dict.")
    return dict(value) if isinstance(value, Mapping) else list(value)


def _yaml(value: Any) -> str:
    return json.dumps(value, default=_json_value, ensure_ascii=False, indent=None)


def _comma_separated(values: Iterable[Any]) -> str:
    """In the form that --vary takes."""
    if isinstance(values, str):
        return values
    return ",".join(value if isinstance(value, str) else _yaml(value) for value in json.loads(_yaml(values)))


def _scenario_input(scenario: Scenario, settings: Settings | None, options: Settings) -> _core.ScenarioInput:
    """`options` are applied after `settings`, except for those that are None."""
    changes = [*(settings or {}).items(), *((key, value) for key, value in options.items() if value is not None)]
    pairs = [(key, _yaml(value)) for key, value in changes]
    if isinstance(scenario, Mapping):
        return _core.ScenarioInput("scenario", _yaml(scenario), pairs)
    return _core.ScenarioInput(os.fspath(scenario), None, pairs)


def _path(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)


def _error_with_results(message: str, results: Results) -> _core.RunError:
    error = _core.RunError(f"{message} The results are in this error's `results` attribute.")
    error.results = results
    return error


def _warn(texts: Iterable[str], stacklevel: int) -> None:
    for text in texts:
        warnings.warn(text, stacklevel=stacklevel + 1)


def _written(stored: _core.Stored) -> Results:
    results = Results(stored)
    try:
        print_note(stored.write())
    except _core.RunError as error:
        raise _error_with_results(str(error), results) from None
    _warn(results.warnings, stacklevel=3)
    return results


def _check_counts(seeds: int | None, jobs: int) -> None:
    if not (seeds is None or 1 <= seeds <= 1000) or not 0 <= jobs <= 1024:
        raise _core.InputError("seeds must be from 1 to 1,000, and jobs from 0 (one per core) to 1,024.")


def run(
    scenario: Scenario,
    *,
    set: Settings | None = None,
    seed: int | None = None,
    scheduler: Scheduler | None = None,
    out: PathLike | None = None,
    replace: bool = False,
) -> Results:
    """Simulates a scenario once. With `out`, it also writes the results to that folder.

    The result's `parts` are those of `scheduler`, with the state that the run left in them.
    """
    parts = OwnParts(scheduler, keeps_first=True)
    source = _scenario_input(scenario, parts.declared_in(set), {"seed": seed})
    results = _written(_core.run(source, _core.OutputOptions(_path(out), replace), parts.maker()))
    results.parts = parts.first
    return results


def compare(
    scenario: Scenario,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    variants: Mapping[str, Settings] | None = None,
    set: Settings | None = None,
    seeds: int = 5,
    seed: int | None = None,
    scheduler: Scheduler | None = None,
    sensitivity: bool = False,
    audit: int | None = None,
    jobs: int = 0,
    out: PathLike | None = None,
    replace: bool = False,
) -> Results:
    """Simulates the same jobs on several designs, over several seeds.

    `vary` maps keys to their values, and makes a variant of each combination. `variants` instead maps each variant's
    name to its settings. Among those, the key "parts" gives the variant a scheduler of its own. `audit` is the
    number of moments to check against packets, as --audit.
    """
    _check_counts(seeds, jobs)
    if audit is not None and not 0 <= audit <= _core.MAX_AUDIT_MOMENTS:
        raise _core.InputError(f"`audit` must be from 0 to {_core.MAX_AUDIT_MOMENTS}.")
    parts = OwnParts(scheduler)
    parts.refuse_bare_names(vary or {})
    designs = {name: dict(settings) for name, settings in (variants or {}).items()}
    parts_of_variant: dict[str, Maker] = {}
    for name, settings in designs.items():
        if "parts" in settings:
            own = OwnParts(settings.pop("parts"))
            designs[name] = own.declared_in(settings)
            parts_of_variant[name] = own.maker() or (lambda _: {})
    if vary and variants:
        raise _core.InputError("give either `vary` or `variants`, but not both.")
    axes = [f"{key}={_comma_separated(values)}" for key, values in (vary or {}).items()]
    cleared = {**parts.declared_in(set), **({"variants": None} if designs else {})}
    source = _scenario_input(scenario, cleared, {"seed": seed, "variants": designs or None})
    output = _core.OutputOptions(_path(out), replace)
    return _written(
        _core.compare(source, output, parts.maker(), parts_of_variant, axes, seeds, jobs, sensitivity, audit)
    )


def sweep(
    scenario: Scenario,
    *,
    vary: Mapping[str, Iterable[Any] | str] | None = None,
    samples: int | None = None,
    set: Settings | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    max_seeds: int | None = None,
    metrics: Iterable[str] | None = None,
    scheduler: Scheduler | None = None,
    jobs: int = 0,
    shard: str | None = None,
    out: PathLike | None = None,
    replace: bool = False,
) -> Results:
    """Simulates a scenario over lists or ranges of settings.

    `vary` maps each key to its values, or to a range such as "16..64:16". The key of an argument of `scheduler`'s class
    is "scheduler.plugin.parameters.NAME". With `out`, each run is kept as it ends, and the same call resumes a sweep
    that was stopped. With `shard="I/N"`, it simulates only that part, and returns what all shards have finished so far.
    If some runs fail, it raises a RunError that has the `results`.
    """
    _check_counts(seeds, jobs)
    if shard is not None and out is None:
        raise _core.InputError("the shards of a sweep meet in a folder. Give `out`.")
    parts = OwnParts(scheduler)
    parts.refuse_bare_names(vary or {})
    study = {
        "vary": vary,
        "samples": samples,
        "seeds": seeds,
        "precision": precision,
        "max_seeds": max_seeds,
        "metrics": metrics,
    }
    options = {"seed": seed, **{f"study.{key}": value for key, value in study.items()}}
    source = _scenario_input(scenario, parts.declared_in(set), options)
    output = _core.OutputOptions(_path(out), replace)
    fingerprint = parts.fingerprint() if out else ""
    with tempfile.TemporaryDirectory() as scratch:
        stored, failure, notes = _core.sweep(source, output, scratch, parts.maker(), fingerprint, jobs, shard)
        for note in notes:
            print_note(note)
        results = _written(stored) if stored else open_results(out or scratch)
    if failure and not results.summary["points"]:
        raise _core.RunError(results.warnings[-1])
    if failure:
        raise _error_with_results(failure, results)
    return results


def check(
    scenario: Scenario,
    *,
    baseline: PathLike | None = None,
    update: bool = False,
    set: Settings | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    scheduler: Scheduler | None = None,
    jobs: int = 0,
    junit: PathLike | None = None,
    markdown: PathLike | None = None,
) -> Findings:
    """Evaluates the `checks` of a scenario, or of each scenario in a folder, and compares the metrics with `baseline`.

    With `update`, it writes the baseline instead, unless a check fails. `junit` and `markdown` name files for CI to
    show. They are written even if it raises an exception, and then say why.
    """
    _check_counts(seeds, jobs)
    parts = OwnParts(scheduler)
    source = _scenario_input(scenario, parts.declared_in(set), {"seed": seed})
    reports = _path(junit), _path(markdown)
    findings = Findings(_core.check(source, _path(baseline), update, parts.maker(), seeds or 0, jobs, *reports))
    _warn(findings.warnings, stacklevel=2)
    if update and findings.status == "failed":
        _warn([f"a check failed, so the baseline {baseline} was not written."], stacklevel=2)
    return findings


def open_results(folder: PathLike) -> Results:
    """Opens a results folder that this or an earlier version wrote. A sweep can be opened before it has ended."""
    return Results(_core.read(os.fspath(folder)), "")


def _run_options(variant: str | None, inputs: PathLike | Iterable[PathLike]) -> list[str]:
    folders = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    words = [] if variant is None else [f"--variant={variant}"]
    return words + [f"--inputs={os.fspath(folder)}" for folder in folders]


def explain(
    folder: PathLike, job: str, *, variant: str | None = None, inputs: PathLike | Iterable[PathLike] = ()
) -> str:
    """Says why one job of a stored run, or of a comparison's `variant`, waited and what slowed it down."""
    return command("explain", *_run_options(variant, inputs), "--", os.fspath(folder), job)


def zoom(
    folder: PathLike,
    *,
    variant: str | None = None,
    inputs: PathLike | Iterable[PathLike] = (),
    at: str | None = None,
    length: str | None = None,
    phases: str | None = None,
    fabric: str | None = None,
    set: Settings | None = None,
    out: PathLike | None = None,
    replace: bool = False,
) -> Results:
    """Simulates one moment of a stored run, or of a comparison's `variant`, packet by packet. `length` is --for."""
    words = _run_options(variant, inputs)
    options = {"at": at, "for": length, "phases": phases, "fabric": fabric}
    words += [f"--{flag}={value}" for flag, value in options.items() if value]
    return _results_of_program("zoom", words, [folder], set, out, replace)


def forecast(
    *files: PathLike,
    at: str | None = None,
    user: str | None = None,
    job: str | None = None,
    submit: str | None = None,
    horizon: str | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    set: Settings | None = None,
    out: PathLike | None = None,
    replace: bool = False,
) -> Results:
    """Tells when the waiting jobs of a Slurm queue will start. The table `starts` has a row for each."""
    options = {"at": at, "user": user, "job": job, "submit": submit, "horizon": horizon, "seeds": seeds, "seed": seed}
    words = [f"--{flag}={value}" for flag, value in options.items() if value is not None]
    return _results_of_program("forecast", words, files, set, out, replace)


def _results_of_program(
    name: str,
    options: list[str],
    paths: Iterable[PathLike],
    settings: Settings | None,
    out: PathLike | None,
    replace: bool,
) -> Results:
    words = options + [f"--set={key}={_yaml(value)}" for key, value in (settings or {}).items()]
    words += ["--replace"] if replace else []
    with tempfile.TemporaryDirectory() as scratch:
        written = _path(out) or scratch
        text = command(name, *words, f"--out={written}", "--", *(os.fspath(path) for path in paths))
        return Results(_core.read(written), text)


def example(name: str) -> Path:
    """The path of an example scenario, such as "demo", or of a folder of them, such as "gate"."""
    folder = Path(__file__).parent / "scenarios"
    for path in (folder / f"{name}.yaml", folder / name):
        if path.exists():
            return path
    raise _core.InputError(
        f"there is no example {name!r}. Use one of: {', '.join(sorted(p.stem for p in folder.iterdir()))}."
    )


def command(*words: object) -> str:
    """Runs any other command, such as command("topo", path, "--json"), and returns its output. It prints any notes."""
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise (_core.InputError if done.returncode == 2 else _core.RunError)((done.stdout + done.stderr).strip())
    for line in done.stderr.splitlines():
        if line.startswith("warning: "):
            _warn([line.removeprefix("warning: ")], stacklevel=2)
        else:
            print(line, file=sys.stderr)
    return done.stdout
