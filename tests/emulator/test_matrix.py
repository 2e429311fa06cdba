"""Layouts as AMD's matrix instruction calculator gives them: where each element of A, B and D lies."""

import ml_dtypes
import numpy as np
import pytest
from support.machine import Machine

F16, BF16, FP8 = np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fnuz


def spread(rows, per_lane):
    """Of an input: (block, row or column, k) → (lane, element)."""
    return lambda b, i, k: (rows * (b + k // per_lane) + i, k % per_lane)


def tall(b, i, j):
    return 32 * (i // 4 % 2) + j, 16 * b + 4 * (i // 8) + i % 4


def square(b, i, j):
    return 16 * (i // 4) + j, 4 * b + i % 4


LAYOUTS = [
    ("gfx942", "v_mfma_f32_32x32x8_f16", F16, "f4", (1, 32, 8), spread(32, 4), tall),
    ("gfx942", "v_mfma_f32_32x32x4_2b_bf16", BF16, "f4", (2, 32, 4), spread(32, 4), tall),
    ("gfx942", "v_mfma_f32_16x16x32_fp8_fp8", FP8, "f4", (1, 16, 32), spread(16, 8), square),
    ("gfx942", "v_mfma_f32_16x16x1_4b_f32", "f4", "f4", (4, 16, 1), spread(16, 1), square),
    ("gfx942", "v_mfma_i32_32x32x16_i8", "i1", "i4", (1, 32, 16), spread(32, 8), tall),
    ("gfx942", "v_mfma_f32_4x4x4_16b_f16", F16, "f4", (16, 4, 4), spread(4, 4), lambda b, i, j: (4 * b + j, i)),
    (
        "gfx942",
        "v_mfma_f64_16x16x4_f64",
        "f8",
        "f8",
        (1, 16, 4),
        spread(16, 1),
        lambda b, i, j: (16 * (i % 4) + j, i // 4),
    ),
    (
        "gfx942",
        "v_mfma_f64_4x4x4_4b_f64",
        "f8",
        "f8",
        (4, 4, 4),
        lambda b, i, k: (16 * k + 4 * b + i, 0),
        lambda b, i, j: (16 * i + 4 * b + j, 0),
    ),
    ("gfx90a", "v_mfma_f32_16x16x16bf16_1k", BF16, "f4", (1, 16, 16), spread(16, 4), square),
    (
        "gfx1100",
        "v_wmma_f32_16x16x16_f16",
        F16,
        "f4",
        (1, 16, 16),
        lambda b, i, k: ([i, i + 16], k),
        lambda b, i, j: (16 * (i % 2) + j, i // 2),
    ),
    (
        "gfx1201",
        "v_wmma_f32_16x16x16_bf16",
        BF16,
        "f4",
        (1, 16, 16),
        lambda b, i, k: (16 * (k // 4 % 2) + i, k // 8 * 4 + k % 4),
        lambda b, i, j: (16 * (i // 8) + j, i % 8),
    ),
]


def place(machine, register, matrix, layout, dtype):
    count = 1 + max(layout(*index)[1] for index in np.ndindex(matrix.shape))
    lanes = np.zeros((machine.w.width, count), dtype)
    for index in np.ndindex(matrix.shape):
        lanes[layout(*index)] = matrix[index]
    words = lanes.view(np.uint32).T
    machine.w.v[register : register + len(words), 0] = words
    return f"v[{register}:{register + len(words) - 1}]", words


@pytest.mark.parametrize(
    ("arch", "opcode", "given", "result", "shape", "inputs", "outputs"), LAYOUTS, ids=[row[1] for row in LAYOUTS]
)
def test_layout(arch, opcode, given, result, shape, inputs, outputs):
    rng, machine = np.random.default_rng(0), Machine(arch)
    a, b = rng.integers(-7, 8, (2, *shape))
    c = rng.integers(-99, 99, (shape[0], shape[1], shape[1]))
    (left, _), (right, _) = place(machine, 0, a, inputs, given), place(machine, 8, b, inputs, given)
    total, _ = place(machine, 16, c, outputs, result)
    _, expected = place(Machine(arch), 16, a @ b.swapaxes(1, 2) + c, outputs, result)
    machine.run(f"{opcode} {total}, {left}, {right}, {total}")
    np.testing.assert_array_equal(machine.w.v[16 : 16 + len(expected), 0], expected)
