"""Checks a Python rule as `tenantsim check` does a plug-in: python gate.py SCENARIOS BASELINE [--update]"""

import sys

from deadline import Deadline

import tenantsim as ts

scenarios, baseline, *flags = sys.argv[1:]
findings = ts.check(
    scenarios, scheduler=Deadline, baseline=baseline, update="--update" in flags, junit="gate.xml", markdown="gate.md"
)
print(findings)
sys.exit(findings.exit_status)
