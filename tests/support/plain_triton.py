"""What Triton compiles by itself, with none of this package involved."""

import triton
from triton.backends.compiler import GPUTarget


class Driver:
    def __init__(self, arch):
        self.target = GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)

    def get_current_target(self):
        return self.target

    def get_current_device(self):
        return self.target.arch

    def get_current_stream(self, device):
        return 0


def compile_plainly(kernel, *args, arch="gfx942", **kwargs):
    before = triton.runtime.driver._active
    triton.runtime.driver.set_active(Driver(arch))
    try:
        return kernel.warmup(*args, grid=(1,), **kwargs)
    finally:
        triton.runtime.driver.set_active(before)


def instructions(assembly):
    lines = (line.partition(";")[0].strip() for line in assembly.partition(".amdgpu_metadata")[0].splitlines())
    return [line for line in lines if line and not line.startswith(".")]
