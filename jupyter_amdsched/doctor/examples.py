"""Small kernels that give the options something to change. Each example launches one and gives its output."""

import torch
import triton
import triton.language as tl


@triton.jit
def chained_dot(X: tl.tensor, Out: tl.tensor, steps: tl.tensor, B: tl.constexpr) -> None:
    r = tl.arange(0, B)[:, None] * B + tl.arange(0, B)[None, :]
    acc = tl.zeros([B, B], tl.float32)
    for i in range(steps):  # amdsched: guard
        x = tl.load(X + (tl.program_id(0) * steps + i) * B * B + r)
        acc = tl.dot(x, x, acc)
    tl.store(Out + tl.program_id(0) * B * B + r, acc)


@triton.jit
def routed_add(Left: tl.tensor, Right: tl.tensor, Out: tl.tensor, steps: tl.tensor, B: tl.constexpr) -> None:
    r = tl.arange(0, B)
    for i in range(steps):
        if tl.sum(tl.load(Left + i * B + r)) > 0:  # noqa: SIM108 - the expression would compile to a select
            table = Left
        else:
            table = Right
        tl.store(Out + r, tl.load(Out + r) + tl.load(table + r) + tl.load(table + B + r))


def _values(device: str, *shape: int) -> torch.Tensor:
    """Small integers, whose sums are exact in any order."""
    return torch.randint(-3, 4, shape, generator=torch.Generator().manual_seed(len(shape))).float().to(device)


def _dot(device: str) -> torch.Tensor:
    out = _values(device, 2, 32, 32)
    chained_dot[(2,)](_values(device, 2, 4, 32, 32).half(), out, 4, B=32)
    return out


def _routed(device: str) -> torch.Tensor:
    out = _values(device, 256)
    routed_add[(1,)](_values(device, 4, 256), _values(device, 1, 4, 256), out, 4, B=256)
    return out


ALL = (_dot, _routed)
