import io
import json
import os
import resource
import signal
import threading
from datetime import timedelta
from pathlib import Path

import h5py
import matplotlib
import numpy as np
import pandas as pd
import pytest

import tenantsim as ts

matplotlib.use("Agg")

DATA = Path(__file__).parents[2] / "tests" / "data"
DRAWN = {"duration": "2d", "pools": {"main": {"nodes": 4}}, "workload": {"load": 0.8}}
ENDLESS = {"duration": "300d", "pools": {"main": {"nodes": 512}}, "workload": {"load": 0.9}}


def batch(*jobs, nodes=1, **more):
    listed = [
        {"id": name, "tenant": name[0], "gpus": gpus, "submit": f"{at}s", "runtime": f"{length}s"}
        for name, gpus, at, length in jobs
    ]
    return {
        "pools": {"main": {"nodes": nodes}},
        "fabric": {"fidelity": "none"},
        "scheduler": {"policy": "fifo"},
        "workload": {"jobs": listed},
        **more,
    }


def starts(results):
    return results["jobs"].set_index("id").start_s.to_dict()


def test_a_sweep_of_fixed_jobs_has_no_intervals():
    swept = ts.sweep(batch(("a", 8, 0, 100), ("b", 8, 0, 100)), vary={"pools.main.nodes": [1, 2]}, seeds=3)
    waits = swept.estimates("wait_s.mean")["wait_s.mean"]
    assert waits["mean"].tolist() == [50, 0]
    assert waits[["low", "high"]].isna().all(axis=None)
    swept.plot("wait_s.mean")


class Shortest(ts.QueueOrder):
    def rank(self, job):
        return job.limit_s


