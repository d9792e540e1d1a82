# Checks a Python scheduling rule on each pull request. Copy this file to .github/workflows/ in a repository that has:
#   gate.py              examples/plugin/gate.py, changed to import your rule
#   gate/*.yaml          scenarios, such as those that `tenantsim init --example gate/starvation` writes
#   gate/baseline.json   written on the main branch by the `python gate.py` command below, with --update
# Set the repository variable TENANTSIM_WHEEL to the URL of a tenantsim wheel.
name: scheduling gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install tenantsim
        env:
          WHEEL: ${{ vars.TENANTSIM_WHEEL }}
        run: pip install "$WHEEL"
      - name: Check the rule
        run: python gate.py gate gate/baseline.json
      - name: Show the findings
        if: always() && hashFiles('gate.md') != ''
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
