import pytest
from support.cells import case, checks, variant


def loops(launch):
    if not launch.baseline.resources.waterfall_loops:
        pytest.skip("This Triton makes no waterfall loop here.")
    return [each.resources.waterfall_loops for each in launch.variants]


def test_grouped_and_uniform_on_routed_sum(notebook):
    launch = notebook.launch(case("routed_sum"), options="--waterfall grouped,uniform")
    assert checks(launch) == ["match"] * 3
    assert loops(launch) == [12, 3, 0]
    (finding,) = launch.baseline.findings
    assert finding.line == 18
    assert "base pointer, from line 14" in finding.message


DIVERGENT = r"""
@triton.jit
def divergent(Left, Right, Out, Other, spread, B: tl.constexpr):
    lane = tl.inline_asm_elementwise(
        "v_mbcnt_lo_u32_b32 $0, -1, 0\nv_mbcnt_hi_u32_b32 $0, -1, $0", "=v", [], tl.int32, False, 1
    )
    r = tl.arange(0, B)
    left, right = Left + lane % spread * B, Right + lane // 2 % spread * B
    out, other = Out + lane % spread * B, Other + lane % spread * B
    a = tl.load(left + r)
    b = tl.load(right + r)
    c = tl.load(left + (B - 1 - r))
    first, second = a * b, a - c
    tl.store(out + r, first)
    tl.store(other + r, second)

left, right, out, other = torch.randn(4, 64, 64, device="cuda").unbind()
for tensor in (left, right, out, other):
    tensor.ptr_range = lambda: 1 << 40  # For tensors this large, Triton keeps a scalar offset in the base pointer.
divergent[(1,)](left, right, out, other, SPREAD, 64, num_warps=1)
lane = torch.arange(64)
row = lane % SPREAD
assert torch.equal(out[row, lane], left[row, lane] * right[lane // 2 % SPREAD, lane])
assert torch.equal(other[row, lane], left[row, lane] - left[row, 63 - lane])
"""


@pytest.mark.parametrize("spread", [3, 64])
def test_grouped_is_right_where_lanes_really_differ_and_uniform_declines(notebook, spread):
    launch = notebook.launch(f"SPREAD = {spread}", DIVERGENT, options="--waterfall grouped,uniform")
    assert checks(launch) == ["match"] * 3
    stock, grouped, uniform = loops(launch)
    assert (stock, grouped, uniform) == (5, 2, 5)
    assert "inline assembly" in variant(launch, waterfall="uniform").findings[-1].message


def test_a_kernel_without_waterfall_loops_stays_as_it_is(notebook):
    launch = notebook.launch(case("covariance"), options="--waterfall grouped,uniform")
    assert launch.identical_to == (None, 0, 0)
