from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
ANSWERS = {
    "calibrating": "The stand-in cluster gives",
    "choosing-a-fabric": "with a chance of",
    "sweeping-quotas": "With fair-share, a ceiling of",
    "writing-a-heuristic": "passed it, and cuts the small jobs' mean wait by",
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_it_runs_and_ends_with_its_answer(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert ANSWERS[path.stem] in "".join(output.text for output in notebook.cells[-1].outputs)
