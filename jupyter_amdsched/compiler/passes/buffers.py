"""The operands of buffer operations that the hardware takes from SGPRs."""

from collections.abc import Iterator

from .. import llvm

BUFFER_OPERATION = "llvm.amdgcn.raw.ptr.buffer."
MAKE_DESCRIPTOR = "llvm.amdgcn.make.buffer.rsrc"
DESCRIPTOR = "ptr addrspace(8)"
_TYPE_SUFFIXES = {
    "ptr addrspace(1)": "p1",
    DESCRIPTOR: "p8",
    "ptr": "p0",
    "i32": "i32",
    "i64": "i64",
    "<4 x i32>": "v4i32",
}


def scalar_operands(line: str) -> Iterator[tuple[int, str, str]]:
    """Position, type and value of each operand of this line that ends up in SGPRs."""
    name = llvm.callee(line)
    if not name.startswith((BUFFER_OPERATION, MAKE_DESCRIPTOR)):
        return
    arguments = llvm.arguments(line)
    if name.startswith(MAKE_DESCRIPTOR):
        positions = [0, 2]  # The base and the size.
    else:
        descriptor = next(n for n, argument in enumerate(arguments) if argument.startswith(DESCRIPTOR))
        positions = [descriptor, descriptor + (4 if ".lds" in name else 2)]  # And the scalar offset.
    for position in positions:
        kind = next(kind for kind in _TYPE_SUFFIXES if arguments[position].startswith(kind + " "))
        yield position, kind, arguments[position].rpartition(" ")[2]


def first_lane(module: llvm.Module, kind: str, value: str, name: str) -> list[str]:
    """The lines that give `name` the value of the first active lane, and `name.same` whether a lane's own is that."""
    if kind == DESCRIPTOR:  # The intrinsic does not take one, and neither does a comparison.
        return [
            f"  {name}.own = ptrtoint {kind} {value} to i128",
            f"  {name}.words = bitcast i128 {name}.own to <4 x i32>",
            first_lane(module, "<4 x i32>", f"{name}.words", f"{name}.first")[0],
            f"  {name}.bits = bitcast <4 x i32> {name}.first to i128",
            f"  {name} = inttoptr i128 {name}.bits to {kind}",
            f"  {name}.same = icmp eq i128 {name}.bits, {name}.own",
        ]
    intrinsic = f"@llvm.amdgcn.readfirstlane.{_TYPE_SUFFIXES[kind]}"
    module.declare(f"{kind} {intrinsic}({kind})")
    return [f"  {name} = call {kind} {intrinsic}({kind} {value})", f"  {name}.same = icmp eq {kind} {name}, {value}"]
