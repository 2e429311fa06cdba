import email
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbclient
import nbformat

ROOT = Path(__file__).parents[1]


def test_the_wheel_works_outside_the_checkout_and_never_requires_triton(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    requires = email.message_from_bytes(next(tmp_path.glob("site/*/METADATA")).read_bytes()).get_all("Requires-Dist")
    assert "torch" in requires
    assert [each for each in requires if "triton" in each] == ["triton>=3.6; extra == 'triton'"]
    extension = next(tmp_path.glob("site/*.data/data/share/jupyter/labextensions/jupyter-amdsched"))
    assert (extension / json.loads((extension / "package.json").read_text())["jupyterlab"]["_build"]["load"]).is_file()
    command = [sys.executable, "-m", "jupyter_amdsched", ROOT / "tests/cases/routed_sum.py", "-o", "page.html"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, check=True)
    assert "waterfall=uniform" in (tmp_path / "page.html").read_text()


def test_the_example_notebook_runs():
    notebook = nbclient.execute(nbformat.read(ROOT / "notebooks/attention.ipynb", 4))
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert any(
        "guard=dot" in each.get("text/html", "") and "application/vnd.jupyter.widget-view+json" in each
        for each in shown
    )
