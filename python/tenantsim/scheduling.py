"""The four parts of scheduling, to subclass. A part proposes, and the scheduler checks what it proposes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tenantsim._core import View


@dataclass(frozen=True, slots=True)
class Job:
    """A job as the scheduler knows it at one moment. Times are in seconds, and instants count from the run's start.

    `refusal` and `place` see it as it was submitted, without its earlier attempts.

    id: Its name in the table `jobs`.
    tenant: Its tenant's name.
    user: Its user's name, or "".
    project: Its project's name, or "".
    pool: The pool that it runs in or, while it waits, the one that it asks for.
    job_class: "batch", "interactive", "emergency", or "replica" for one that an autoscaling service adds.
    gpus: How many GPUs it needs.
    fraction: The share of its GPU that a single-GPU job needs, and otherwise 1.
    shape: Its GPUs on each node, largest first, if it fixes its node count. Otherwise empty.
    priority: A job of a higher priority goes first, whatever its rank.
    submit_s: When it was submitted.
    queued_at_s: When it was submitted, or last returned to the queue.
    limit_s: The time limit of its current or next attempt. If it states no limit, this comes from its true runtime.
    states_limit: Whether it states a limit.
    runtime_s: Its true runtime on an ideal network, which a real scheduler does not know.
    attained_s: How long its earlier attempts ran. An eviction or a fault ends an attempt.
    done_s: The work that it keeps from those attempts.
    key: A number that is the same for this job in every run, to seed random choices with.
    start_s: When its current attempt began, which is negative if that was before the run. None unless it is running.
    nodes: Pairs of a node and the GPUs that it holds there. Empty unless it is running.
    """

    # The extension module passes these by position.
    id: str = ""
    tenant: str = ""
    user: str = ""
    project: str = ""
    pool: str = ""
    job_class: str = "batch"
    gpus: int = 1
    fraction: float = 1
    shape: tuple[int, ...] = ()
    priority: int = 0
    submit_s: float = 0
    queued_at_s: float = 0
    limit_s: float = 0
    states_limit: bool = False
    runtime_s: float = 0
    attained_s: float = 0
    done_s: float = 0
    key: int = 0
    start_s: float | None = None
    nodes: tuple[tuple[int, int], ...] = ()


class Vacancy(NamedTuple):
    """A node that has free GPUs, and that the job may use.

    node: Its number, counting from 0 across all pools.
    free: Its free GPUs.
    gpus: All its GPUs.
    group: Nodes of one group are under the same leaf switches.
    pod: Its pod of the topology.
    """

    node: int
    free: int
    gpus: int
    group: int
    pod: int


class Part:
    """Each run gets its own part, so a part may keep state in `self`. `self.view` is a `View` of the scheduler.

    The arguments of a part's class can be set and swept as `scheduler.plugin.parameters.NAME`.
    """

    _role: ClassVar[str]
    view: View

    def before_pass(self) -> None:
        """Called at the start of each scheduling pass, including those that `view.wake_at` asked for."""

    def started(self, job: Job) -> None:
        """The job has been given its GPUs."""

    def stopped(self, job: Job) -> None:
        """The job has ended, been evicted, or been stopped by a fault."""

    @classmethod
    def _hooks(cls) -> set[str]:
        ours = (own for own in cls.__mro__ if own.__module__ == __name__)
        return {name for own in ours for name, value in vars(own).items() if name[0] != "_" and callable(value)}

    @classmethod
    def _overridden(cls) -> set[str]:
        return cls._hooks() & {name for own in cls.__mro__ if own.__module__ != __name__ for name in vars(own)}

    def _methods(self) -> dict[str, Callable[..., object]]:
        return {name: getattr(self, name) for name in self._overridden()}


class Admission(Part):
    """Refuses or delays jobs. The quotas apply as well. See `Job` and `View` for what it can read."""

    _role = "admission"

    def refusal(self, job: Job) -> str | None:
        """Why a job that has just arrived can never run, if that is so."""
        return None

    def holds(self, job: Job) -> bool:
        """Whether a waiting job must not start yet. A held job does not block the jobs behind it."""
        return False


class QueueOrder(Part):
    """The job with the lowest rank goes first, and ties go to the earlier submit. Emergency jobs, and then jobs of a
    higher priority, go first whatever their ranks. See `Job` and `View` for what it can read.

    keeps_order_within_account: Set it if jobs of one account, size and priority always stay in the order of `rank`.
        `current_rank` is then called only for the first of them, which is much faster in a long queue.
    weighs_priority: Set it if the rank includes the job's priority, so that a higher one does not always go first.
    """

    _role = "order"
    keeps_order_within_account: ClassVar[bool] = False
    weighs_priority: ClassVar[bool] = False

    def rank(self, job: Job) -> float:
        """Asked when a job joins the queue."""
        return 0

    def current_rank(self, job: Job) -> float:
        """For an order that changes with time. It is called for every waiting job in each pass."""
        return self.rank(job)

    def running_rank(self, job: Job) -> float | None:
        """For an order that preempts: a waiting job of a lower rank may evict this one. None protects it."""
        return None


class Placement(Part):
    """Chooses a job's GPUs from the free ones. See `Job`, `Vacancy` and `View` for what it can read.

    prefers_racks: In NVLink racks, the choice of `place` is only a preference. Set this to False to have none.
    """

    _role = "placement"
    prefers_racks: ClassVar[bool] = True

    def place(self, job: Job, vacancies: Sequence[Vacancy]) -> Sequence[tuple[int, int]]:
        """Each node with the GPUs to take there: whole nodes, and one more for the rest. Asked only if the job fits."""
        raise NotImplementedError("a Placement needs a method place")


class VictimChoice(Part):
    """Chooses the running jobs to preempt. See `Job` and `View` for what it can read."""

    _role = "victims"

    def rank(self, job: Job) -> float:
        """Among the jobs that may be evicted, the lowest rank goes first."""
        raise NotImplementedError("a VictimChoice needs a method rank")

    def may_evict(self, blocked: Job, victim: Job) -> bool:
        """Return True to let the first job of a queue evict `victim`, where quotas and the policy would not."""
        return False
