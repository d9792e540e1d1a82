"""A scheduling rule in Python is swept, compared and gated, and sees what a C++ plug-in does."""

import dataclasses
import os
import pydoc
import re
import runpy
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from test_api import DRAWN, Shortest, batch, starts

import tenantsim as ts
from tenantsim.own_parts import OwnParts

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "plugin"
PAGE = (ROOT / "docs" / "reference" / "parts.md").read_text()
ROWS = [[cell.strip() for cell in line.split("|")[1:-1]] for line in PAGE.splitlines() if re.match(r"\|.*`", line)]
KINDS = {kind.__name__: kind for kind in (ts.Admission, ts.QueueOrder, ts.Placement, ts.VictimChoice)}
METHODS = [[cell.strip("`") for cell in row] for row in ROWS if row[0].strip("`") in (*KINDS, "any")]
FIELDS = [[*(cell.strip("`") for cell in row[:3]), row[3]] for row in ROWS if row[0].strip("`") not in (*KINDS, "any")]

Deadline = runpy.run_path(str(EXAMPLES / "deadline.py"))["Deadline"]
STRETCH = "scheduler.plugin.parameters.stretch"
# With a stretch above 1/9, c overtakes b.
THREE = batch(("a", 8, 0, 100), ("b", 8, 10, 100), ("c", 8, 20, 10))


def compiled(source, folder):
    """It is not linked to the library."""
    library = folder / "rule.so"
    subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", "-I", ROOT, source, "-o", library], check=True)
    return library


def test_a_rules_own_parameter_is_set_swept_and_compared():
    assert starts(ts.run(THREE, scheduler=Deadline, set={STRETCH: 0.1}))["c"] == 200
    assert starts(ts.run(THREE, scheduler=Deadline(0), set={STRETCH: 0.2}))["c"] == 100
    first_come, overtaken = (0 + 90 + 180) / 3, (0 + 100 + 80) / 3
    runs = ts.sweep(THREE, scheduler=Deadline, vary={STRETCH: "-0.1..0.3:0.1"}, seeds=1)["runs"]
    assert list(runs[STRETCH]) == [-0.1, 0, 0.1, 0.2, 0.3]
    assert list(runs["wait_s.mean"]) == [first_come] * 3 + [overtaken] * 2
    variants = {"plain": {}, "mine": {"parts": Deadline}, "mild": {"parts": Deadline, STRETCH: 0}}
    assert list(ts.compare(THREE, variants=variants, seeds=1)["runs"]["wait_s.mean"]) == [90, overtaken, 90]
    compared = ts.compare(THREE, scheduler=Deadline, vary={STRETCH: [0, 1]}, seeds=1)
    assert list(compared["runs"]["wait_s.mean"]) == [first_come, overtaken]
    stated = {**THREE, "scheduler": {"plugin": {"parameters": {"stretch": 0}}}, "checks": ["wait_s.mean <= 70s"]}
    assert not ts.check(stated, scheduler=Deadline, seeds=1)
    assert ts.check(stated, scheduler=Deadline, seeds=1, set={STRETCH: 1})


@pytest.mark.parametrize(
    ("values", "numbers"),
    [("1..3", [1, 2, 3]), ("0.0..1.0", [0, 0.25, 0.5, 0.75, 1]), ("30m..2h:x2", [1800, 3600, 7200])],
)
def test_a_parameters_range_has_the_type_of_its_text(values, numbers):
    assert list(ts.sweep(THREE, scheduler=Deadline, vary={STRETCH: values}, seeds=1)["runs"][STRETCH]) == numbers


