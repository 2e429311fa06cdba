"""For each kind of finding: a kernel that has it, the advice followed, and the finding gone."""

import pytest
from support.cells import ADD, case

MATMUL = case("slow_matmuls").partition("torch.manual_seed")[0]


def found(variant, kind):
    return [each for each in variant.findings if each.kind == kind]


def test_the_three_slow_matmuls(notebook):
    narrow, spilling, overflowing = (
        launch.baseline.findings[0] for launch in notebook.run(case("slow_matmuls")).launches
    )
    assert (narrow.kind, narrow.line) == ("narrow-access", 16)
    assert "`K` is 333" in narrow.message
    assert spilling.kind == "spill"
    assert "waves_per_eu=4" in spilling.message
    assert overflowing.kind == "lds-overflow"
    assert "131072 bytes of LDS, and gfx942 has 65536" in overflowing.message
    assert "`a`, line 16" in overflowing.message


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("spill", MATMUL + "check(256, 128, 64, waves_per_eu=4)"),
        ("spill", case("attention")),
        ("lds-overflow", MATMUL + "check(256, 256, 128, num_warps=8)"),
        ("lds-overflow", MATMUL + "check(512, 128, 64, num_stages=4)"),
        ("occupancy", MATMUL + "check(256, 128, 64, num_stages=3)"),
        ("exposed-loads", MATMUL + "check(256, 64, 32, num_stages=1)"),
        ("waterfall", case("routed_sum")),
    ],
    ids=lambda value: value[-36:],
)
def test_one_click_makes_the_finding_go(notebook, kind, cell):
    notebook.attempt(cell)
    (finding,) = found(notebook["report"].launches[0].baseline, kind)
    assert finding.line
    notebook.widget.add_variant(0, 0, dict(finding.fixes[0]))
    fixed = notebook["report"].launches[0].variants[notebook.widget.variant]
    assert (found(fixed, kind), fixed.error) == ([], None)
    assert fixed.check == ("not-run" if kind == "lds-overflow" else "match")


COPY = """
@triton.jit
def kernel(X, Y, stride, n, TABLE: tl.constexpr = False):
    r = tl.arange(0, 2048)
    if TABLE:
        X = tl.load(X).to(Y.dtype)
    for i in range(n // 1024):
        offsets = (i * 2048 + r) * stride
        tl.store(Y + r, tl.load(X + offsets, r < n))
x = torch.zeros(1 << 14, device="cuda", dtype=torch.float16)
table = torch.tensor([x.data_ptr()], device="cuda")
"""
DOT = """
@triton.jit
def kernel(X, Y, n, B: tl.constexpr, TURN: tl.constexpr = False):
    r = tl.arange(0, B)[:, None] * B + tl.arange(0, B)[None, :]
    acc = tl.zeros([B, B], tl.float32)
    for i in range(n):
        x = tl.load(X + i * B * B + r)
        acc = tl.dot(x, x, acc)
        if TURN:
            tl.store(Y + i * B * B + r, tl.cumsum(tl.trans(acc), 0))
    tl.store(Y + r, acc)
x = torch.zeros(1 << 16, device="cuda")
"""
SHARED = """
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

@gluon.jit
def kernel(X, n, PHASES: gl.constexpr):
    rows: gl.constexpr = gl.BlockedLayout([1, 1], [64, 1], [1, 1], [1, 0])
    r = gl.arange(0, 64, gl.SliceLayout(1, rows))[:, None] * 32 + gl.arange(0, 32, gl.SliceLayout(0, rows))[None, :]
    buffer = gl.allocate_shared_memory(gl.float32, [64, 32], gl.SwizzledSharedLayout(4, 1, PHASES, [1, 0]))
    x = gl.load(X + r)
    for i in range(n):
        buffer.store(x)
        x += buffer.load(rows)
    gl.store(X + r, x)
x = torch.zeros(2048, device="cuda")
"""


@pytest.mark.parametrize(
    ("kind", "source", "faulty", "named", "mended"),
    [
        ("narrow-access", COPY, "x[1:], x, 1, 2048", "`X` starts 2 bytes past", "x, x, 1, 2048"),
        ("narrow-access", COPY, "x, x, 1, 2047", "`n` is 2047", "x, x, 1, 2048"),
        ("narrow-access", COPY, "x, x, 2, 2048", "`stride` is 2", "x, x, 1, 2048"),
        ("no-buffer-ops", COPY, "table, x, 1, 2048, True", "loaded from memory", "x, x, 1, 2048"),
        ("no-matrix-cores", DOT, "x, x.clone(), 2, 8", "at least 16", "x, x.clone(), 2, 16"),
        ("layout-conversion", DOT, "x, x.clone(), 2, 64, True", "64×64 f32", "x, x.clone(), 2, 64"),
        ("bank-conflict", SHARED, "x, 3, 1, num_warps=1", "8.0 times", "x, 3, 8, num_warps=1"),
    ],
    ids=lambda value: value[:24],
)
def test_an_edit_makes_the_finding_go(notebook, kind, source, faulty, named, mended):
    before, after = notebook.run(source, f"kernel[(1,)]({faulty})\nkernel[(1,)]({mended})").launches
    assert named in found(before.baseline, kind)[0].message
    assert found(before.baseline, kind)[0].line
    assert found(after.baseline, kind) == []


@pytest.mark.parametrize(
    "cell",
    [ADD + "add[(4,)](x, y, out, 1000, B=256)", MATMUL + "check(256, 128, 32)", case("covariance")],
    ids=range(3),
)
def test_a_healthy_kernel_gets_no_noise(notebook, cell):
    assert notebook.launch(cell).baseline.findings == ()
