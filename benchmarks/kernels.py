"""Kernels for the benchmarks. Each workload gives a launch, its output and the expected result."""

import torch
import triton
import triton.language as tl


@triton.jit
def matmul(A, B, C, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rm = tl.program_id(0) * BM + tl.arange(0, BM)
    rn = tl.program_id(1) * BN + tl.arange(0, BN)
    rk = tl.arange(0, BK)
    acc = tl.zeros([BM, BN], tl.float32)
    for k in range(0, K, BK):
        a = tl.load(A + rm[:, None] * K + (k + rk)[None, :])
        acc = tl.dot(a, tl.load(B + (k + rk)[:, None] * N + rn[None, :]), acc)
    tl.store(C + rm[:, None] * N + rn[None, :], acc.to(tl.float16))


@triton.jit
def softmax(X, Y, n, B: tl.constexpr):
    r = tl.arange(0, B)
    x = tl.load(X + tl.program_id(0) * n + r, r < n, float("-inf"))
    e = tl.exp(x - tl.max(x))
    tl.store(Y + tl.program_id(0) * n + r, e / tl.sum(e), r < n)


@triton.jit
def attention(Q, K, V, Out, scale, n_keys, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    base = tl.program_id(1) * n_keys * D
    rm = tl.program_id(0) * BM + tl.arange(0, BM)
    rn, rd = tl.arange(0, BN), tl.arange(0, D)
    q = tl.load(Q + base + rm[:, None] * D + rd[None, :])
    top = tl.full([BM], float("-inf"), tl.float32)
    total = tl.zeros([BM], tl.float32)
    acc = tl.zeros([BM, D], tl.float32)
    for n in range(0, n_keys, BN):
        score = tl.dot(q, tl.load(K + base + (n + rn)[None, :] * D + rd[:, None])) * scale
        new_top = tl.maximum(top, tl.max(score, 1))
        p, decay = tl.exp2(score - new_top[:, None]), tl.exp2(top - new_top)
        total = total * decay + tl.sum(p, 1)
        v = tl.load(V + base + (n + rn)[:, None] * D + rd[None, :])
        acc = tl.dot(p.to(tl.float16), v, acc * decay[:, None])
        top = new_top
    tl.store(Out + base + rm[:, None] * D + rd[None, :], (acc / total[:, None]).to(tl.float16))


def matmul_workload(size=1024, depth=None, device="cpu"):
    depth = depth or size
    a, b = (torch.randn(shape, device=device).half() / 8 for shape in ((size, depth), (depth, size)))
    c = a.new_empty(size, size)
    return (
        lambda: matmul[(size // 128, size // 128)](a, b, c, size, depth, 128, 128, 64),
        c,
        lambda: a.float() @ b.float(),
    )


def softmax_workload(rows=2048, columns=1000, device="cpu"):
    x = torch.randn(rows, columns, device=device)
    y = torch.empty_like(x)
    return lambda: softmax[(rows,)](x, y, columns, triton.next_power_of_2(columns)), y, lambda: x.softmax(1)


def attention_workload(heads=8, length=1024, dim=128, device="cpu"):
    q, k, v = torch.randn(3, heads, length, dim, device=device).half().unbind()
    out = torch.empty_like(q)

    def launch(**options):
        scale = dim**-0.5 * 1.44269504
        return attention[(length // 128, heads)](q, k, v, out, scale, length, 128, 64, dim, waves_per_eu=2, **options)

    return launch, out, lambda: torch.softmax(q.float() @ k.float().mT * dim**-0.5, -1) @ v.float()


@triton.jit
def layer_norm(X, W, Y, n, B: tl.constexpr):
    r, row = tl.arange(0, B), tl.program_id(0) * n
    total, squares = tl.zeros([B], tl.float32), tl.zeros([B], tl.float32)
    for i in range(0, n, B):
        x = tl.load(X + row + i + r, i + r < n, 0).to(tl.float32)
        total, squares = total + x, squares + x * x
    mean = tl.sum(total) / n
    scale = tl.rsqrt(tl.sum(squares) / n - mean * mean + 1e-5)
    for i in range(0, n, B):
        y = (tl.load(X + row + i + r, i + r < n) - mean) * scale * tl.load(W + i + r, i + r < n)
        tl.store(Y + row + i + r, y, i + r < n)


@triton.jit
def transpose(X, Y, n, BM: tl.constexpr, BN: tl.constexpr):
    rm, rn = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN + tl.arange(0, BN)
    tl.store(Y + rn[None, :] * n + rm[:, None], tl.load(X + rm[:, None] * n + rn[None, :]))


@triton.jit
def gemv(A, X, Y, n, BM: tl.constexpr, BK: tl.constexpr):
    rm, rk = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, BK)
    acc = tl.zeros([BM, BK], tl.float32)
    for k in range(0, n, BK):
        acc += tl.load(A + rm[:, None] * n + k + rk[None, :]) * tl.load(X + k + rk)[None, :]
    tl.store(Y + rm, tl.sum(acc, 1))


@triton.jit
def running_sum(X, Y, n, BM: tl.constexpr, BN: tl.constexpr):
    at = (tl.program_id(0) * BM + tl.arange(0, BM))[:, None] * n + tl.arange(0, BN)[None, :]
    carry = tl.zeros([BM], tl.float32)
    for i in range(0, n, BN):
        x = tl.load(X + at + i)
        tl.store(Y + at + i, tl.cumsum(x, 1) + carry[:, None])
        carry += tl.sum(x, 1)


@triton.jit
def swiglu(X, G, Y, B: tl.constexpr, STEPS: tl.constexpr):
    for i in range(STEPS):
        r = (tl.program_id(0) * STEPS + i) * B + tl.arange(0, B)
        gate = tl.load(G + r)
        tl.store(Y + r, tl.load(X + r) * gate * tl.sigmoid(gate))


@triton.jit
def distances(X, Y, Out, n, dim, BM: tl.constexpr, BN: tl.constexpr):
    rm, rn = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros([BM, BN], tl.float32)
    for k in range(dim):
        acc += tl.abs(tl.load(X + k * n + rm)[:, None] - tl.load(Y + k * n + rn)[None, :])
    tl.store(Out + rm[:, None] * n + rn[None, :], acc)