def test_parameters_take_the_types_of_their_arguments():
    class Typed(Shortest):
        def __init__(self, count: int, wait_s: float, wait: timedelta, name="", strict=False, weight=1):
            self.got = count, wait_s, wait, name, strict, weight

    def given(scheduler=Typed, **changes):
        values = {"count": 3, "wait_s": "2h", "wait": "90m", "name": "7", "strict": "yes", "weight": 0.5, **changes}
        return ts.run(THREE, scheduler=scheduler, set={"scheduler.plugin.parameters": values}).parts[0].got

    assert given() == (3, 7200, timedelta(minutes=90), "7", True, 0.5)
    for changes, message in [
        ({"count": 1.5}, "count: .* whole number"),
        ({"wait": 5}, "wait: .* a time"),
        ({"wieght": 1}, "wieght: .* Use one of: count"),
        ({"scheduler": Typed(1, 1, timedelta())}, "Pass the class"),
    ]:
        with pytest.raises(ts.InputError, match=message):
            given(**changes)
    with pytest.raises(ts.InputError, match="count: it is missing"):
        ts.run(THREE, scheduler=Typed)
    with pytest.raises(ts.InputError, match=STRETCH):
        ts.sweep(THREE, scheduler=Deadline, vary={"stretch": [1, 2]})


def test_stored_results_are_not_simulated_again_without_the_rule(tmp_path):
    stored = tmp_path / "stored.yaml"
    results = ts.run(THREE, scheduler=Deadline, out=tmp_path / "run")
    stored.write_text(results.scenario)
    assert ts.explain(tmp_path / "run", "b").startswith("b of ")
    assert starts(ts.run(stored, scheduler=Deadline)) == starts(results)
    assert starts(ts.run(stored, set={"scheduler.plugin": None}))["c"] == 200
    for command in ("run", "validate"):
        with pytest.raises(ts.InputError, match="scheduler.plugin.file: it is missing"):
            ts.command(command, stored)
    with pytest.raises(ts.InputError, match="pass its class"):
        ts.command("run", stored, "--set", f"scheduler.plugin.file={EXAMPLES / 'deadline.py'}")
    ts.compare(THREE, variants={"plain": {}, "mine": {"parts": Deadline}}, seeds=1, out=tmp_path / "both")
    assert ts.explain(tmp_path / "both", "b", variant="plain").startswith("b of ")
    with pytest.raises(ts.InputError, match="written in Python"):
        ts.explain(tmp_path / "both", "b", variant="mine")


def test_shards_give_the_whole_sweep(tmp_path):
    study = {"scheduler": Deadline, "vary": {STRETCH: [0, 1]}, "seeds": 2}
    assert ts.sweep(DRAWN, **study, shard="0/2", out=tmp_path).summary["missing"] == 2
    assert ts.sweep(DRAWN, **study, shard="1/2", out=tmp_path)["runs"].equals(ts.sweep(DRAWN, **study)["runs"])


def test_an_order_is_obeyed_under_slurm_and_refused_under_kueue():
    slurm = {"scheduler.policy": "multifactor", "scheduler.slurm": {}}
    plain, own = (starts(ts.run(THREE, set=slurm, scheduler=scheduler)) for scheduler in (None, Shortest))
    assert plain["b"] < plain["c"] and own["c"] < own["b"]
    with pytest.raises(ts.InputError, match="Kueue orders its own queues"):
        ts.run(THREE, set={"scheduler.kueue": {}}, scheduler=Shortest)


def test_a_part_that_would_be_ignored_is_refused():
    for bases, members, message in [
        ((ts.QueueOrder,), {"rnak": lambda self, job: 0}, "rank"),
        ((Shortest, ts.Admission), {"holds": lambda self, job: True}, "several kinds"),
        ((ts.VictimChoice,), {"may_evict": lambda self, blocked, victim: True}, "needs the method rank"),
    ]:
        with pytest.raises(TypeError, match=message):
            ts.run(THREE, scheduler=type("Mine", bases, members))


