"""The Triton kernels that torch's Inductor generates, against eager PyTorch.

Inductor writes them for host tensors, and each is launched here with fixed block sizes in place of its own tuner.
"""

import importlib.util
import re

import pytest
import torch
import triton
from references import close
from torch._inductor import config
from torch._inductor.async_compile import AsyncCompile
from torch.nn import functional as f


class Kernel:
    def __init__(self, name, source, folder):
        path = folder / f"{name}_{len(list(folder.iterdir()))}.py"
        path.write_text(
            re.sub(
                r"triton_helpers\.set_driver_to_\w+\(\)|@triton_heuristics\..*?(?=@triton\.jit)",
                "",
                source,
                flags=re.DOTALL,
            )
        )
        specification = importlib.util.spec_from_file_location(path.stem, path)
        specification.loader.exec_module(module := importlib.util.module_from_spec(specification))
        self.kernel = getattr(module, name)

    def run(self, *args, stream=None):
        sizes = dict(zip(self.kernel.arg_names, args, strict=False))
        reduces = "r0_numel" in sizes
        blocks = {"XBLOCK": 2 if reduces else 16 if "ynumel" in sizes else 256, "YBLOCK": 16, "R0_BLOCK": 128}
        grid = [
            triton.cdiv(sizes[f"{axis}numel"], blocks[f"{axis.upper()}BLOCK"])
            for axis in "xy"
            if f"{axis}numel" in sizes
        ]
        self.kernel[tuple(grid)](
            *args, **{name: size for name, size in blocks.items() if name in self.kernel.arg_names}
        )


def rows(x):
    return (x.abs() * 1000).long() % x.shape[0]


FUNCTIONS = {
    "gelu": lambda x, y: f.gelu(x) + f.gelu(y, approximate="tanh"),
    "activations": lambda x, y: f.silu(x) * f.softplus(y) + f.elu(x) + f.mish(y) + f.hardswish(x),
    "trigonometry": lambda x, y: x.sin() + (30 * y).cos() + (x / 4).tan() + torch.atan2(x, y) + y.sinh(),
    "special": lambda x, y: x.abs().add(0.5).lgamma() + y.erfc() + x.expm1() + y.abs().log1p() + x.abs().pow(y.tanh()),
    "rounding": lambda x, y: (9 * x).round() + (9 * y).floor() + (9 * x).fmod(2.5) + (9 * y).remainder(1.5) + x.sign(),
    "integers": lambda x, y: (
        (999 * x).long() // (rows(y) + 1) + (999 * y).int() % 7 + ((99 * x).int() ^ 21) + (rows(x) << 3)
    ),
    "softmax": lambda x, y: x.softmax(-1) + y.log_softmax(0),
    "layer_norm": lambda x, y: f.layer_norm(x, x.shape[-1:], y[0], y[1]),
    "group_norm": lambda x, y: f.group_norm(x.view(4, 10, -1), 5),
    "variance": lambda x, y: x.var(-1) + y.std(-1) + x.logsumexp(-1),
    "arguments": lambda x, y: x.argmax(-1) + y.argmin(-1) + (x > 2).any(-1),
    "total": lambda x, y: (x * y).sum() + x.amax(),
    "scans": lambda x, y: x.cumsum(-1) + y.logcumsumexp(-1),
    "sort": lambda x, y: x[:, :100].sort(-1).values,
    "transpose": lambda x, y: x.T.contiguous() + y.view(-1, len(y)),
    "embedding": lambda x, y: f.embedding(rows(y)[:, :5], x).relu(),
    "scatter": lambda x, y: torch.zeros_like(x, dtype=torch.float32).scatter_add(0, rows(y), x.float()),
    "padding": lambda x, y: torch.cat([f.pad(x, (3, 4)), y.flip(0), x.roll(5, 1).triu()], 1),
    "pooling": lambda x, y: f.max_pool2d(x[None], 3, 2) + f.avg_pool2d(y[None], 3, 2),
    "upsampling": lambda x, y: f.interpolate(x[None, None], scale_factor=1.5, mode="bilinear"),
    "loss": lambda x, y: f.cross_entropy(x, rows(y)[:, 0]) + f.binary_cross_entropy_with_logits(x, y.sigmoid()),
    "buckets": lambda x, y: torch.bucketize(x.float(), torch.linspace(-2, 2, 9) + 0.013),
}
DISCRETE = ("rounding", "integers", "embedding", "scatter", "loss", "arguments")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_generated(name, dtype, tmp_path, monkeypatch):
    if dtype == torch.bfloat16 and name in DISCRETE:
        pytest.skip("Inductor skips the roundings that eager bfloat16 makes, which moves integer results.")
    monkeypatch.setattr(AsyncCompile, "triton", lambda self, name, source, **_: Kernel(name, source, tmp_path))
    monkeypatch.setattr("torch.utils._triton.triton_hash_with_backend", lambda: "emulator")
    torch.manual_seed(0)
    x, y = torch.randn(2, 40, 300, dtype=dtype)
    torch._dynamo.reset()
    settings = {"cpu_backend": "triton", "force_disable_caches": True, "triton.autotune_at_compile_time": False}
    with torch._C.DisableTorchFunction(), config.patch(settings):
        got = torch.compile(FUNCTIONS[name], fullgraph=True)(x.clone(), y.clone())
    close(got, FUNCTIONS[name](x, y), {torch.float64: 1e-7, torch.float32: 1e-4, torch.bfloat16: 3e-2}[dtype])
