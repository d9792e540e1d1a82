"""The commands, as functions. A scenario is a file's path, or a dict whose paths are relative to the working folder."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tenantsim import _core
from tenantsim.results import Findings, Results, print_note
from tenantsim.scheduling import Scheduler, fingerprint, instances, maker

PROGRAM = Path(__file__).parent / "bin" / "tenantsim"

Place = str | os.PathLike[str]
Scenario = Place | Mapping[str, Any]
Settings = Mapping[str, Any]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)


def _yaml(value: Any) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False, indent=None)


def _listed(values: Iterable[Any]) -> str:
    """As --vary takes them."""
    return values if isinstance(values, str) else ",".join(v if isinstance(v, str) else _yaml(v) for v in values)


def _source(scenario: Scenario, settings: Settings | None, more: Settings) -> _core.Source:
    changes = [*(settings or {}).items(), *((key, value) for key, value in more.items() if value is not None)]
    pairs = [(key, _yaml(value)) for key, value in changes]
    if isinstance(scenario, Mapping):
        return _core.Source("scenario", _yaml(scenario), pairs)
    return _core.Source(os.fspath(scenario), None, pairs)


def _path(place: Place | None) -> str | None:
    return None if place is None else os.fspath(place)


def _folder(out: Place | None, source: _core.Source, replace: bool, *, for_sweep: bool = False) -> _core.Folder | None:
    """Refuses a place before the run, as --out does."""
    if out is None and replace:
        raise _core.InputError("`replace` is about the files of `out`. Give `out` too.")
    return None if out is None else _core.Folder(os.fspath(out), source, for_sweep, replace)


def _failure(message: str, results: Results) -> _core.RunError:
    error = _core.RunError(f"{message} The answer is in this error's `results`.")
    error.results = results
    return error


def _stored(folder: _core.Folder | None, answer: tuple[_core.Stored, str]) -> Results:
    results = Results(*answer)
    try:
        print_note(folder.store(answer[0]) if folder else "")
    except _core.RunError as error:
        raise _failure(str(error), results) from None
    return results


def _check_counts(seeds: int | None, jobs: int) -> None:
    if not (seeds is None or 1 <= seeds <= 1000) or not 0 <= jobs <= 1024:
        raise _core.InputError("seeds must be from 1 to 1,000, and jobs from 0 (one a core) to 1,024.")


def run(
    scenario: Scenario,
    *,
    set: Settings | None = None,
    seed: int | None = None,
    scheduler: Scheduler | None = None,
    out: Place | None = None,
    replace: bool = False,
) -> Results:
    """Plays a scenario once. `set` has dotted keys, as --set does."""
    source = _source(scenario, set, {"seed": seed})
    folder = _folder(out, source, replace)
    return _stored(folder, _core.run(source, maker(instances(scheduler))))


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
    jobs: int = 0,
    out: Place | None = None,
    replace: bool = False,
) -> Results:
    """Plays the same jobs on each design. A variant's key "parts" gives it a scheduler of its own."""
    _check_counts(seeds, jobs)
    makers = {"": maker(instances(scheduler))}
    designs = {name: dict(settings) for name, settings in (variants or {}).items()}
    makers |= {
        name: maker(instances(settings.pop("parts"))) for name, settings in designs.items() if "parts" in settings
    }
    if vary and variants:
        raise _core.InputError("give `vary` or `variants`, and not both.")
    axes = [f"{key}={_listed(values)}" for key, values in (vary or {}).items()]
    cleared = {**(set or {}), **({"variants": None} if designs else {})}
    source = _source(scenario, cleared, {"seed": seed, "variants": designs or None})
    folder = _folder(out, source, replace)
    return _stored(folder, _core.compare(source, makers, axes, seeds, jobs, sensitivity))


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
    out: Place | None = None,
    replace: bool = False,
) -> Results:
    """Plays each point. A key has a list, or a range such as "16..64:16". With `out`, it resumes if it was stopped."""
    _check_counts(seeds, jobs)
    study = {
        "vary": vary,
        "samples": samples,
        "seeds": seeds,
        "precision": precision,
        "max_seeds": max_seeds,
        "metrics": metrics,
    }
    source = _source(scenario, set, {"seed": seed, **{f"study.{key}": value for key, value in study.items()}})
    parts = instances(scheduler)
    folder = _folder(out, source, replace, for_sweep=True)
    with tempfile.TemporaryDirectory() as scratch:
        answer = _core.sweep(source, _path(out) or scratch, maker(parts), fingerprint(parts if out else []), jobs)
    results = _stored(folder, answer)
    if not results.summary["points"]:
        raise _core.RunError(results.warnings[-1])
    if results.summary["failed"]:
        raise _failure(f"{results.summary['failed']} of the sweep's runs failed, so it is not whole.", results)
    return results


def check(
    scenario: Scenario,
    *,
    baseline: Place | None = None,
    update: bool = False,
    set: Settings | None = None,
    seeds: int | None = None,
    scheduler: Scheduler | None = None,
    jobs: int = 0,
) -> Findings:
    """Judges the checks of a scenario or a folder of them, and compares with a baseline or writes it."""
    _check_counts(seeds, jobs)
    source = _source(scenario, set, {})
    return Findings(_core.check(source, _path(baseline), update, maker(instances(scheduler)), seeds or 0, jobs))


def open_results(folder: Place) -> Results:
    """Any folder that --out wrote, of any version, and a sweep even before it has ended."""
    return Results(_core.read(os.fspath(folder)), "")


def example(name: str) -> Path:
    """An example scenario, such as "demo", or a folder of them, such as "gate"."""
    folder = Path(__file__).parent / "scenarios"
    for path in (folder / f"{name}.yaml", folder / name):
        if path.exists():
            return path
    raise _core.InputError(
        f"there is no example {name!r}. Use one of: {', '.join(sorted(p.stem for p in folder.iterdir()))}."
    )


def command(*words: object) -> str:
    """Runs any other command, such as command("topo", path, "--json"), and gives what it prints."""
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise (_core.InputError if done.returncode == 2 else _core.RunError)((done.stdout + done.stderr).strip())
    return done.stdout
