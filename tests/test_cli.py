import pytest
from support.cells import case
from support.sabotage import sabotage, subtracting

import jupyter_amdsched
from jupyter_amdsched.cli import main

SOURCE = case("routed_sum").replace("A vote", "Une élection")


@pytest.mark.parametrize(
    "content",
    [
        SOURCE.encode(),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.encode("utf-8-sig"),
        SOURCE.replace("    ", "\t").encode(),
    ],
    ids=["clean", "crlf", "bom", "tabs"],
)
def test_a_script_gives_the_same_report_however_it_was_saved(tmp_path, capsys, content):
    script = tmp_path / "mes noyaux" / "café 100%.py"
    script.parent.mkdir()
    script.write_bytes(content.replace(b"range(steps):", b"range(steps):  # amdsched: guard"))
    assert main([str(script), "--waterfall", "uniform", "--guard", "marked", "-o", str(tmp_path / "out.json")]) == 0
    stock, variant = jupyter_amdsched.load(tmp_path / "out.json").launches[0].variants
    assert (stock.findings[0].file, stock.findings[0].line) == (str(script), 17)
    assert (variant.resources.waterfall_loops, variant.check, "sched.barrier" in variant.ir["llir"]) == (
        0,
        "match",
        True,
    )
    assert "µs estimated" in capsys.readouterr().out


def test_exit_statuses(tmp_path, capsys, monkeypatch):
    script = tmp_path / "script.py"
    assert main([str(script)]) == 2
    script.write_text(SOURCE)
    assert main([str(script), "--guard", "dott"]) == main([str(script), "-o", str(script)]) == 2
    assert main([str(script), *sabotage(monkeypatch, subtracting).split()]) == 3
    script.write_text(SOURCE + "raise ValueError('mine')")
    capsys.readouterr()
    assert main([str(script), "--guard", "off"]) == 1
    printed = capsys.readouterr()
    assert "routed_sum on gfx942" in printed.out
    assert "jupyter_amdsched" not in printed.err.partition("Traceback")[2]
