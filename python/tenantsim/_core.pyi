from collections.abc import Callable

from tenantsim.results import Results

class InputError(ValueError): ...

class RunError(RuntimeError):
    results: Results
    """Only where there is an answer all the same: a write failed, or some runs of a sweep did."""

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

class Source:
    def __init__(self, name: str, text: str | None, set: list[tuple[str, str]], /) -> None: ...

class Stored:
    command: str
    scenario: str
    summary: str
    def table_names(self) -> list[str]: ...
    def columns(self, table: str, /) -> list[tuple[str, str, str, bytes, list[str]]]: ...
    def write_report(self, path: str, /) -> str: ...

class Folder:
    def __init__(self, out: str, source: Source, for_sweep: bool, replace: bool, /) -> None: ...
    def store(self, results: Stored, /) -> str:
        """Gives a note if earlier results were moved aside."""

_Parts = Callable[[], dict[str, object]] | None

def run(source: Source, parts: _Parts, /) -> tuple[Stored, str]: ...
def compare(
    source: Source,
    parts: dict[str, _Parts],
    vary: list[str],
    seeds: int,
    jobs: int,
    sensitivity: bool,
    /,
) -> tuple[Stored, str]: ...
def sweep(source: Source, out: str, parts: _Parts, salt: str, jobs: int, /) -> tuple[Stored, str]: ...
def check(
    source: Source, baseline: str | None, update: bool, parts: _Parts, seeds: int, jobs: int, /
) -> dict[str, str]: ...
def read(folder: str, /) -> Stored: ...
def estimate(metric: str, design: Callable[[str], list[float]], /) -> list[float]: ...
def magnitude(text: str, /) -> float | None: ...
