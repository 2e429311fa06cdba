"""`--waterfall uniform`: no loop where the operand is the same in every lane by Triton's rules."""

import itertools

from .. import llvm
from .buffers import MAKE_DESCRIPTOR, first_lane, scalar_operands
from .context import Context
from .divergence import divergent_to_llvm, outside_tritons_rules


def make_uniform(context: Context, function: llvm.Function) -> None:
    """Triton gives a buffer operation a scalar base, and a scalar has one value in a whole program."""
    divergent = divergent_to_llvm(function)
    has_own_assembly = "tt.elementwise_inline_asm" in context.ttir
    unknown = outside_tritons_rules(function, lambda line: has_own_assembly and llvm.callee(line) == "asm")
    if has_own_assembly and not function.is_kernel:
        unknown = divergent
    definitions = function.definitions()
    numbers = itertools.count()
    for block in function.blocks:
        lines = []
        for line in block.lines:
            for position, kind, value in list(scalar_operands(line)):
                if value not in divergent or llvm.callee(definitions.get(value, "")).startswith(MAKE_DESCRIPTOR):
                    continue
                if value in unknown:
                    reason = "its address depends on inline assembly, which may give each lane its own value"
                    context.decline(f"waterfall=uniform keeps this loop: {reason}.", line)
                    continue
                name = f"%uniform.{next(numbers)}"
                lines += [each + llvm.debug_suffix(line) for each in first_lane(context.module, kind, value, name)[:-1]]
                line = llvm.with_argument(line, position, f"{kind} {name}")
            lines.append(line)
        block.lines = lines
