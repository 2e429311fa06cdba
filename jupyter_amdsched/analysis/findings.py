"""What is wrong with a variant, each with its source line."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from ..compiler.binary import Binary
from ..graphs import Loop
from ..isa import flow
from ..isa.instruction import Instruction
from ..isa.operands import Operand
from ..report import Finding


def _commonest_place(instructions: Iterable[Instruction]) -> tuple[str | None, int | None]:
    places = Counter(each.location for each in instructions if each.location)
    return places.most_common(1)[0][0] if places else (None, None)


def _lds_overflow(binary: Binary) -> Iterator[Finding]:
    limit = binary.target.lds_per_workgroup
    if binary.lds_bytes > limit:
        message = (
            f"The kernel needs {binary.lds_bytes} bytes of LDS, and {binary.target.name} has {limit}. "
            "Try smaller tiles or a lower num_stages."
        )
        writes = (each for each in binary.program.instructions if each.name.startswith("ds_write"))
        yield Finding("lds-overflow", message, *_commonest_place(writes))


def _spills(binary: Binary) -> Iterator[Finding]:
    program = binary.program
    if count := program.metadata["vgpr_spill_count"]:
        in_loops = {block for loop in flow.loops(program) for block in loop.blocks}
        moves = [(n, each) for n in range(len(program.blocks)) for each in program.body(n) if "Folded" in each.comment]
        hot = [each for block, each in moves if block in in_loops]
        message = f"{count} VGPRs spill, with {len(hot)} of their {len(moves)} stores and reloads inside loops."
        if waves := binary.metadata["waves_per_eu"]:
            message += f" waves_per_eu={waves} caps a wave at {binary.target.register_budget(waves)} registers."
        yield Finding("spill", message, *_commonest_place(hot or [each for _, each in moves]))


def _waterfalls(binary: Binary) -> Iterator[Finding]:
    found = Counter(_waterfall(binary, loop) for loop in flow.waterfall_loops(binary.program))
    for (place, cause), count in found.items():
        loops = "A waterfall loop wraps" if count == 1 else f"{count} waterfall loops wrap"
        yield Finding("waterfall", f"{loops} this access: {cause}. Try --waterfall uniform or grouped.", *place)


def _waterfall(binary: Binary, loop: Loop[int]) -> tuple[tuple[str | None, int | None], str]:
    """The place of the access that a loop serves, and the operand that it is there for."""
    program = binary.program
    body = [each for block in sorted(loop.blocks) for each in program.body(block)]
    reads = {each.operands[0].index: each.operands[1] for each in body if each.name == "v_readfirstlane_b32"}
    access = next((each for each in body if each.name.startswith("buffer_")), None)
    if access is None:
        return _commonest_place(body), "LLVM cannot prove an operand the same in every lane"
    scalar = access.operands[-1]
    operand = "offset" if scalar.kind == "s" and scalar.index in reads else "base pointer"
    source = reads.get(scalar.index if operand == "offset" else access.operands[-2].index) or next(iter(reads.values()))
    earlier = reversed(program.instructions[: program.blocks[loop.header].start])
    writers = (
        each for each in earlier if each.operands and _covers(each.operands[0], source) and each.name[:2] == "v_"
    )
    origin = next((each.location for each in itertools.islice(writers, 1)), None)
    text = binary.source_line(*origin).strip() if origin and origin != access.location else ""
    where = f", from line {origin.line} (`{text}`)," if origin and text else ""
    return access.location or (None, None), f"LLVM cannot prove its {operand}{where} the same in every lane"


def _covers(operand: Operand, register: Operand) -> bool:
    return operand.kind == register.kind and operand.index <= register.index < operand.index + operand.count


_KINDS: tuple[Callable[[Binary], Iterator[Finding]], ...] = (_lds_overflow, _spills, _waterfalls)


def findings(binary: Binary) -> tuple[Finding, ...]:
    return (*(finding for kind in _KINDS for finding in kind(binary)), *binary.declined)
