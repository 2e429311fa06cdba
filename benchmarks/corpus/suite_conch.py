"""The kernels of conch-triton-kernels against the PyTorch references that it ships."""

import copy
import importlib

import pytest
import torch
from references import close, normal


def both(module, name, reference_module=None):
    reference = importlib.import_module(f"conch.reference.{reference_module or module}")
    return getattr(importlib.import_module(f"conch.ops.{module}"), name), getattr(reference, name)


def tensors(value):
    if isinstance(value, tuple | list):
        return [each for item in value for each in tensors(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def scalar(value):
    return torch.tensor([value], device="cuda")


CASES = {
    "activation.silu_and_mul silu_and_mul": lambda t: (normal(19, 1000, dtype=t),),
    "activation.gelu_tanh_and_mul gelu_tanh_and_mul": lambda t: (normal(19, 1000, dtype=t),),
    "normalization.rms_norm rms_norm": lambda t: (normal(19, 768, dtype=t), normal(768, dtype=t), 1e-6),
    "normalization.rms_norm fused_add_rms_norm": lambda t: (*normal(2, 19, 768, dtype=t), normal(768, dtype=t), 1e-6),
    "normalization.gemma_rms_norm gemma_rms_norm": lambda t: (normal(19, 768, dtype=t), normal(768, dtype=t), 1e-6),
    "quantization.int8 scaled_int8_quant": lambda t: (normal(19, 768, dtype=t), scalar(0.02)),
    "quantization.fp8 scaled_fp8_quant": lambda t: (normal(19, 768, dtype=t), scalar(0.1)),
    "vllm.copy_blocks copy_blocks": lambda t: (
        [normal(8, 2048, dtype=t) for _ in range(3)],
        [normal(8, 2048, dtype=t) for _ in range(3)],
        torch.tensor([[0, 3], [1, 5]], device="cuda"),
    ),
    "vllm.reshape_and_cache reshape_and_cache": lambda t: (
        *(normal(11, 2, 64, dtype=t) for _ in range(2)),
        *(normal(4, 16, 2, 64, dtype=t) for _ in range(2)),
        torch.randperm(64, device="cuda")[:11],
        "auto",
        scalar(1.0),
        scalar(1.0),
    ),
}


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("case", CASES)
def test_operation(case, dtype):
    function, reference = both(*case.split())
    ours = CASES[case](dtype)
    theirs = copy.deepcopy(ours)
    got, expected = function(*ours), reference(*theirs)
    for own, other in zip(
        tensors(ours if got is None else got), tensors(theirs if got is None else expected), strict=False
    ):
        close(own, other, 2e-2)


def test_scaled_gemm():
    function, reference = both("quantization.gemm", "scaled_gemm", "quantization.scaled_gemm")
    a, b = (torch.randint(-30, 30, shape, device="cuda", dtype=torch.int8) for shape in ((128, 256), (192, 256)))
    inputs = (a, b.T, scalar(0.01), scalar(0.02), torch.float16)
    close(function(*inputs), reference(*inputs), 1e-3)


def test_paged_attention():
    from conch.ops.attention.paged_attention import paged_attention

    query, keys, values = normal(2, 4, 64), normal(8, 16, 4, 64), normal(8, 16, 4, 64)
    table, lengths = torch.arange(8, device="cuda").view(2, 4), torch.tensor([64, 64], device="cuda")
    k, v = (each.view(2, 64, 4, 64).transpose(1, 2).float() for each in (keys, values))
    expected = torch.nn.functional.scaled_dot_product_attention(query[:, :, None].float(), k, v)
    close(paged_attention(query, keys, values, table.int(), lengths.int()), expected[:, :, 0], 1e-2)
