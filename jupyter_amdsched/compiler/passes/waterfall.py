"""`--waterfall`: what to do where a buffer operation needs in SGPRs an operand that LLVM holds in VGPRs."""

import itertools
from collections.abc import Iterator

from ...isa.flow import waterfall_loops
from .. import llvm
from .context import Context
from .divergence import divergent_to_llvm, outside_tritons_rules

_BUFFER_OPERATION = "llvm.amdgcn.raw.ptr.buffer."
_MAKE_DESCRIPTOR = "llvm.amdgcn.make.buffer.rsrc"
_TYPE_SUFFIXES = {"ptr addrspace(1)": "p1", "ptr addrspace(8)": "p8", "ptr": "p0", "i32": "i32", "i64": "i64"}


def apply(context: Context, value: str) -> None:
    if not waterfall_loops(context.stock()):
        context.decline(f"waterfall={value} changes nothing: the kernel has no waterfall loop.")
        return
    for function in context.module.functions:
        _make_uniform(context, function)


def scalar_operands(line: str) -> Iterator[tuple[int, str, str]]:
    """Position, type and value of each operand of this line that ends up in SGPRs."""
    name = llvm.callee(line)
    if not name.startswith((_BUFFER_OPERATION, _MAKE_DESCRIPTOR)):
        return
    arguments = llvm.arguments(line)
    if name.startswith(_MAKE_DESCRIPTOR):
        positions = [0, 2]  # The base and the size.
    else:
        descriptor = next(n for n, argument in enumerate(arguments) if argument.startswith("ptr addrspace(8)"))
        positions = [descriptor, descriptor + (4 if ".lds" in name else 2)]  # And the scalar offset.
    for position in positions:
        kind = next(kind for kind in _TYPE_SUFFIXES if arguments[position].startswith(kind + " "))
        yield position, kind, arguments[position].rpartition(" ")[2]


def first_lane(module: llvm.Module, kind: str, value: str) -> str:
    """The call that reads a value from the first active lane."""
    intrinsic = f"@llvm.amdgcn.readfirstlane.{_TYPE_SUFFIXES[kind]}"
    module.declare(f"{kind} {intrinsic}({kind})")
    return f"call {kind} {intrinsic}({kind} {value})"


def _make_uniform(context: Context, function: llvm.Function) -> None:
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
                if value not in divergent or llvm.callee(definitions.get(value, "")).startswith(_MAKE_DESCRIPTOR):
                    continue
                if value in unknown:
                    reason = "its address depends on inline assembly, which may give each lane its own value"
                    context.decline(f"waterfall=uniform keeps this loop: {reason}.", line)
                    continue
                name = f"%uniform.{next(numbers)}"
                lines.append(f"  {name} = {first_lane(context.module, kind, value)}{llvm.debug_suffix(line)}")
                line = llvm.with_argument(line, position, f"{kind} {name}")
            lines.append(line)
        block.lines = lines
