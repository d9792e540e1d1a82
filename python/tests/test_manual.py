"""Each page's commands and Python run, in order, in a folder with the sample files. Its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "docs" / "README.md",
    *sorted(ROOT.glob("docs/*/*.md")),
    *ROOT.glob("examples/**/*.md"),
]
NOT_RUN = (
    "./dev ",  # It is what runs this test.
    "pip install .",  # And does this first.
    "sacct ",  # These need a cluster, ...
    "ibnetdiscover ",
    "build/tenantsim-probe ",  # ... CUDA, ...
    "build-probe/",
    "cmake -S kernels ",
    "kernels/probe.sh ",
    "nvcc ",
)


def steps(page):
    for language, text in re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "sh":
            lines = text.replace("\\\n", "").splitlines()
            # ... or data that is not ours.
            yield from (("sh", line) for line in lines if not line.startswith(NOT_RUN) and " FOLDER" not in line)
        elif language == "python" or text.startswith("# Add to "):
            yield language, text


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.stem)
def test_what_it_shows_runs(page, tmp_path):
    shutil.copytree(ROOT / "examples" / "files", tmp_path, dirs_exist_ok=True)
    for folder in ("bench", "build", "examples", "scenarios"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    path = f"{ROOT / 'build'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HOME": str(tmp_path)}

    def call(*words):
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{words[-1]}\n{done.stdout}{done.stderr}"

    shown = "\n".join(text for _, text in steps(page))
    if "init cluster.yaml" not in shown:  # A reader of any other page has followed the README.
        call("bash", "-c", "tenantsim init cluster.yaml")
        if "results" in shown and "--out results" not in shown:
            call("bash", "-c", "tenantsim run cluster.yaml --out results")
    for language, text in steps(page):
        if language == "yaml":
            with (tmp_path / text.split()[3].rstrip(":")).open("a") as file:
                file.write(text)
        else:
            call("bash" if language == "sh" else sys.executable, "-c", text)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
