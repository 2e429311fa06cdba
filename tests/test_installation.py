import email
import json
import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
IN_IPYTHON = """
%load_ext jupyter_amdsched
import jupyter_amdsched.view.widget as widget, jupyter_amdsched.tutorials as tutorials, pathlib, sys
assert widget.__file__.startswith(sys.prefix), widget.__file__
get_ipython().run_cell_magic("amdsched", "-o report", open("routed_sum.py").read())
assert "waterfall=uniform" in widget.ReportWidget(report)._repr_mimebundle_()[0]["text/html"]
tutorials.copy_to(pathlib.Path("tutorials"))
"""


def wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_never_requires_triton(tmp_path):
    with zipfile.ZipFile(wheel(tmp_path)) as archive:
        metadata = archive.read(next(name for name in archive.namelist() if name.endswith("METADATA")))
    requires = email.message_from_bytes(metadata).get_all("Requires-Dist")
    assert "torch" in requires
    assert [each for each in requires if "triton" in each] == ["triton>=3.6; extra == 'triton'"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_all_works_outside_the_checkout_without_node(tmp_path, source):
    """In an environment of its own, which borrows only the dependencies."""
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("This is no git checkout.")
    venv.create(prefix := tmp_path / "env")
    (next(prefix.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    (prefix / "bin/git").symlink_to(shutil.which("git"))
    shutil.copy(ROOT / "tests/cases/routed_sum.py", tmp_path)

    def run(program, *words):
        environment = os.environ | {"PATH": str(prefix / "bin"), "PYTHONPATH": ""}
        done = subprocess.run([program, *words], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    package = wheel(tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run("python", "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "-I", package)
    run("amdsched", "routed_sum.py", "-o", "page.html")
    assert "waterfall=uniform" in (tmp_path / "page.html").read_text()
    run("python", "-m", "IPython", "-c", IN_IPYTHON)
    assert len(list(tmp_path.glob("tutorials/*"))) == 9
    extension = prefix / "share/jupyter/labextensions/jupyter-amdsched"
    assert (extension / json.loads((extension / "package.json").read_text())["jupyterlab"]["_build"]["load"]).is_file()
    assert "OK" in next(
        each for each in run("python", "-m", "jupyterlab.labextensions", "list").split("\n") if "amdsched v" in each
    )