def test_the_class_attributes_of_parts_have_an_effect():
    class Counting(ts.QueueOrder):
        calls = 0

        def current_rank(self, job):
            self.calls += 1
            return job.submit_s

    class Last(ts.Placement):
        def place(self, job, vacancies):
            return [(vacancies[-1].node, job.gpus)]

    def run(scenario, base, **members):
        return ts.run(scenario, scheduler=type("Mine", (base,), members))

    queue = batch(*((f"a{i}", 8, i, 100) for i in range(30)))
    every, first = (run(queue, Counting, keeps_order_within_account=keeps) for keeps in (False, True))
    assert starts(every) == starts(first) and first.parts[0].calls < every.parts[0].calls / 3
    urgent = batch(("a", 8, 0, 100), ("b", 8, 10, 100), ("c", 8, 20, 10))
    urgent["workload"]["jobs"][1]["priority"] = 5
    assert [starts(run(urgent, Shortest, weighs_priority=weighs))["c"] for weighs in (False, True)] == [200, 100]
    racks = {**batch(("a", 4, 0, 100)), "pools": {"main": {"nodes": 36, "node": "gb200-nvl72"}}}
    assert [run(racks, Last, prefers_racks=prefers)["spans"].node[0] for prefers in (True, False)] == [35, 0]


def test_any_change_in_a_rule_changes_its_fingerprint():
    source = """
import numpy as np, threading, tenantsim as ts
SCALE, unused, gpus, lock = {scale}, {unused}, {unused}, threading.Lock()
def helper(job): return job.gpus + {offset}
class Table:
    def __init__(self): self.names = set("{names}")
table = Table()
class Order(ts.QueueOrder):
    WEIGHTS = np.array([{weight}])
    def __init__(self, default={default}): self.key = lambda job: {sign} * job.gpus
    def rank(self, job):
        with lock: return sum(SCALE * helper(job) for name in table.names)
"""
    usual = {"scale": 1, "unused": 1, "offset": 1, "names": "abc", "weight": 1, "default": 1, "sign": 1}

    def fingerprint(**changes):
        scope = {"__name__": "__main__"}
        exec(source.format(**usual | changes), scope)
        return OwnParts(scope["Order"]).fingerprint()

    assert fingerprint() == fingerprint(unused=2)
    assert len({fingerprint(**{name: 2}) for name in usual}) == len(usual)


def test_a_sweep_resumes_in_another_process(tmp_path):
    script = (
        "import tenantsim as ts; from deadline import Deadline;"
        f"ts.sweep({THREE}, scheduler=Deadline, vary={{{STRETCH!r}: [0, 1]}}, seeds=1, out={str(tmp_path)!r})"
    )
    for expected in ("", "2 runs were there already"):
        done = subprocess.run([sys.executable, "-Bc", script], cwd=EXAMPLES, capture_output=True, text=True, check=True)
        assert expected in done.stderr


def test_the_example_gate_exits_and_reports_as_the_command_does(tmp_path):
    def gate(stretch, *flags):
        (tmp_path / "s.yaml").write_text(str({**THREE, "scheduler": {"plugin": {"parameters": {"stretch": stretch}}}}))
        words = [sys.executable, "-B", EXAMPLES / "gate.py", "s.yaml", "baseline.json", *flags]
        status = subprocess.run(words, cwd=tmp_path, capture_output=True, check=False).returncode
        return status, (tmp_path / "gate.xml").read_text(), (tmp_path / "gate.md").read_text()

    assert gate(1, "--update")[0] == gate(2)[0] == 0
    status, junit, markdown = gate(0)
    assert status == 1 and "<failure" in junit and "wait_s.mean within 5%" in markdown
    status, junit, _ = gate("much")
    assert status != 0 and "<error" in junit and "does not fit" in junit
    (tmp_path / "baseline.json").unlink()
    assert gate(1)[0] == 2


def test_check_takes_a_seed_and_has_the_commands_exit_status():
    means = [ts.run(DRAWN, seed=seed).summary["wait_s"]["mean"] for seed in (7, 8)]
    findings = ts.check({**DRAWN, "checks": [f"wait_s.mean <= {np.mean(means):.0f}s"]}, seed=7, seeds=2)
    assert findings.table["mean"][0] == pytest.approx(np.mean(means))
    assert findings.exit_status == 3


