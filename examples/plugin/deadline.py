"""A queue order that lets short jobs go first, without starving long ones. deadline.cpp is the same rule in C++."""

from dataclasses import dataclass

import tenantsim as ts


@dataclass
class Deadline(ts.QueueOrder):
    stretch: float = 1  # 0 is first come, first served. A large value is shortest first.

    def rank(self, job: ts.Job) -> float:
        return job.submit_s + self.stretch * job.limit_s