def test_a_dict_gives_what_the_command_gives(tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text(json.dumps(DRAWN))
    expected = json.loads(ts.command("run", path, "--seed", 3, "--set", "pools.main.nodes=5", "--json"))
    assert ts.run(DRAWN, seed=3, set={"pools.main.nodes": np.int64(5)}).summary == expected
    assert ts.compare(path, seeds=2).summary == json.loads(ts.command("compare", path, "--seeds", 2, "--json"))


def test_results_print_as_the_command_does(tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text(json.dumps(DRAWN))
    results = ts.run(path, out=tmp_path / "out")
    assert repr(results) == ts.command("run", path)
    assert results.markdown == ts.command("report", tmp_path / "out", "--markdown")
    with pytest.raises(ts.InputError, match="--replace applies only"):
        ts.run(path, replace=True)


def test_bad_input_raises_with_its_fix():
    with pytest.raises(ts.InputError, match='Did you mean "duration"'):
        ts.run({**DRAWN, "duraton": "1d"})
    with pytest.raises(KeyError, match="jobs"):
        ts.run(DRAWN)["job"]


def test_h5py_reads_the_documented_layout(tmp_path):
    jobs = ts.run(DRAWN, out=tmp_path)["jobs"]
    with h5py.File(tmp_path / "results.h5") as file:
        assert list(file["labels/jobs/tenant"].asstr()[:][file["tables/jobs/tenant"][:]]) == list(jobs.tenant)
        assert np.array_equal(file["tables/jobs/submit_ns"][:] / 1e9, jobs.submit_s)
    assert ts.open_results(tmp_path)["jobs"].equals(jobs)
    assert jobs.end_s.isna().sum() == (~jobs.state.isin(["completed", "rejected"])).sum()


def test_results_of_the_first_format_open():
    results = ts.open_results(DATA / "results-v1.h5")
    assert results["attempts"].end_s[0] == 7201.889648438
    assert len(results["jobs"]) == 3


def test_a_python_order_equals_the_built_in_one():
    own = ts.run(DRAWN, set={"scheduler.policy": "fifo"}, scheduler=Shortest)
    assert own.summary == ts.run(DRAWN, set={"scheduler.policy": "sjf"}).summary
    assert own.summary != ts.run(DRAWN, set={"scheduler.policy": "fifo"}).summary


def test_an_order_can_move_and_preempt():
    class LeastUsed(ts.QueueOrder):
        def current_rank(self, job):
            return self.view.usage(job.tenant)

    class ShortestLeft(Shortest):
        def running_rank(self, job):
            return job.limit_s - (self.view.now_s - job.start_s)

    assert starts(ts.run(batch(("a1", 8, 0, 10), ("a2", 8, 1, 10), ("b", 8, 2, 10)), scheduler=LeastUsed)) == {
        "a1": 0,
        "b": 10,
        "a2": 20,
    }
    assert starts(ts.run(batch(("a", 8, 0, 1000), ("b", 8, 5, 10)), scheduler=ShortestLeft))["b"] == 5


def test_admission_refuses_holds_and_sets_timers():
    class NotBeforeNoon(ts.Admission):
        def refusal(self, job):
            return "too wide" if job.gpus > 4 else None

        def holds(self, job):
            self.view.wake_at(100)
            return self.view.now_s < 100

    jobs = ts.run(batch(("a", 8, 0, 10), ("b", 1, 0, 10)), scheduler=NotBeforeNoon)["jobs"]
    assert list(jobs.reason) == ["too wide", ""]
    assert jobs.start_s[1] == 100


def test_a_placement_is_obeyed_and_checked():
    class Last(ts.Placement):
        def place(self, job, vacancies):
            return [(vacancies[-1].node, job.gpus)]

    class Nowhere(ts.Placement):
        def place(self, job, vacancies):
            return [(99, job.gpus)]

    scenario = batch(("a", 8, 0, 10), ("b", 8, 0, 10), nodes=3)
    assert list(ts.run(scenario, scheduler=Last)["spans"].node) == [2, 1]
    with pytest.raises(ts.RunError, match="Nowhere"):
        ts.run(scenario, scheduler=Nowhere)


def test_victims_are_chosen_by_rank():
    class Oldest(ts.VictimChoice):
        def rank(self, job):
            return job.start_s

        def may_evict(self, blocked, victim):
            return blocked.tenant == "c" != victim.tenant

    results = ts.run(batch(("a", 4, 0, 100), ("b", 4, 1, 100), ("c", 4, 5, 10)), scheduler=Oldest)
    assert list(results["evictions"].job) == ["a"]


def test_a_parts_error_comes_through_and_its_view_ends_with_its_run():
    views = []

    class Broken(ts.QueueOrder):
        def rank(self, job):
            views.append(self.view)
            return 1 / 0

    with pytest.raises(ZeroDivisionError):
        ts.compare(DRAWN, scheduler=Broken, seeds=2)
    with pytest.raises(RuntimeError, match="while its simulation is running"):
        _ = views[0].now_s


def test_each_run_has_its_own_parts_whatever_the_threads():
    class Counting(ts.QueueOrder):
        def __init__(self):
            self.seen = 0

        def rank(self, job):
            self.seen += 1
            return self.seen % 7

    variants = {"plain": {}, "own": {"parts": Counting()}}
    one, two = (ts.compare(DRAWN, variants=variants, seeds=3, jobs=jobs) for jobs in (1, 2))
    assert one.summary == two.summary
    plain, own = (variant["metrics"]["wait_s.mean"] for variant in one.summary["variants"])
    assert plain != own
    assert one.estimates("wait_s.mean").loc["own"].tolist() == pytest.approx([own["mean"], *own["ci95"]])


def test_a_sweep_resumes_only_with_the_same_parts(tmp_path):
    class Longest(ts.QueueOrder):
        def rank(self, job):
            return -job.limit_s

    def sweep(scheduler):
        return ts.sweep(
            DRAWN,
            vary={"pools.main.nodes": range(4, 6), "workload.load": "0.5..0.7:0.2"},
            seeds=2,
            scheduler=scheduler,
            out=tmp_path,
        )

    runs = sweep(Shortest)["runs"]
    assert list(runs["workload.load"]) == [0.5, 0.5, 0.7, 0.7] * 2
    assert sweep(Shortest)["runs"].equals(runs)
    assert ts.open_results(tmp_path)["runs"].equals(runs)
    with pytest.raises(ts.InputError, match="new folder"):
        sweep(Longest)


def test_earlier_results_move_aside_unless_replaced(tmp_path):
    ts.run(DRAWN, seed=1, out=tmp_path)
    ts.run(DRAWN, seed=2, out=tmp_path)
    ts.run(DRAWN, seed=3, out=tmp_path, replace=True)
    assert [ts.open_results(path.parent).summary["seed"] for path in sorted(tmp_path.rglob("*.h5"))] == [1, 3]
    (tmp_path / "summary.json").write_text("mine")
    with pytest.raises(ts.InputError, match="has changed"):
        ts.run(DRAWN, out=tmp_path, replace=True)


def test_a_report_replaces_only_an_unedited_one(tmp_path):
    page = tmp_path / "page.html"
    for seed in (1, 2):
        ts.run(DRAWN, seed=seed).write_report(page)
    edited = page.read_text().replace("<body>", "<body>mine")
    page.write_text(edited)
    with pytest.raises(ts.InputError, match="edited"):
        ts.run(DRAWN).write_report(page)
    assert page.read_text() == edited


def test_an_error_keeps_the_answer(tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, usual[1]))
    try:
        with pytest.raises(ts.RunError, match="cannot write") as unwritten:
            ts.run(DRAWN, out=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert unwritten.value.results.summary == ts.run(DRAWN).summary
    with pytest.raises(ts.RunError, match="incomplete") as partial:
        ts.sweep(DRAWN, vary={"pools.main.nodes": [4, 0]}, seeds=2)
    assert len(partial.value.results.summary["points"]) == 1


def test_sampled_quantities_are_in_the_order_of_their_size():
    swept = ts.sweep(DRAWN, vary={"scheduler.interval": "30s..3m:30s", "pools.main.nodes": "4..9"}, samples=6, seeds=2)
    assert [label.get_text() for label in swept.plot().get_xticklabels()] == ["30s", "1m", "90s", "2m", "150s", "3m"]
    with pytest.raises(ValueError, match="every combination"):
        swept.plot_heat_map()


@pytest.mark.parametrize(
    ("key", "values", "numbers", "unit", "column"),
    [
        ("scheduler.interval", ["2h", "90m", timedelta(seconds=30)], [7200, 5400, 30], "s", "seconds"),
        ("scheduler.interval", np.array([60, 5], "timedelta64[s]").astype("timedelta64[ns]"), [60, 5], "s", "seconds"),
        ("scheduler.interval", pd.to_timedelta(["1h", "10min"]), [3600, 600], "s", "seconds"),
        ("pools.main.node.memory", ["2TB", "512GiB"], [2e12, 2**39], "bytes", "bytes"),
        ("pools.main.node.nic_rate", ["1.6Tbps", "400Gbps"], [200e9, 50e9], "bytes/s", "bytes_per_s"),
        ("costs.racks.feed", ["0.1MW", "40kW"], [1e5, 4e4], "W", "watts"),
        ("workload.load", ["80%", 0.5], [0.8, 0.5], "", None),
        ("scheduler.enforce_limits", [True, False], [True, False], "", None),
    ],
)
def test_varied_quantities_are_numbers(key, values, numbers, unit, column, tmp_path):
    swept = ts.sweep(DRAWN, vary={key: values}, seeds=1, out=tmp_path)
    for results in (swept, ts.open_results(tmp_path), ts.compare(DRAWN, vary={key: values}, seeds=1, audit=0)):
        assert (list(results["runs"][key]), results["runs"].attrs["units"][key]) == (numbers, unit)
    assert list(swept.estimates().index) == sorted(numbers)
    exported = pd.read_csv(io.StringIO(ts.command("export", tmp_path, "runs")))
    assert not column or list(exported[f"{key}.{column}"]) == numbers


def test_a_word_among_quantities_is_kept_and_sorts_last():
    swept = ts.sweep(DRAWN, vary={"scheduler.idle_timeout": ["2h", None, "30m", "120m"]}, seeds=2)
    in_order = ["30m", "2h", "120m", "null"]
    assert list(swept["runs"].groupby("scheduler.idle_timeout", observed=True).size().index) == in_order
    assert [label.get_text() for label in swept.plot().get_xticklabels()] == in_order


def test_plots_place_quantities_by_size_and_draw_each_end_of_an_interval():
    swept = ts.sweep(DRAWN, vary={"scheduler.interval": "1m..64m:x4"}, seeds=4)
    axes = swept.plot("wait_s.mean", label="easy")
    assert (axes.get_xscale(), list(axes.lines[0].get_xdata())) == ("log", [60, 240, 960, 3840])
    ends = swept.estimates("wait_s.mean")["wait_s.mean"]
    assert not np.allclose(ends["high"] - ends["mean"], ends["mean"] - ends["low"])
    size = {"hours": 3600, "minutes": 60}[axes.get_ylabel().split()[-1]]
    drawn = np.array(axes.containers[0].lines[2][0].get_segments())[:, :, 1]
    assert drawn * size == pytest.approx(ends[["low", "high"]].to_numpy())

    brief = ts.sweep(batch(("a", 8, 0, 10), ("b", 8, 0, 10)), vary={"scheduler.half_life": ["1m", "4m"]}, seeds=1)
    brief.plot("wait_s.mean", ax=axes, label="brief")
    first, second = (container.lines[0] for container in axes.containers)
    assert list(second.get_ydata()) == [5 / size] * 2
    assert first.get_color() != second.get_color()
    assert [text.get_text() for text in axes.get_legend().texts] == ["easy", "brief"]


def test_warnings_are_raised_and_notes_are_kept(tmp_path, capsys):
    with pytest.warns(UserWarning, match="as much work as it can run") as raised:
        results = ts.run(DRAWN, set={"workload.load": 3, "scheduler.half_life": "1h"})
    assert raised[0].filename == __file__
    assert any("half_life" in note for note in results.notes)
    own = ts.run(DRAWN, set={"scheduler.half_life": "1h"}, scheduler=Shortest)  # It may read past usage.
    assert not any("half_life" in note for note in own.notes)
    (tmp_path / "s.yaml").write_text(json.dumps(DRAWN))
    with pytest.warns(UserWarning, match="as much work as it can run"):
        ts.command("run", tmp_path / "s.yaml", "--set", "workload.load=3", "--set", "scheduler.half_life=1h")
    assert "half_life" in capsys.readouterr().err


def test_plots_show_the_figures_with_their_units():
    swept = ts.sweep(DRAWN, vary={"pools.main.nodes": [4, 6], "scheduler.policy": ["fifo", "easy"]}, seeds=2)
    axes = swept.plot("goodput")
    assert axes.get_ylabel() == "goodput, ratio"
    assert list(axes.lines[0].get_ydata()) == list(swept.estimates("goodput")["goodput"]["mean"].xs("fifo", level=1))
    assert len(swept.plot_heat_map().texts) == 4
    run = ts.run(batch(("$a^$", 4, 0, 3600), ("b", 2, 0, 3600)))
    assert sum(bar.get_width() for bar in run.plot().patches) == pytest.approx(8)
    assert [max(line.get_ydata()) for line in run.plot_use().lines] == [4, 2]


def test_check_compares_a_python_heuristic_with_a_baseline(tmp_path):
    scenario, baseline = batch(("a", 8, 0, 1000), ("b", 8, 0, 10)), tmp_path / "baseline.json"
    ts.check(scenario, baseline=baseline, update=True, scheduler=Shortest)
    assert ts.check(scenario, baseline=baseline, scheduler=Shortest)
    worse = ts.check(scenario, baseline=baseline)
    assert not worse
    assert "wait_s.mean within 5%" in list(worse.table.check[worse.table.status == "failed"])
    assert worse.table.set_index("check").loc["wait_s.mean within 5%", ["mean", "baseline_mean"]].tolist() == [500, 5]


@pytest.mark.parametrize(
    "simulate", [ts.run, ts.compare, lambda scenario: ts.sweep(scenario, vary={"workload.load": [0.8, 0.9]})]
)
def test_other_threads_run_meanwhile_and_ctrl_c_stops_it(simulate):
    """The timer could not fire if the run held the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        simulate(ENDLESS)
        timer.cancel()


def test_compare_audits_the_moments_that_it_is_asked_to():
    scenario = {
        "pools": {"main": {"nodes": 2, "node": {"gpus": 1}}},
        "workload": {"jobs": [{"id": "a", "gpus": 2, "runtime": "1h", "comm": {"share": 0.5}}]},
    }
    audited = ts.compare(scenario, seeds=1, audit=2)
    assert "Checked against packets at 2 moments" in repr(audited)
    assert audited["audit"].error.abs().max() == audited.summary["audit"]["largest_error"]
    assert ts.compare(scenario, seeds=1, audit=0).summary["audit"]["checked"] == 0
    with pytest.raises(ts.InputError, match="from 0 to 100"):
        ts.compare(scenario, audit=-1)


def test_explain_and_zoom_look_into_a_variant(tmp_path):
    scenario = {
        "pools": {"main": {"nodes": 2, "node": {"gpus": 1}}},
        "workload": {"jobs": [{"id": "a", "gpus": 2, "runtime": "1h", "comm": {"share": 0.5}}]},
    }
    ts.compare(scenario, seeds=1, out=tmp_path)
    assert ts.explain(tmp_path, "a", variant="roce", inputs=tmp_path).startswith("a of ")
    zoomed = ts.zoom(tmp_path, variant="cell", at="1m", length="50us", set={"fabric.kind": "roce"})
    assert (zoomed.summary["variant"], zoomed.summary["fabric"], zoomed.summary["at_s"]) == ("cell", "roce", 60)
    assert list(zoomed["job_rates"].job) == ["a"]
    with pytest.raises(ts.InputError, match="one of: infiniband, roce"):
        ts.explain(tmp_path, "a")


def test_forecast_answers_for_a_job_not_yet_submitted():
    files = (Path(__file__).parents[2] / "examples" / "snapshot").iterdir()
    forecast = ts.forecast(*files, user="ana", submit="--gpus=16 --time=60", seeds=9)
    (row,) = forecast["starts"].itertuples()
    assert (row.id, row.account, row.gpus) == ("new", "research", 16)
    assert 0 < row.p10_s <= row.p50_s == forecast.summary["jobs"][0]["start_s"]["p50"] <= row.p90_s
