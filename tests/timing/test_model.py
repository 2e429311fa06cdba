import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from support.cells import ADD, case

from jupyter_amdsched.timing.banks import lds_cycles
from jupyter_amdsched.timing.costs import Cost
from jupyter_amdsched.timing.simd import simulate
from jupyter_amdsched.view import static_html

LOAD, WAIT = Cost("memory", 4, memory=16, latency=500, counter="vmcnt"), Cost("wait", 4, waits=(("vmcnt", 0),))
MATRIX, VECTOR = Cost("matrix", 4, vector=4, matrix=32), Cost("vector", 4, vector=4)


def cycles(path, workgroups=1):
    return max(wave.ends[-1] for wave in simulate(path, workgroups, 1, 0))


def test_order_decides_what_overlaps():
    assert cycles([LOAD, *[MATRIX] * 16, WAIT]) < 0.55 * cycles([LOAD, WAIT, *[MATRIX] * 16])
    assert cycles([MATRIX, *[VECTOR] * 7] * 8) == 8 * 32 < cycles([*[MATRIX] * 8, *[VECTOR] * 56])


def test_resident_waves_hide_latency_and_share_pipes():
    assert cycles([LOAD, WAIT], 4) < 1.2 * cycles([LOAD, WAIT])
    assert cycles([MATRIX] * 50, 2) > 1.95 * cycles([MATRIX] * 50)


@pytest.mark.parametrize(
    ("stride", "size", "expected"), [(4, 4, 2), (0, 4, 2), (8, 4, 4), (128, 4, 64), (16, 16, 8), (20, 16, 64)]
)
def test_bank_conflicts(stride, size, expected):
    assert lds_cycles(np.arange(64) * stride, np.ones(64, bool), size, True, 32)[0] == expected


def test_an_estimate_never_beats_the_peaks_and_grows_with_the_grid(notebook):
    cell = """
        for size in (1024, 4096):
            a = torch.zeros(size, size, device="cuda", dtype=torch.float16)
            matmul[(size // 128, size // 128)](a, a.clone(), torch.empty(size, size), size, size, 128, 128, 32)
        big = torch.empty(1 << 26)
        add[(1 << 16,)](big, torch.empty_like(big), torch.empty_like(big), 1 << 26, B=1024)
    """
    report = notebook.run(ADD, case("slow_matmuls").partition("def check")[0], cell, options="--guard off --run sample")
    small, large, streaming = (launch.baseline for launch in report.launches)
    assert large.profile.flops == pytest.approx(2 * 4096**3, rel=0.01)
    assert 150 < large.profile.flops / large.timing.microseconds / 1e6 < large.profile.peak_tflops
    assert large.timing.microseconds > 8 * small.timing.microseconds
    assert 2 < 3 * 4 * (1 << 26) / streaming.timing.microseconds / 1e6 < streaming.profile.peak_tb_s


def test_uncoalesced_accesses_cost_more(notebook):
    cell = """
        @triton.jit
        def gather(X, Out, stride):
            total = tl.zeros([256], tl.float32)
            for i in range(64):
                total += tl.load(X + tl.arange(0, 256) * stride + i * 256 * stride)
            tl.store(Out + tl.arange(0, 256), total)
        for stride in (1, 33):
            gather[(1,)](torch.zeros(64 * 256 * 33), torch.zeros(256), stride)
    """
    near, far = (launch.baseline.timing.microseconds for launch in notebook.run(cell).launches)
    assert far > 2 * near


def test_only_a_scored_target_shows_an_error_and_the_charts_survive_without_scripts(notebook):
    report = notebook.run(case("attention"), options="--arch gfx942,gfx950")
    (launch,) = report.launches
    assert re.fullmatch(r"[\d.]+ µs estimated ±\d+%", str(launch.baseline.timing))
    assert "for gfx950 come from a cycle model, and it has not been validated there" in str(report)
    for name in ("registers", "timing", "cycles", "roofline", "pressure", "lines", "timeline"):
        assert launch.figure(name).data
    page = static_html.render(report)
    images = [ElementTree.fromstring(base64.b64decode(each)) for each in re.findall(r'base64,([^"]+)', page)]
    assert len(images) == 7
    assert "<script" not in page


def test_an_estimate_does_not_depend_on_where_the_host_put_a_tensor(notebook):
    cell = """
        room = torch.zeros(1 << 17).numpy()
        x = torch.from_numpy(room[(-room.ctypes.data % 128 + {skew}) // 4 :][: 1 << 16])
        increment[(16,)](x, 1 << 16, B=4096)
    """
    aligned, skewed = (notebook.launch(ADD, cell.format(skew=skew)).baseline for skew in (0, 64))
    assert aligned.profile == skewed.profile
