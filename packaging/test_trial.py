"""What `./dev wheel` built, as a user without root or a compiler meets it. `./dev trial` makes the systems."""

import ast
import json
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ROOTS = Path(os.environ["TENANTSIM_ROOTS"])
(WHEEL,) = (ROOT / "dist").glob("*.whl")
(ARCHIVE,) = (ROOT / "dist").glob("*.tar.gz")
NOBODY = 65534
COMPARE = ["compare", "scenario.yaml", "--set", "duration=1d", "--seeds", "2", "--out", "results", "--json"]


def call(*words, status=0, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout if status == 0 else done.stderr


class System:
    """Runs commands as nobody, with no network. They see `home` as /tmp, and a Python as /tmp/python."""

    def __init__(self, name, home, python=None):
        self.root, self.home, self.python = ROOTS / name, home, python
        (home / "python").mkdir()
        os.chown(home, NOBODY, NOBODY)

    def __call__(self, *words, status=0, **environment):
        mounts = 'mount --bind "$2" "$1/tmp"; mount --bind "$3" "$1/tmp/python"; mount --rbind /dev "$1/dev"'
        enter = (
            f'unshare --root="$1" --wd=/tmp --pid --fork --mount-proc --setgid={NOBODY} --setuid={NOBODY} "${{@:4}}"'
        )
        folders = [self.root, self.home, self.python or self.home / "python"]
        script = f'{mounts}; mount --make-private "$1" 2>/dev/null || true; exec {enter}'
        variables = {"PATH": "/usr/sbin:/usr/bin:/bin", "HOME": "/tmp"} | environment
        return call(
            "unshare", "--mount", "--net", "bash", "-ec", script, "-", *folders, *words, status=status, env=variables
        )


def unpack_archive(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="tar")
    return Path(ARCHIVE.name.removesuffix(".tar.gz"))


@pytest.fixture
def program(tmp_path):
    call(tmp_path / unpack_archive(tmp_path) / "bin/tenantsim", "init", cwd=tmp_path)
    return next(tmp_path.glob("*/bin/tenantsim"))


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The comparison, by the program that the tests run on."""
    folder = tmp_path_factory.mktemp("native")
    call(ROOT / "build/tenantsim", "init", cwd=folder)
    return json.loads(call(ROOT / "build/tenantsim", *COMPARE, cwd=folder))


@pytest.mark.parametrize("name", ["debian-11", "glibc-2.28"])
def test_the_archive_gives_the_results_of_a_native_build(name, expected, tmp_path):
    system = System(name, tmp_path)
    assert not [*system.root.glob("usr/bin/*gcc*"), *system.root.glob("usr/bin/python*")]
    program = "/tmp" / unpack_archive(tmp_path) / "bin/tenantsim"
    system(program, "init")
    assert json.loads(system(program, *COMPARE)) == expected
    assert "Chart.js" in (tmp_path / "results/report.html").read_text()
    assert "Did you mean" in system(program, "run", "scenario.yaml", "--set", "durration=1d", status=2)

    sweep = [
        program,
        "sweep",
        "scenario.yaml",
        "--set",
        "duration=1d",
        "--vary",
        "workload.load=0.4,0.6",
        "--seeds",
        "2",
    ]
    assert "--shard" in system(*sweep, "--out", "ranks", status=2, OMPI_COMM_WORLD_SIZE="2")
    system(*sweep, "--out", "whole")
    for shard in ("0/2", "1/2"):
        system(*sweep, "--out", "parts", "--shard", shard)
    assert (tmp_path / "parts/summary.json").read_text() == (tmp_path / "whole/summary.json").read_text()


USE_FROM_PYTHON = """
import tenantsim as ts

class Smallest(ts.QueueOrder):
    def rank(self, job):
        return job.gpus

class Broken(ts.QueueOrder):
    def rank(self, job):
        raise KeyError("mine")

assert ts.open_results("results").summary["seeds"] == 2
run = ts.run("scenario.yaml", set={"duration": "1d"}, scheduler=Smallest())
assert len(run["jobs"]) > 10 and run["jobs"]["gpus"].min() >= 1
for options, error in [({"scheduler": Broken()}, KeyError), ({"set": {"duration": "long"}}, ts.InputError)]:
    try:
        ts.run("scenario.yaml", **options)
    except error:
        print(error.__name__)
"""


@pytest.mark.parametrize(
    ("name", "version"), [("debian-11", "3.11"), *(("glibc-2.28", f"3.{minor}") for minor in range(10, 15))]
)
def test_the_wheel_installs_and_opens_its_results(name, version, expected, tmp_path):
    python = ROOTS / f"python{version}"
    system = System(name, tmp_path, python)
    platforms = [
        "--platform=manylinux_2_28_x86_64",
        "--platform=manylinux_2_27_x86_64",
        "--platform=manylinux2014_x86_64",
    ]
    call(
        python / "bin/python",
        "-m",
        "pip",
        "download",
        "--only-binary=:all:",
        *platforms,
        "-d",
        tmp_path / "wheels",
        WHEEL,
    )
    system("/tmp/python/bin/python", "-m", "venv", "venv")
    system("venv/bin/python", "-m", "pip", "install", "--no-index", "--no-compile", "--find-links=wheels", "tenantsim")
    system("venv/bin/tenantsim", "init")
    assert json.loads(system("venv/bin/tenantsim", *COMPARE)) == expected
    assert system("venv/bin/python", "-c", USE_FROM_PYTHON) == "KeyError\nInputError\n"
    assert (tmp_path / "venv/share/man/man1/tenantsim.1").exists()
    for folder in ("venv", "wheels"):
        shutil.rmtree(tmp_path / folder)


@pytest.mark.parametrize("compiler", ["g++", ROOTS / "gcc-10/bin/x86_64-conda-linux-gnu-g++"], ids=["system", "oldest"])
def test_a_plug_in_from_another_compiler_loads(compiler, program, tmp_path):
    source = Path(call(program, "--docs-dir").strip()).parent / "examples/plugin/night_shift.cpp"
    headers = call(program, "--include-dir").strip()
    call(compiler, "-std=c++20", "-O2", "-shared", "-fPIC", "-I", headers, source, "-o", tmp_path / "mine.so")
    run = ["run", "scenario.yaml", "--json", "--set", "scheduler.plugin.file=mine.so"]
    assert call(program, *run, cwd=tmp_path) == call(ROOT / "build/tenantsim", *run, cwd=tmp_path)
    assert call(program, *run, cwd=tmp_path) != call(program, *run[:3], cwd=tmp_path)
    wrong = ["--set", "scheduler.plugin.parameters.large=many"]  # The plug-in throws, and the program catches.
    assert "parameters.large" in call(program, *run, *wrong, status=2, cwd=tmp_path)

    python = ROOTS / "python3.12/bin/python"
    call(python, "-m", "pip", "install", "--no-deps", "--target", tmp_path, WHEEL)
    script = "import tenantsim as ts; print(ts.run('scenario.yaml', set={'scheduler.plugin.file': 'mine.so'}).summary)"
    assert ast.literal_eval(call(python, "-c", script, cwd=tmp_path)) == json.loads(call(program, *run, cwd=tmp_path))


def test_no_file_has_its_own_handlers_of_exceptions(tmp_path):
    with zipfile.ZipFile(WHEEL) as wheel:
        wheel.extractall(tmp_path)
    package = tmp_path / "tenantsim"
    for pattern, names in {
        "bin/tenantsim": ["set_terminate", "set_new_handler", "rethrow_exception"],
        "lib/libtenantsim.so": ["rethrow_exception"],
        "lib/libtbb*": ["rethrow_exception"],
        "_core.*311*.so": ["rethrow_exception"],
    }.items():
        imported = call("nm", "--dynamic", "--undefined-only", "--demangle", next(package.glob(pattern)))
        assert [name for name in names if f"std::{name}" not in imported] == [], pattern


def test_it_says_when_memory_runs_out(program, tmp_path):
    large = ["compare", "scenario.yaml", "--jobs", "2", "--set", "pools.main.nodes=4000", "--set", "duration=150d"]
    assert "memory" in call("prlimit", "--as=300000000", program, *large, status=3, cwd=tmp_path)


def test_libcsv_can_be_built_again_and_replaced(program, tmp_path):
    folder = program.parents[1]
    (library,) = folder.glob("lib/libcsv*")
    jobs = ["run", "scenario.yaml", "--set", f"workload={{trace: {{file: {folder}/examples/files/jobs.csv}}}}"]
    before = call(program, *jobs, cwd=tmp_path)
    call("gcc", "-shared", "-fPIC", "-I.", "libcsv.c", "-o", library, cwd=folder / "notices/libcsv-source")
    assert call(program, *jobs, cwd=tmp_path) == before
    library.unlink()
    assert "libcsv" in call(program, *jobs, status=127, cwd=tmp_path)


def test_the_wheel_has_every_notice_and_nothing_of_the_machine_that_built_it():
    with zipfile.ZipFile(WHEEL) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    notices = {name.removeprefix("tenantsim/notices/"): text for name, text in files.items() if "/notices/" in name}
    bundled = "boost chart cli11 csv date eigen fmt hdf5 json mimalloc protozero pugixml pybind11 stdc++ tbb utf8proc"
    bundled += " yaml zlib"
    assert [name for name in bundled.split() if not any(name in notice for notice in notices)] == []
    named = {name.decode() for text in notices.values() for name in re.findall(rb"common-licenses/[-.\w]*\w", text)}
    assert named and named <= notices.keys()
    for folder in (ROOT, ROOTS.parent):
        assert [name for name, text in files.items() if bytes(folder) in text] == []
