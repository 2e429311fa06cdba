"""What is wrong with a variant, each with its source line."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from ..compiler.binary import Binary
from ..isa import flow
from ..isa.instruction import Instruction, Location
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
    program = binary.program
    places = Counter[Location | tuple[None, None]]()
    for loop in flow.waterfall_loops(program):
        served = (
            each for block in sorted(loop.blocks) for each in program.body(block) if each.name.startswith("buffer_")
        )
        places[next((each.location for each in served if each.location), (None, None))] += 1
    for place, count in places.items():
        loops = "A waterfall loop wraps" if count == 1 else f"{count} waterfall loops wrap"
        yield Finding("waterfall", f"{loops} this access. Try --waterfall uniform.", *place)


_KINDS: tuple[Callable[[Binary], Iterator[Finding]], ...] = (_lds_overflow, _spills, _waterfalls)


def findings(binary: Binary) -> tuple[Finding, ...]:
    return (*(finding for kind in _KINDS for finding in kind(binary)), *binary.declined)