def test_the_port_to_cpp_gives_the_same_results(tmp_path):
    study = {"vary": {STRETCH: [0, 4]}, "seeds": 2}
    ported = ts.sweep(DRAWN, set={"scheduler.plugin.file": compiled(EXAMPLES / "deadline.cpp", tmp_path)}, **study)
    assert ported["runs"].equals(ts.sweep(DRAWN, scheduler=Deadline, **study)["runs"])
    assert ported["runs"].groupby(STRETCH)["wait_s.mean"].mean().nunique() == 2


def public(owner):
    return {name for name in dir(owner) if name[0] != "_"}


def test_the_page_and_help_cover_all_of_python():
    fields = {"job": ts.Job, "view": ts.View, "vacancy": ts.Vacancy}
    for variable, owner in fields.items():
        listed = {re.split(r"[.(]", row[0])[1]: row[3] for row in FIELDS if row[0].startswith(f"{variable}.")}
        assert listed.keys() == public(owner) - public(tuple)
        shown = pydoc.plain(pydoc.render_doc(owner))
        for name, meaning in listed.items():
            if owner is ts.View:
                assert getattr(owner, name).__doc__.strip().endswith("."), name
            else:
                assert meaning.startswith(re.search(rf" {name}: (\D.*\.)\n", shown)[1]), name
    for name, kind in KINDS.items():
        assert {row[1].split("(")[0] for row in METHODS if row[0] in (name, "any") and row[1]} == public(kind)
        assert all(getattr(kind, hook).__doc__ for hook in kind._hooks())


def test_the_page_covers_all_of_the_cpp_interface():
    header = (ROOT / "models" / "scheduler" / "parts.hpp").read_text()
    assert [name for name in re.findall(r"virtual [^(~]* (\w+)\(", header) if f"{name}(" not in PAGE] == []
    for variable, struct in (("status", "JobStatus"), ("running", "RunningJob"), ("vacancies", "Vacancies")):
        body = re.search(rf"struct {struct}\b.*?\n(.*?)\n}};", header, re.DOTALL)[1]
        members = re.findall(r"^  [^/;=]* (\w+)(?: = \w+)?;", body, re.MULTILINE)
        assert members and [name for name in members if f"{variable}.{name}" not in PAGE] == []


LOGGING_PLUGIN = """
#include <fstream>
#include <numeric>
#include "models/scheduler/plugin.hpp"
using namespace tenantsim;

std::ofstream out;
void show(const auto& value) { out << value; }
void show(const std::string& text) { out << '"' << text << '"'; }
void show(Duration time) { out << time.seconds(); }
void show(JobClass kind) { show(std::string(std::array{"batch", "interactive", "emergency", "replica"}[int(kind)])); }
void show(const Holding& holding) { out << '(' << holding.node.value() << ',' << holding.gpus << ')'; }
template <class T> void show(const std::vector<T>& items) {
  out << '(';
  for (const T& item : items) show(item), out << ',';
  out << ')';
}
#define HAS_TYPE(value, ...) static_assert(std::is_same_v<std::decay_t<decltype(value)>, __VA_ARGS__>);
#define SHOW(value) show(value), out << ',';
OVERRIDES

struct Logger : Placement {
  std::vector<NodeShare> place(const Job& job, Vacancies vacancies) override {
    std::vector<NodeShare> shares;
    for (NodeId node(0); node.value() < 4; node = NodeId(node.value() + 1)) {
      if (!view->cluster().layout()[job.pool].contains(node) || vacancies.nodes.free_gpus(node) == 0) continue;
      IN_PLACE
      out << '\\n';
    }
    vacancies.nodes.each_with(8, [&](NodeId node) {
      shares.push_back({node, std::min(8, job.gpus)});
      return 8 * std::ssize(shares) < job.gpus;
    });
    return shares;
  }
  void started(const RunningJob& running) override {
    NAMES
    const int group = 0;
    const Time time;
    IN_STARTED
    out << std::endl;
  }
};
TENANTSIM_PLUGIN(plugin) {
  out.open(plugin.parameter("log", std::string()));
  out.precision(17);
  plugin.use(std::make_unique<Logger>());
}
"""


