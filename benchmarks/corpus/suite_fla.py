"""The kernels of fla-core, forward and backward, against the naive PyTorch versions that it ships."""

import importlib

import pytest
import torch
from references import normal, same_with_gradients
from torch.nn import functional

B, T, H, D = 1, 128, 2, 64


def make(letters):
    makers = {
        "q": lambda: functional.normalize(normal(B, T, H, D, dtype=torch.float32), dim=-1).half(),
        "v": lambda: normal(B, T, H, D),
        "g": lambda: functional.logsigmoid(normal(B, T, H, D, dtype=torch.float32)) / 8,
        "h": lambda: functional.logsigmoid(normal(B, T, H, dtype=torch.float32)) / 8,
        "b": lambda: normal(B, T, H).sigmoid(),
        "x": lambda: normal(B, T, H * D),
        "y": lambda: functional.logsigmoid(normal(B, T, H * D)),
    }
    torch.manual_seed(0)
    return [makers[letter]() for letter in letters]


def heads_first(function):
    def wrapped(*inputs):
        result = function(*(each.transpose(1, 2) for each in inputs))
        return (result[0] if isinstance(result, tuple) else result).transpose(1, 2)

    return wrapped


def gate_last(function):
    return lambda q, k, v, g, beta: function(q, k, v, beta, g)


def as_is(function):
    return function


OPERATIONS = {
    "retention": ("qqv", "naive_retention", heads_first, "chunk fused_chunk fused_recurrent parallel"),
    "gla": ("qqvg", "naive_recurrent_gla", as_is, "chunk fused_recurrent"),
    "simple_gla": ("qqvh", "naive_recurrent_simple_gla", as_is, "chunk fused_chunk fused_recurrent parallel"),
    "delta_rule": ("qqvb", "delta_rule_recurrence", heads_first, "chunk fused_recurrent"),
    "gated_delta_rule": ("qqvhb", "naive_recurrent_gated_delta_rule", gate_last, "chunk"),
    "kda": ("qqvgb", "naive_recurrent_kda", as_is, "chunk"),
    "hgrn": ("xy", "naive_recurrent_hgrn", as_is, "chunk fused_recurrent"),
    "gsa": ("qqvvg", "naive_recurrent_gsa", as_is, "chunk fused_recurrent"),
    "attn": ("vvv", "naive_parallel_attn", as_is, "parallel"),
    "forgetting_attn": ("vvvh", "naive_forgetting_attn", as_is, "parallel"),
}


@pytest.mark.parametrize(("name", "form"), [(name, f) for name, row in OPERATIONS.items() for f in row[3].split()])
def test_operation(name, form):
    letters, naive, adapt, _ = OPERATIONS[name]
    function = getattr(importlib.import_module(f"fla.ops.{name}"), f"{form}_{name}")
    reference = adapt(getattr(importlib.import_module(f"fla.ops.{name}.naive"), naive))
    same_with_gradients(function, reference, make(letters))


def rms(x, weight):
    return functional.rms_norm(x, x.shape[-1:], weight, 1e-5)


MODULES = {
    "sigmoid": (lambda m: m.activations.sigmoid, torch.sigmoid, 1),
    "logsigmoid": (lambda m: m.activations.logsigmoid, functional.logsigmoid, 1),
    "swish": (lambda m: m.activations.swish, functional.silu, 1),
    "swiglu": (lambda m: m.activations.swiglu, lambda x, y: functional.silu(x) * y, 2),
    "l2norm": (lambda m: m.L2Norm(), lambda x: functional.normalize(x, dim=-1), 1),
    "layer_norm": (lambda m: m.LayerNorm(200).cuda(), lambda x: functional.layer_norm(x, (200,)), 1),
    "rms_norm": (lambda m: m.RMSNorm(200).cuda(), lambda x: rms(x, None), 1),
    "gated_norm": (lambda m: m.FusedRMSNormGated(200).cuda(), lambda x, g: rms(x, None) * functional.silu(g), 2),
}


@pytest.mark.parametrize("name", MODULES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_module(name, dtype):
    build, reference, count = MODULES[name]
    importlib.import_module("fla.modules.activations")
    inputs = [normal(3, 37, 200, dtype=dtype) for _ in range(count)]
    same_with_gradients(build(importlib.import_module("fla.modules")), reference, inputs)


def test_cross_entropy():
    from fla.modules import FusedCrossEntropyLoss

    inputs = [normal(33, 3000), torch.randint(3000, (33,), device="cuda")]
    same_with_gradients(FusedCrossEntropyLoss(), functional.cross_entropy, inputs)
