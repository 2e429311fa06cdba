from hypothesis import given
from hypothesis import strategies as st

from jupyter_amdsched.isa import flow
from jupyter_amdsched.isa.instruction import Instruction, Location
from jupyter_amdsched.isa.names import canonical
from jupyter_amdsched.isa.operands import Operand
from jupyter_amdsched.isa.program import parse
from jupyter_amdsched.isa.registers import results_and_sources

REGISTERS = st.builds(
    Operand, st.sampled_from("vsa"), st.integers(0, 100), st.integers(1, 16), neg=st.booleans(), abs=st.booleans()
)
CONSTANTS = st.builds(Operand, st.just("int"), value=st.integers(-16, 2**32))
MODIFIERS = st.dictionaries(
    st.sampled_from(["offset", "op_sel", "nt"]), st.sampled_from(["", "-8", "[0,1]", "swizzle(SWAP,16)"])
)


def spelt(operand):
    if operand.kind == "int":
        return hex(operand.value) if operand.value > 64 else str(operand.value)
    text = operand.kind + (
        str(operand.index) if operand.count == 1 else f"[{operand.index}:{operand.index + operand.count - 1}]"
    )
    return "-" * operand.neg + (f"|{text}|" if operand.abs else text)


@given(st.lists(REGISTERS | CONSTANTS, min_size=1, max_size=5), MODIFIERS)
def test_an_instruction_reads_back_as_it_was_spelt(operands, modifiers):
    rest = " ".join(f"{name}:{value}".rstrip(":") for name, value in modifiers.items())
    (instruction,) = parse(f"\tv_op_e64 {', '.join(map(spelt, operands))} {rest} ; a, comment").instructions
    assert instruction.fields == (tuple(operands), modifiers)
    assert (instruction.name, instruction.comment) == ("v_op", "a, comment")


def test_a_location_is_the_innermost_line_outside_tritons_library():
    program = parse(r"""
        .file 1 "/home/a b" "caf\303\251.py"
        .file 2 "/lib/triton/language" "standard.py"
        .loc 2 314 12 is_stmt 1 ; standard.py:314:12 @[ café.py:10:12 @[ café.py:18:63 ] ]
        v_nop
        .loc 1 0 0
        v_nop
    """)
    assert [each.location for each in program.instructions] == [Location("/home/a b/café.py", 10), None]


def test_blocks_loops_and_constants():
    program = parse("""
        k:
        .LBB0_1:
            s_barrier
        .LBB0_2:
            s_cbranch_scc1 .LBB0_2
            s_cbranch_vccz .LBB0_1
            s_endpgm
        .section .rodata,"a"
        .amdhsa_kernel k
        table:
            .long 0x01020304
            .asciz "a\\n"
    """)
    assert [sorted(loop.blocks) for loop in flow.loops(program)] == [[0, 1, 2], [1]]
    assert program.data["table"] == b"\4\3\2\1a\n\0"


def test_rdna_spellings_have_cdna_names():
    spellings = {
        "buffer_load_d16_hi_b16": "buffer_load_short_d16_hi",
        "ds_load_2addr_stride64_b64": "ds_read2st64_b64",
        "global_atomic_max_i64": "global_atomic_smax_x2",
        "v_add_co_ci_u32_e64": "v_addc_co_u32",
        "s_and_not1_saveexec_b32": "s_andn2_saveexec_b32",
    }
    assert {spelling: canonical(spelling) for spelling in spellings} == spellings


def test_results_and_sources():
    def indices(text):
        return [[each.index for each in side] for side in results_and_sources(Instruction(*text.split(" ", 1)))]

    assert indices("v_fmac_f32_e32 v1, 2.0, v3") == [[1], [1, 3]]
    assert indices("v_mad_u64_u32 v[2:3], s[4:5], v6, v7, 0") == [[2, 4], [6, 7]]
    assert indices("global_atomic_add v[0:1], v2, off") == [[], [0, 2]]
    assert indices("global_atomic_add v3, v[0:1], v2, off sc0") == [[3], [0, 2]]
    assert indices("v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3") == [[0, 2], [1, 3]]
