"""What a cluster's GPU node runs in tests: the real functions, over the double."""

import os

import torch
from triton.backends.amd.driver import HIPDriver

from jupyter_amdsched.cluster import node
from jupyter_amdsched.patching import patched

from .gpu import rocm_device


def gpu_target():
    with rocm_device(os.environ["HIP_DOUBLE"]):
        return node.gpu_target()


def measure(*arguments):
    with (
        rocm_device(os.environ["HIP_DOUBLE"]),
        patched(HIPDriver, get_active_torch_device=lambda _: torch.device("cpu")),
    ):
        return node.measure(*arguments)
