"""Checks a Python rule as `tenantsim check` does a plug-in: python gate.py SCENARIOS BASELINE [--update]"""

import sys

from deadline import Deadline

import tenantsim as ts

scenarios, baseline, *flags = sys.argv[1:]
update = "--update" in flags
try:
    findings = ts.check(
        scenarios, scheduler=Deadline, baseline=baseline, update=update, junit="gate.xml", markdown="gate.md"
    )
except ts.InputError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
print(findings)
sys.exit(findings.exit_status)
