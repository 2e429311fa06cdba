import pytest
from support.cells import checks, variant

from jupyter_amdsched.compiler import llvm

LOOPS = """
@triton.jit
def loops(X, Out, Flag, n, B: tl.constexpr):
    r = tl.arange(0, B)[:, None] * B + tl.arange(0, B)[None, :]
    acc = tl.zeros([B, B], tl.float32)
    for i in range(n):
        for j in tl.range(
            0, n, num_stages=2
        ):  # amdsched: guard
            x = tl.load(X + j * B * B + r)
            acc = tl.dot(x, x, acc)
        if tl.load(Flag + i) > 0:
            tl.atomic_max(Flag + n, i)
    count = 0
    while tl.max(acc) > 1:  # amdsched: guard
        acc, count = acc * 0.5, count + 1
    for i in range(count):
        tl.atomic_add(Out + r, acc.to(tl.bfloat16))

x = torch.randn(5, 32, 32, device="cuda", dtype=torch.float16)
out = torch.zeros(32, 32, device="cuda", dtype=torch.bfloat16)
loops[(1,)](x, out, torch.ones(6, device="cuda", dtype=torch.int32), 5, 32)
"""
OLDER_PLACES = {8: 7, 16: 15}
"""Before 3.8, Triton places these loops a line further down."""


def guarded_lines(each):
    module = llvm.Module(each.ir["llir"])
    barriers = [line for line in module.kernel.lines() if "sched.barrier" in line]
    return [place.line for line in barriers for place in module.frames(line)[:1]]


@pytest.mark.parametrize(
    ("guard", "lines"), [("dot", {6, 7}), ("marked", {7, 15}), ("all", {6, 7, 15, 17}), ("7+17", {7, 17})]
)
def test_guards_land_on_the_loops_asked_for(notebook, guard, lines):
    launch = notebook.launch(LOOPS, options=f"--guard {guard}")
    stock, guarded = map(guarded_lines, launch.variants)
    for line in stock:
        guarded.remove(line)
    assert {OLDER_PLACES.get(line, line) for line in guarded} == lines
    assert {
        OLDER_PLACES.get(each.line, each.line) for each in launch.variants[1].source_loops if each.is_guarded
    } == lines
    assert checks(launch) == ["match", "match"]


def test_loops_that_the_user_did_not_write_get_none(notebook):
    cell = """
        @triton.jit
        def straight(X, Index):
            r = tl.arange(0, 64)
            tl.atomic_add(X + tl.load(Index + r), tl.sin(r.to(tl.float32)).to(tl.float16))
            tl.device_print("r", tl.program_id(0))
        x = torch.zeros(8, device="cuda", dtype=torch.float16)
        straight[(1,)](x, torch.arange(64, device="cuda") % 8, num_warps=1)
    """
    launch = notebook.launch(cell, options="--guard all")
    assert launch.identical_to == (None, 0)
    assert "no loop" in variant(launch, guard="all").findings[-1].message


def test_guards_work_without_line_information(notebook, monkeypatch):
    monkeypatch.setenv("TRITON_DISABLE_LINE_INFO", "1")
    stock, guarded = notebook.launch(LOOPS, options="--guard dot --run off").variants
    assert guarded.ir["llir"].count("sched.barrier(i32 0)") >= stock.ir["llir"].count("sched.barrier(i32 0)") + 4
