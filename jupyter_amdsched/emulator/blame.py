"""Errors that name their instruction and its source line."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import KernelFault, NotEmulated
from ..isa.instruction import Instruction


@contextmanager
def blaming(instruction: Instruction) -> Iterator[None]:
    try:
        yield
    except (NotEmulated, KernelFault) as error:
        raise blamed(error, instruction) from None


def blamed(error: Exception, instruction: Instruction) -> Exception:
    """The error, with the instruction and its source line."""
    place = f" at {instruction.location}" if instruction.location else ""
    if isinstance(error, KernelFault):
        return KernelFault(f"The kernel fails{place}: {error} (`{instruction.text}`).")
    return NotEmulated(f"{error} (`{instruction.text}`{place})")
