"""Each detector, with a planted fault, and the correct code beside it."""

import numpy as np
import pytest
from support.cells import ADD, checks
from support.machine import Machine
from support.sabotage import sabotage

from jupyter_amdsched.emulator.memory import Region
from jupyter_amdsched.errors import KernelFault

LOADS = "global_load_dword v2, v[0:1], off\nglobal_load_dword v3, v[0:1], off\n"
LOADS += "s_load_dword s2, s[0:1], 0\nds_read_b32 v4, v5\n"


@pytest.mark.parametrize(
    ("rest", "is_early"),
    [
        ("v_mov_b32 v9, v2", True),
        ("s_waitcnt vmcnt(1)\nv_mov_b32 v9, v2", False),
        ("s_waitcnt vmcnt(1)\ns_branch .LBB0_1\n.LBB0_1:\nv_fmac_f32 v3, v2, v2", True),
        ("s_waitcnt lgkmcnt(1)\ns_mov_b32 s9, s2", True),
        ("s_waitcnt vmcnt(0)\nds_write_b32 v5, v4", True),
        ("s_waitcnt vmcnt(0) lgkmcnt(0)\nv_add3_u32 v9, s2, v3, v4", False),
    ],
)
def test_a_read_before_its_wait(rest, is_early):
    machine = Machine(regions=[Region("data", 0, np.ones(4, np.uint8))])
    if is_early:
        with pytest.raises(KernelFault, match="before the wait"):
            machine.run(LOADS + rest)
    else:
        assert machine.run(LOADS + rest).get(9)[0] >= 0x01010101


@pytest.mark.parametrize(
    ("first", "second", "is_race"),
    [
        ("ds_write_b32 v0, v2", "ds_read_b32 v3, v1", True),
        ("ds_read_b32 v3, v1", "ds_write_b32 v0, v2", True),
        ("ds_write_b32 v0, v2", "ds_write_b32 v1, v2", True),
        ("ds_write_b32 v0, v2", "ds_read_b32 v3, v0", False),
        ("ds_write_b32 v4, v5", "ds_read_b32 v3, v4", False),
    ],
)
def test_an_lds_race(first, second, is_race):
    def run(between):
        threads = np.arange(128).reshape(2, 64)
        machine = Machine(waves=2).set(0, 4 * threads).set(1, 4 * threads[::-1]).set(2, threads + 1).set(5, 7)
        return machine.run(f"{first}\n{between}\n{second}")

    assert run("s_barrier").w.lds.data.any()
    if is_race:
        with pytest.raises(KernelFault, match="LDS race"):
            run("")
    else:
        assert run("").w.lds.data.any()


def test_a_variant_without_its_barriers_is_caught_at_its_source_line(notebook, monkeypatch):
    cell = """
        @triton.jit
        def total(X, Out):
            tl.store(Out, tl.sum(tl.load(X + tl.arange(0, 512))))
        total[(1,)](torch.randn(512), torch.empty(1))
    """
    options = sabotage(monkeypatch, lambda line: None if "s.barrier" in line else line)
    broken = notebook.launch(cell, options=options).variants[1]
    assert broken.check == "mismatch"
    assert "line 4 of <cell>: it has an LDS race" in broken.reason


def test_a_stray_address_never_reaches_other_memory(notebook):
    error = notebook.attempt(
        ADD,
        "victim = torch.zeros(4)\nadd[(1,)](x, y, out, 1000, B=256)",
        """
        @triton.jit
        def stray(X, distance):
            tl.store(X + distance, 1.0)
        stray[(1,)](out, (victim.data_ptr() - out.data_ptr()) // 4)
    """,
    )
    assert isinstance(error, KernelFault)
    assert not notebook["victim"].any()


@pytest.mark.parametrize(
    ("loop", "cause"),
    [
        ("while tl.load(X) == 0:\n                tl.debug_barrier()", "nothing changing"),
        ("while tl.atomic_cas(X, 1, 2) == 0:\n                pass", "no workgroup writes"),
    ],
)
def test_an_endless_loop_ends_with_a_message(notebook, loop, cause):
    cell = f"""
        @triton.jit
        def endless(X):
            {loop}
            tl.store(X + 1, 1)
        endless[(3,)](torch.zeros(2, dtype=torch.int32))
    """
    assert cause in str(notebook.attempt(cell, options="--guard off --run full"))


def test_workgroups_may_wait_for_each_other_across_batches(notebook, monkeypatch):
    monkeypatch.setattr("jupyter_amdsched.emulator.dispatch._BATCH_LANES", 1024)
    cell = """
        @triton.jit
        def meet(State, Out):
            while tl.atomic_cas(State, 0, 1) == 1:
                pass
            tl.store(State + 1, tl.load(State + 1, volatile=True) + tl.program_id(0))
            tl.debug_barrier()
            tl.atomic_xchg(State, 0)
            tl.atomic_add(State + 2, 1)
            while tl.atomic_add(State + 2, 0) < tl.num_programs(0):
                pass
            tl.store(Out + tl.program_id(0), tl.load(State + 1, volatile=True))
        out = torch.zeros(18, dtype=torch.int32)
        meet[(18,)](torch.zeros(3, dtype=torch.int32), out)
    """
    assert checks(notebook.launch(cell)) == ["match"]
    assert notebook["out"].tolist() == [sum(range(18))] * 18


def test_an_interrupt_leaves_the_tensors_untouched_after_showing_progress(notebook, monkeypatch):
    from jupyter_amdsched import analyse

    notebook.shell.run_cell(ADD.replace(', device="cuda"', ""))
    monkeypatch.setattr("jupyter_amdsched.emulator.runner._SETTLED_SECONDS", 0)
    shown = []

    def progress(text):
        shown.append(text)
        if text.startswith("emulating") and ": 0 of" not in text:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), analyse(guard="off", progress=progress):
        notebook["increment"][(1000,)](notebook["out"], 1000, B=1)
    assert shown[-1].endswith("of 1,000 workgroups")
    assert not notebook["out"].any()


def test_a_sample_copies_only_the_pages_that_it_touches(notebook, monkeypatch):
    monkeypatch.setattr("jupyter_amdsched.search.afterwards.KEPT_BYTES", 1 << 16)
    cell = "big = torch.arange(4_000_001.0)\nincrement[(15626,)](big, len(big), B=256)"
    notebook.run(ADD, cell, options="--guard off --run sample")
    sabotage(monkeypatch, lambda line: line.replace("= fadd", "= fsub"))
    notebook.widget.add_variant(0, 0, {"strategy": "max-ilp"})
    notebook.widget.add_variant(0, 0, {"direction": "bottomup"})
    (launch,) = notebook["report"].launches
    assert checks(launch) == ["match", "match", "mismatch"]
    assert launch.variants[2].reason.startswith("769 elements differ")
    assert launch.variants[2].reason.endswith("The first is X[0].")
