"""A simulator for shared GPU clusters: who waited, what slowed down, why, and what a useful GPU-hour cost."""

from tenantsim._core import InputError, RunError, View
from tenantsim.commands import check, command, compare, example, explain, forecast, open_results, run, sweep, zoom
from tenantsim.results import Findings, Results
from tenantsim.scheduling import Admission, Job, Placement, QueueOrder, Vacancy, VictimChoice

__all__ = [
    "Admission",
    "Findings",
    "InputError",
    "Job",
    "Placement",
    "QueueOrder",
    "Results",
    "RunError",
    "Vacancy",
    "VictimChoice",
    "View",
    "check",
    "command",
    "compare",
    "example",
    "explain",
    "forecast",
    "open_results",
    "run",
    "sweep",
    "zoom",
]
