from collections.abc import Callable

from tenantsim.results import Results

MAX_AUDIT_MOMENTS: int

class InputError(ValueError): ...

class RunError(RuntimeError):
    results: Results
    """Set only if there are results despite the error: writing them failed, or some runs of a sweep did."""

class Job:
    """What a scheduler knows of a job. Its true runtime is not among that."""

    id: str
    tenant: str
    user: str
    project: str
    pool: str
    gpus: int
    priority: int
    submit_s: float
    limit_s: float
    """What is left of the user's estimate."""
    attained_s: float
    """The time that earlier attempts ran."""
    start_s: float | None
    """Of the current attempt, if it runs."""

class View:
    @property
    def now_s(self) -> float: ...
    @property
    def free_gpus(self) -> int: ...
    def wake_at(self, time_s: float, /) -> None:
        """Asks for a scheduling pass at a later time."""
    def held_gpus(self, tenant: str, /) -> int: ...
    def usage(self, tenant: str, /) -> float:
        """GPU-seconds, decayed with scheduler.half_life."""

class ScenarioInput:
    def __init__(self, path: str, text: str | None, settings: list[tuple[str, str]], /) -> None: ...

class OutputOptions:
    def __init__(self, folder: str | None, replace: bool, /) -> None: ...

class Stored:
    @property
    def command(self) -> str: ...
    @property
    def scenario(self) -> str: ...
    @property
    def summary(self) -> str: ...
    def table_names(self) -> list[str]: ...
    def columns(self, table: str, /) -> list[tuple[str, str, str, bytes, list[str]]]: ...
    def text(self) -> str: ...
    def markdown(self) -> str: ...
    def write_report(self, path: str, /) -> str: ...
    def write(self) -> str:
        """Writes the results folder, if the command was given one. Returns a note if earlier files were moved aside."""

_Parts = Callable[[], dict[str, object]] | None

def run(scenario: ScenarioInput, output: OutputOptions, parts: _Parts, /) -> Stored: ...
def compare(
    scenario: ScenarioInput,
    output: OutputOptions,
    parts: _Parts,
    parts_of_variant: dict[str, _Parts],
    vary: list[str],
    seeds: int,
    jobs: int,
    sensitivity: bool,
    audit: int | None,
    /,
) -> Stored: ...
def sweep(
    scenario: ScenarioInput, output: OutputOptions, scratch: str, parts: _Parts, fingerprint: str, jobs: int, /
) -> tuple[Stored, str]: ...
def check(
    scenario: ScenarioInput, baseline: str | None, update: bool, parts: _Parts, seeds: int, jobs: int, /
) -> dict[str, str]: ...
def read(folder: str, /) -> Stored: ...
def estimate(metric: str, design: Callable[[str], list[float]], /) -> list[float]: ...
def magnitude(text: str, /) -> float | None: ...
