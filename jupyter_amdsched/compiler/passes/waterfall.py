"""`--waterfall`: what to do where a buffer operation needs in SGPRs an operand that LLVM holds in VGPRs."""

from ...isa.flow import waterfall_loops
from .context import Context
from .grouped import group_operations
from .uniform import make_uniform


def apply(context: Context, value: str) -> None:
    if not waterfall_loops(context.stock()):
        context.decline(f"waterfall={value} changes nothing: the kernel has no waterfall loop.")
        return
    for function in context.module.own_functions:
        (make_uniform if value == "uniform" else group_operations)(context, function)
