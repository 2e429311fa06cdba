"""The queue pointer and the code object version."""

import pytest
from support.cells import case, checks, variant

from jupyter_amdsched.compiler import llvm
from jupyter_amdsched.compiler.passes import code_object
from jupyter_amdsched.errors import CompileError, KernelFault
from jupyter_amdsched.isa.program import parse


def preloaded(each):
    return [slot.holds for slot in each.ledger if slot.is_argument and slot.register is not None]


def test_reserving_the_queue_pointer_costs_preloaded_arguments(notebook):
    launch = notebook.launch(case("attention"), options="--queue-ptr sgpr")
    stock, reserved = launch.variants
    assert checks(launch) == ["match", "match"]
    assert [(slot.holds, slot.register) for slot in stock.ledger[:2]] == [("argument segment pointer", 0), ("Q", 2)]
    assert ("queue pointer", 2) in [(slot.holds, slot.dwords) for slot in reserved.ledger]
    assert preloaded(reserved) == ["Q", "K", "V", "Out", "scale", "n_keys", "head_stride"]
    assert len(preloaded(stock)) == 8
    assert "3 fewer argument dwords" in str(notebook["report"])


TALKING = """
@triton.jit(debug=True)
def talking(X):
    x = tl.load(X + tl.program_id(0))
    tl.device_print("value", x + tl.num_programs(0))
    tl.device_assert(x < 2, "too large")
    tl.store(X + tl.program_id(0), tl.num_programs(0))
"""


@pytest.mark.parametrize("version", ["4", "6"])
def test_printing_and_the_grid_size_follow_the_version(notebook, version):
    launch = notebook.launch(
        TALKING, "talking[(2,)](torch.arange(2, device='cuda'), num_warps=1)", options=f"--code-object {version}"
    )
    other = variant(launch, code_object=version)
    assert f".amdhsa_code_object_version {version}" in other.ir["amdgcn"]
    assert other.code_object[8] == int(version) - 2  # The ELF header's ABI version.
    assert checks(launch) == ["match", "match"]
    printed = [line.split()[-1] for line in notebook.output.stdout.splitlines() if line.startswith("pid")]
    assert printed == ["2"] * 64 + ["3"] * 64


def test_a_failed_device_assert_raises_after_what_was_printed(notebook):
    error = notebook.attempt(TALKING, "talking[(3,)](torch.arange(3, device='cuda'), num_warps=1)")
    assert isinstance(error, KernelFault)
    assert "too large" in str(error)
    assert "pid (2, 0, 0)" in notebook.output.stdout


def test_libraries_that_disagree_with_the_version_are_refused(notebook):
    launch = notebook.launch(
        TALKING, "talking[(2,)](torch.arange(2, device='cuda'))", options="--code-object 4 --run off"
    )
    five, four = launch.variants
    with pytest.raises(CompileError, match="refused"):
        code_object.verify(llvm.Module(five.ir["llir"]), parse(four.ir["amdgcn"]), "4")
