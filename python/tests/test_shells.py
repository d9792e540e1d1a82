"""The command in real shells: completion, where Tab is really pressed, the manual page, and pipes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

BUILD = Path(__file__).parents[2] / "build"
SHELLS = {
    "bash": (["--norc", "--noprofile"], "source <(tenantsim completion bash)"),
    "zsh": (["-f"], "autoload compinit; compinit -u; source <(tenantsim completion zsh)"),
    "zsh from fpath": (["-f"], "fpath+=$PWD/functions; autoload compinit; compinit -u"),
    "fish": (["--no-config"], "tenantsim completion fish | source"),
}
TYPED = {
    "compa\tx": "compare x",
    "run clu\t--js\tx": "run cluster.yaml --json x",
    "run --set fabr\tkin\tinf\tx": "run --set fabric.kind=infiniband x",
    "compare --vary fabric.kind=cell,inf\t": "compare --vary fabric.kind=cell,infiniband",
    "run --set=fabr\tkin\tcel\t": "run --set=fabric.kind=cell",
    "run --set workload.trace.file=clu\t": "run --set workload.trace.file=cluster.yaml",
    "init --profile depa\t": "init --profile department",
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes(name, tmp_path):
    (tmp_path / "cluster.yaml").touch()
    for folder in ("stub", "functions"):
        (tmp_path / folder).mkdir()
    (tmp_path / "functions/_tenantsim").write_text((BUILD / "_tenantsim").read_text())
    stub = tmp_path / "stub/tenantsim"  # It prints the completed command, and does not run it.
    stub.write_text(f'#!/bin/sh\n[ "$1" = completion ] && exec {BUILD}/tenantsim "$@"\necho "RAN<$*>"\n')
    stub.chmod(0o755)
    environment = os.environ | {"PATH": f"{stub.parent}:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "vt100"}
    flags, loading = SHELLS[name]
    with pexpect.spawn(name.split()[0], flags, cwd=tmp_path, env=environment, encoding="utf-8", timeout=60) as shell:
        shell.sendline(f"{loading}; tenantsim ready")
        shell.expect("RAN<ready>")
        for keys, line in TYPED.items():
            shell.sendline(f"tenantsim {keys}")
            shell.expect("RAN<(.*?)>")
            assert shell.match[1] == line


def test_the_manual_page_has_no_fault_and_tells_what_help_does():
    environment = os.environ | {"MANWIDTH": "1000", "LC_ALL": "C.UTF-8"}
    shown = subprocess.run(
        ["man", "--warnings", "-l", BUILD / "tenantsim.1"], env=environment, capture_output=True, text=True
    )
    assert shown.stderr == ""
    text = " ".join(shown.stdout.split())
    assert "tenantsim calibrate SCENARIO [LOGS...] Fits a GPU's constants" in text
    assert "--shard I/N simulates only part I of N" in text
    assert "a folder that `run --out` or `compare --out` wrote" in text
    assert "2 Bad usage or input" in text


def test_the_packages_command_ends_quietly_in_a_closed_pipe():
    command = f"{sys.executable} -m tenantsim schema | head -c 1; exit ${{PIPESTATUS[0]}}"
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, "")
