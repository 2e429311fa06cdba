import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.machine import Machine

from jupyter_amdsched.emulator.memory import Region

OLD = 999
ALL = "row_mask:0xf bank_mask:0xf"
MOVES = {
    f"v_mov_b32_dpp v1, v0 quad_perm:[2,3,0,1] {ALL}": lambda n: n ^ 2,
    f"v_mov_b32_dpp v1, v0 row_shr:3 {ALL}": lambda n: n - 3 if n % 16 >= 3 else OLD,
    f"v_mov_b32_dpp v1, v0 row_shl:3 {ALL} bound_ctrl:1": lambda n: n + 3 if n % 16 < 13 else 0,
    f"v_mov_b32_dpp v1, v0 row_ror:1 {ALL}": lambda n: n - 1 if n % 16 else n + 15,
    "v_mov_b32_dpp v1, v0 row_mirror row_mask:0xf bank_mask:0x1": lambda n: n ^ 15 if n % 16 < 4 else OLD,
    "v_mov_b32_dpp v1, v0 row_bcast:15 row_mask:0xa bank_mask:0xf": lambda n: n // 16 * 16 - 1 if n & 16 else OLD,
    f"s_mov_b32 exec_lo, -2\nv_mov_b32_dpp v1, v0 wave_shr:1 {ALL}": lambda n: n - 1 if n > 1 else OLD,
    "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,16)": lambda n: n ^ 16,
    'ds_swizzle_b32 v1, v0 offset:swizzle(BITMASK_PERM,"p01ip")': lambda n: (n & 0b110011 | 0b100) ^ 0b10,
    "v_lshlrev_b32 v2, 3, v0\nds_bpermute_b32 v1, v2, v0 offset:4": lambda n: (2 * n + 1) % 64,
    "v_lshlrev_b32 v2, 2, v0\nds_permute_b32 v1, v2, v0 offset:4": lambda n: (n - 1) % 64,
    "v_permlane32_swap_b32 v0, v1": lambda n: n + 32 if n < 32 else OLD,
    "v_readlane_b32 s0, v0, 7\nv_writelane_b32 v1, s0, 9": lambda n: 7 if n == 9 else OLD,
    "s_mov_b32 exec_lo, 0\nv_readfirstlane_b32 s0, v0\ns_mov_b64 exec, -1\nv_mov_b32 v1, s0": lambda n: 32,
    "v_mbcnt_lo_u32_b32 v1, -1, 0\nv_mbcnt_hi_u32_b32 v1, -1, v1": lambda n: n,
}


@pytest.mark.parametrize("code", MOVES)
def test_moves_between_lanes(code):
    assert Machine("gfx950").set(0, range(64)).set(1, OLD).run(code).get(1).tolist() == list(
        map(MOVES[code], range(64))
    )


@given(st.lists(st.integers(0, 20), min_size=4, max_size=4), st.integers(0, 2**64 - 1))
def test_waves_take_their_own_trip_counts_and_lanes_their_own_branch(trips, lanes):
    machine = Machine(waves=4)
    machine.w.s[0], machine.w.s[2], machine.w.s[3] = trips, lanes & 0xFFFFFFFF, lanes >> 32
    machine.run("""
        .LBB0_1:
            s_cmp_eq_u32 s0, 0
            s_cbranch_scc1 .LBB0_3
            s_and_saveexec_b64 s[4:5], s[2:3]
            s_cbranch_execz .LBB0_2
            v_add_u32 v1, 1, v1
        .LBB0_2:
            s_or_b64 exec, exec, s[4:5]
            s_add_i32 s0, s0, -1
            s_branch .LBB0_1
        .LBB0_3:
            s_barrier
    """)
    assert machine.get(1).tolist() == [[count * (lanes >> lane & 1) for lane in range(64)] for count in trips]


@given(st.lists(st.integers(0, 5), min_size=64, max_size=64))
def test_lanes_take_turns_at_an_atomic(slots):
    region = Region("counters", 4096, np.zeros(24, np.uint8))
    machine = Machine(regions=[region]).set(0, 4096 + 4 * np.array(slots), "u8").set(2, 1)
    machine.run("global_atomic_add v3, v[0:1], v2, off sc0")
    assert machine.get(3).tolist() == [slots[:lane].count(slot) for lane, slot in enumerate(slots)]
    assert region.copy.view("u4").tolist() == [slots.count(slot) for slot in range(6)]
    assert not region.original.any()


@given(st.integers(0, 250), st.integers(0, 2**32))
def test_a_buffer_load_at_any_alignment_reads_zeros_beyond_its_records(records, seed):
    data = np.random.default_rng(seed).integers(1, 256, 256, np.uint8)
    machine = Machine(regions=[Region("data", 4096, data)]).set(0, np.arange(64) * 3)
    machine.w.s[:4, 0] = 4096, 0, records, 0
    machine.run("buffer_load_dword v1, v0, s[0:3], 0 offen offset:1")
    expected = [int.from_bytes(data[at : at + 4].tobytes(), "little") * (at + 4 <= records) for at in range(1, 193, 3)]
    assert machine.get(1).tolist() == expected
