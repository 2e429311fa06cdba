"""`--code-object`: the version is set before the device libraries are linked. This checks that they followed it."""

import re

from ...errors import CompileError
from ...isa.program import Program
from .. import llvm

_OFFSET = re.compile(r"getelementptr .*i8, ptr addrspace\(4\) (%\S+), i64 (\d+)")


def verify(module: llvm.Module, program: Program, version: str) -> None:
    """Each hidden argument that the code reads must be one that the metadata has the runtime fill in."""
    hidden = [each for each in program.arguments if each.kind.startswith("hidden_")]
    explicit_end = max((each.offset + each.size for each in program.arguments if each not in hidden), default=0)
    start = -(-explicit_end // 8) * 8
    filled = {each.offset - start + n for each in hidden if each.kind != "hidden_none" for n in range(each.size)}
    for function in module.functions:
        definitions = function.definitions()
        for line in definitions.values():
            match = _OFFSET.search(line)
            if match and "implicitarg.ptr" in definitions.get(match[1], "") and int(match[2]) not in filled:
                raise CompileError(
                    f"--code-object {version} is refused for this kernel: Triton's device libraries read the hidden "
                    f"argument at offset {match[2]}, which that version does not provide."
                )