def test_each_row_of_the_page_compiles_and_gives_the_same_in_both_languages(tmp_path):
    of_nodes = [row for row in FIELDS if row[1].startswith(("node.", "vacancies."))]
    of_jobs = [row for row in FIELDS if row not in of_nodes]

    def has_value(row):
        return row[0] and row[2] != "void"

    def cpp(rows):
        return "\n".join(f"HAS_TYPE({row[1]}, {row[2]})" + f" SHOW({row[1]})" * bool(has_value(row)) for row in rows)

    overrides = [
        f"struct T{i} : {row[0].replace('any', 'Part')} {{ {row[2]} override; }};" for i, row in enumerate(METHODS)
    ]
    source = LOGGING_PLUGIN.replace("OVERRIDES", "\n".join(overrides)).replace("IN_PLACE", cpp(of_nodes))
    source = source.replace("NAMES", re.search(r"```cpp\n(.*?)```", PAGE, re.DOTALL)[1])
    (tmp_path / "logger.cpp").write_text(source.replace("IN_STARTED", cpp(of_jobs)))

    class Logger(ts.Placement):
        def __init__(self):
            self.log = []

        def show(self, rows, **names):
            self.log.append(tuple(eval(row[0], names) for row in rows if has_value(row)))

        def place(self, job, vacancies):
            for vacancy in vacancies:
                self.show(of_nodes, vacancy=vacancy)
            empty = [(vacancy.node, min(8, job.gpus)) for vacancy in vacancies if vacancy.free == 8]
            return empty[: -(-job.gpus // 8)]

        def started(self, job):
            self.show(of_jobs, job=job, view=self.view, tenant=job.tenant, pool=job.pool, group=0)

    jobs = [
        {"id": "long", "tenant": "a", "user": "u", "project": "p", "gpus": 32, "runtime": "2h", "limit": "3h"},
        {"id": "urgent", "tenant": "b", "class": "emergency", "gpus": 8, "submit": "10m", "runtime": "7m"},
        {"id": "shaped", "tenant": "a", "gpus": 6, "node_count": 2, "priority": 3, "submit": "12m", "runtime": "3m"},
        {"id": "part", "tenant": "b", "gpus": 1, "fraction": 0.5, "submit": "13m", "runtime": "1m"},
        {"id": "later", "tenant": "a", "gpus": 32, "submit": "14m", "runtime": "1m"},
    ]
    scenario = {
        "pools": {"main": {"nodes": 4}},
        "topology": {"kind": "leaf-spine", "nodes_per_leaf": 2},
        "fabric": {"fidelity": "none"},
        "scheduler": {"preemption": {"progress": "kept", "cost": "20s"}},
        "tenants": {"a": {"share": 3}},
        "workload": {"jobs": jobs},
    }
    log = tmp_path / "log"
    plugin = {"file": compiled(tmp_path / "logger.cpp", tmp_path), "parameters": {"log": os.fspath(log)}}
    ts.run(scenario, set={"scheduler.plugin": plugin})
    seen = ts.run(scenario, scheduler=Logger).parts[0].log
    assert [eval(line) for line in log.read_text().splitlines()] == seen
    assert (3, 8, 8, 1, 0) in seen
    again = [ts.Job(*row[: len(dataclasses.fields(ts.Job))]) for row in seen if row[0] == "long"][1]
    assert (again.queued_at_s, again.attained_s, again.done_s, again.limit_s) == (600, 600, 600, 10800 - 600 + 20)


def test_a_job_is_in_the_pool_where_it_runs():
    class Pools(ts.Admission):
        def __init__(self):
            self.pools = []

        def started(self, job):
            self.pools.append(job.pool)

    scenario = {**batch(("a", 8, 0, 100), ("b", 8, 1, 100)), "pools": {"main": {"nodes": 1}, "more": {"nodes": 1}}}
    assert ts.run(scenario, set={"scheduler.fallback.main": "more"}, scheduler=Pools).parts[0].pools == ["main", "more"]
