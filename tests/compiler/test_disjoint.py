import re

import pytest
from support.cells import ADD, case, checks

from jupyter_amdsched.isa import flow
from jupyter_amdsched.isa.program import parse


def promised(each):
    signature = next(line for line in each.ir["ttir"].splitlines() if "tt.func public" in line)
    return re.findall(r"%(\w+): [^%]*llvm\.noalias", signature)


def stores_in_loops(each):
    program = parse(each.ir["amdgcn"])
    return sum("_store_" in i.opcode for loop in flow.loops(program) for b in loop.blocks for i in program.body(b))


def test_covariance_keeps_its_sum_in_a_register(notebook):
    launch = notebook.launch(case("covariance"), options="--disjoint on")
    stock, disjoint = launch.variants
    assert checks(launch) == ["match", "match"]
    assert promised(disjoint) == ["Data"]
    assert stores_in_loops(stock) > stores_in_loops(disjoint) == 0


def test_partly_overlapping_views_get_no_promise_and_stay_right(notebook):
    cell = """
        pool = torch.randn(49 * 256, device="cuda")
        data, cov = pool[: 48 * 256], pool[47 * 256 : 48 * 256 + 8]
        covariance[(1,)](data, cov, torch.empty(256, device="cuda"), 48, 256, B=256)
    """
    launch = notebook.launch(case("covariance").partition("torch.manual_seed")[0], cell, options="--disjoint on")
    assert checks(launch) == ["match", "match"]
    assert promised(launch.variants[1]) == ["Mirror"]
    assert stores_in_loops(launch.variants[1]) > 0


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("x, y, out", ["X", "Y", "Out"]),
        ("x, x, out", ["X", "Y", "Out"]),
        ("x, y, x", ["Y"]),
        ("x[:400], x[400:800], x[800:]", ["X", "Y", "Out"]),
        ("x[:400:2], y, x[392:]", ["Y"]),
    ],
)
def test_each_argument_is_decided_from_its_bytes(notebook, arguments, expected):
    assert (
        promised(notebook.launch(ADD, f"add[(1,)]({arguments}, 128, B=128)", options="--disjoint on").variants[1])
        == expected
    )


@pytest.mark.parametrize(
    ("body", "expected", "reason"),
    [
        ("tl.store(Out + r, tl.load(tl.load(X).to(tl.pointer_type(tl.int64)) + r))", [], "loads pointers"),
        ("tl.store(Out + r, tl.load(X + r)); tl.atomic_xchg(Flag, 1)", ["X"], "programs may communicate"),
        (
            "tl.store(Out + r, tl.load(X + r)); tl.debug_barrier(); tl.store(Flag + r, tl.load(Out + 63 - r))",
            ["X"],
            "threads may",
        ),
        ("tl.store(Out + r, tl.load(X + r, volatile=True))", [], "volatile"),
    ],
)
def test_it_declines_where_memory_may_be_shared_in_other_ways(notebook, body, expected, reason):
    cell = f"""
        @triton.jit
        def kernel(X, Out, Flag):
            r = tl.arange(0, 64)
            {body}
        kernel[(1,)](*(torch.zeros(64, device="cuda", dtype=torch.int64) for _ in range(3)))
    """
    disjoint = notebook.launch(cell, options="--disjoint on --run off").variants[1]
    assert promised(disjoint) == expected
    assert any(reason in finding.message for finding in disjoint.findings)
