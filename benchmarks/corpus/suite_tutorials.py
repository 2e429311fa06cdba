"""Triton's tutorials, unchanged but for their timing loops. Each compares with PyTorch, by an assertion or in print."""

import os
import re
import runpy
from pathlib import Path

import pytest
import triton

FOLDER = Path(os.environ["TRITON_SOURCE"], "python", "tutorials")
AFTERWARDS = {
    "06": lambda names: [names["test_op"](1, 2, 256, 64, causal, False, "bwd", "triton-fp16") for causal in (0, 1)],
}


@pytest.mark.parametrize("number", ["01", "02", "03", "05", "06", "08"])
def test_tutorial(number, monkeypatch, capsys):
    monkeypatch.setattr(triton.testing.Mark, "run", lambda *_, **__: None)
    (path,) = FOLDER.glob(f"{number}-*.py")
    AFTERWARDS.get(number, len)(runpy.run_path(str(path)))
    printed = capsys.readouterr().out
    assert "❌" not in printed
    assert all(float(each) < 1e-5 for each in re.findall(r"maximum difference .* is (\S+)", printed))
