import json

from jupyter_amdsched.cli import main
from jupyter_amdsched.options import COMPILER_OPTIONS


def test_without_a_device_it_lists_what_there_is(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["doctor"]) == 0
    printed = capsys.readouterr().out
    assert "no ROCm device" in printed
    assert "off, dot, all, marked" in printed
    assert not list(tmp_path.iterdir())


def test_on_a_device_it_tries_every_option_and_writes_a_file(gpu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jupyter_amdsched.device.runner._MAX_ROUNDS", 1)
    assert main(["doctor"]) == 0
    rows = json.loads(next(tmp_path.glob("amdsched-doctor-*.json")).read_text())["trials"]
    assert len(rows) == 2 * (1 + sum(len(option.values) - 1 for option in COMPILER_OPTIONS))
    assert {(row["device"], row["emulator"], row["outputs_agree"]) for row in rows} == {("match", "match", True)}
    assert all(row["measured_us"] and row["estimated_us"] for row in rows)
