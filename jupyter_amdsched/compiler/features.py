"""What the options need of LLVM. It ignores an unknown attribute, strategy or flag, so that is looked up first."""

import mmap
from collections.abc import Mapping
from functools import cache

from ..errors import OptionError
from ..options import STOCK
from . import cache as stages
from . import triton_api

ALLOCATOR_FLAGS = {
    "trackers": "amdgpu-use-amdgpu-trackers",
    "sink": "sink-insts-to-avoid-spills",
    "class-priority": "greedy-regclass-priority-trumps-globalness",
    "reverse": "greedy-reverse-local-assignment",
}
"""These exist only as process-wide flags, so their compiles get workers of their own."""

ATTRIBUTES = {"direction": "amdgpu-post-ra-direction", "strategy": "amdgpu-sched-strategy"}


def _needs(name: str, value: str) -> list[str]:
    if name == "allocator":
        return [ALLOCATOR_FLAGS[value]]
    if name in ATTRIBUTES:
        return [ATTRIBUTES[name], value]
    return {"guard": ["llvm.amdgcn.sched.barrier"], "queue_ptr": ["amdgpu-no-queue-ptr"]}.get(name, [])


def require(options: Mapping[str, str]) -> None:
    """Refuse by name an option that this toolchain lacks."""
    for name, value in options.items():
        for word in _needs(name, value) if value != STOCK[name] else ():
            if not _knows(word):
                flag = name.replace("_", "-")
                raise OptionError(f"--{flag} {value} needs {word}, which Triton {triton_api.VERSION}'s LLVM lacks.")


@cache
def _knows(word: str) -> bool:
    key = stages.key("feature", triton_api.identity(), word)
    if (entry := stages.read(key)) is None:
        with (
            open(triton_api.code_generator(), "rb") as file,
            mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as library,
        ):
            entry = {"known": library.find(word.encode() + b"\0") >= 0}
        stages.write(key, entry)
    return entry["known"]
