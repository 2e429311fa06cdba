"""What each SGPR holds when a wave starts."""

from collections.abc import Sequence

from ..isa.program import USER_SGPRS, Program
from ..isa.targets import Target
from ..report import Slot

_SCRATCH_POINTERS = ("Triton's global scratch pointer", "Triton's profile scratch pointer")


def ledger(program: Program, target: Target, argument_names: Sequence[str]) -> tuple[Slot, ...]:
    """In register order. Arguments that are not preloaded, and so cost a scalar load, come last."""
    slots, register = [], 0
    for field, dwords, meaning in USER_SGPRS:
        if program.flag(f"user_sgpr_{field}"):
            slots.append(Slot(meaning, dwords, register))
            register += dwords
    preloaded = 4 * program.flag("user_sgpr_kernarg_preload_length")
    explicit = [each for each in program.arguments if not each.kind.startswith("hidden_")]
    loaded = []
    for name, (offset, size, _) in zip((*argument_names, *_SCRATCH_POINTERS), explicit, strict=False):
        if offset + size <= preloaded:
            slots.append(Slot(name, -(-size // 4), register + offset // 4, is_argument=True))
        else:
            loaded.append(Slot(name, -(-size // 4), None, is_argument=True))
    if not target.has_ids_in_ttmp:
        axes = (axis for axis in "xyz" if program.flag(f"system_sgpr_workgroup_id_{axis}"))
        slots += [Slot(f"workgroup id {axis}", 1, n) for n, axis in enumerate(axes, program.flag("user_sgpr_count"))]
    return (*slots, *loaded)
