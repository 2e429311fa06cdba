"""MFMA and WMMA. Both ignore EXEC. The layouts are those of AMD's matrix instruction calculator."""

from collections.abc import Callable

import numpy as np

from ...isa.matrix import PATTERN, MatrixShape, matrix_shape
from ...isa.operands import Operand
from ..decoding import Decoding, family
from ..formats import bit_width, narrow_type, scale_of, unpack, values_of
from ..memory import Array
from ..operands import TYPES, U32, bits, reader
from ..waves import Reader, Step, Waves
from .transfer import from_registers

_LANE = np.arange(64)
_B_LANES = [None, _LANE % 32, _LANE % 32 + 32, (_LANE + 16) % 64, *(_LANE % 16 + 16 * group for group in range(4))]


def _elements(decoding: Decoding, operand: Operand, kind: str, signed: bool = True) -> Reader:
    """`[wave, lane, element]`, as floats that hold each product of two of them exactly or as the hardware does."""
    registers = decoding.context.registers(operand)
    convert: Callable[[Array], Array]
    if kind in ("f32", "f64"):
        convert = lambda words: words.view(TYPES[kind])
    elif kind == "xf32":
        convert = lambda words: (words & 0xFFFFE000).view(np.float32)
    else:
        if kind[0] == "i":
            width = int(kind[-1])
            codes = np.arange(1 << width)
            table = (codes - (codes >> (width - 1) << width) * signed).astype(np.float32)
        else:
            dtype = narrow_type(kind, decoding.context.target)
            width, table = bit_width(dtype), values_of(dtype)
        convert = lambda words: table.take(unpack(words, width))
    return lambda w: convert(from_registers(w, registers))


@family(PATTERN.pattern)
def _matrix(decoding: Decoding, unit: str, *_: str) -> Step:
    shape = matrix_shape(decoding.instruction)
    assert shape
    return (_mfma if unit == "mfma" else _wmma)(decoding, shape)


def _mfma(decoding: Decoding, shape: MatrixShape) -> Step:
    _, a, b, _, *scales = decoding.operands
    m, blocks = shape.m, shape.blocks
    groups = 64 // (m * blocks)  # Lanes are [group of k, block, row or column].
    read_a, read_b = _elements(decoding, a, shape.a), _elements(decoding, b, shape.b)
    spread, source, b_lanes = decoding.number("cbsz"), decoding.number("abid"), decoding.number("blgp")
    if "f8f6f4" in decoding.name:
        picks = [
            low + 2 * high for low, high in zip(*(decoding.numbers(n, 3) for n in ("op_sel", "op_sel_hi")), strict=True)
        ]
        read_a, read_b = (
            _scaled(decoding, read, kind, m, scales[n] if scales else None, picks[n])
            for n, (read, kind) in enumerate(((read_a, shape.a), (read_b, shape.b)))
        )
        spread = b_lanes = 0
    if shape.result == "f64" and (b_lanes or spread):
        decoding.refuse("modifiers on a float64 MFMA")
    a_blocks = np.arange(blocks) >> spread << spread | source

    def product(w: Waves) -> Array:
        left, right = read_a(w), read_b(w) if not b_lanes else read_b(w)[:, _B_LANES[b_lanes]]
        count = len(left)
        left = left.reshape(count, groups, blocks, m, -1).transpose(0, 2, 3, 1, 4).reshape(count, blocks, m, -1)
        right = right.reshape(count, groups, blocks, m, -1).transpose(0, 2, 1, 4, 3).reshape(count, blocks, -1, m)
        out = (left[:, a_blocks] if spread else left) @ right
        # Each comes out as [register..., wave, lane...].
        if shape.result == "f64":
            return out.transpose(0, 2, 1, 3)[None] if m == 4 else out.reshape(count, 4, 4, 16).swapaxes(0, 1)
        if m == 4:
            return out.transpose(2, 0, 1, 3)
        return out.reshape(count, -1, 64 // m, 4, m).transpose(1, 3, 0, 2, 4)

    return _accumulate(decoding, shape.result, product)


def _scaled(decoding: Decoding, read: Reader, kind: str, m: int, scale: Operand | None, byte: int) -> Reader:
    """Puts 32 consecutive k in each lane, and multiplies them by that lane's scale."""
    read_scale = None if scale is None else reader(scale, "b32", decoding.context)

    def scaled(w: Waves) -> Array:
        values = read(w)
        if kind in ("fp8", "bf8"):  # The first four registers of all lanes hold the first half of k.
            in_order = values.reshape(len(values), -1, m, 2, 16).transpose(0, 3, 1, 2, 4)
            values = in_order.reshape(len(values), -1, 2, m, 16).swapaxes(2, 3).reshape(values.shape)
        return values if read_scale is None else values * scale_of(read_scale(w) >> 8 * byte & 0xFF)[..., None]

    return scaled


def _wmma(decoding: Decoding, shape: MatrixShape) -> Step:
    _, a, b, _ = decoding.operands
    is_integer = shape.a[0] == "i"
    signs = decoding.numbers("neg_lo", 3) if is_integer else [0, 0]
    read_a, read_b = _elements(decoding, a, shape.a, bool(signs[0])), _elements(decoding, b, shape.b, bool(signs[1]))
    is_rdna3 = decoding.context.target.name.startswith(("gfx110", "gfx115"))

    def product(w: Waves) -> Array:
        left, right = (read(w).reshape(w.shape[0], 2, 16, -1) for read in (read_a, read_b))
        if is_rdna3:  # Each half of the wave holds both inputs whole, and computes every other row.
            rows = np.stack([left[:, 0, ::2], left[:, 1, 1::2]], axis=1)
            return (rows @ right.swapaxes(2, 3)).transpose(2, 0, 1, 3)
        out = left.swapaxes(1, 2).reshape(len(left), 16, -1) @ right.swapaxes(2, 3).reshape(len(left), -1, 16)
        return out.reshape(-1, 2, 8, 16).transpose(2, 0, 1, 3)

    if TYPES[shape.result].itemsize == 4:
        return _accumulate(decoding, shape.result, product)
    return _accumulate_halves(decoding, shape.result, product, is_rdna3)


def _accumulate(decoding: Decoding, kind: str, product: Reader) -> Step:
    context, dtype = decoding.context, TYPES[kind]
    result, _, _, addend, *_ = decoding.operands
    results, addends = context.registers(result), context.registers(addend)
    read_constant = None if addend.is_register else reader(addend, kind, context)

    def step(w: Waves) -> None:
        values = product(w).astype(dtype, copy=False)
        if kind == "f64":
            before = read_constant(w) if read_constant else from_registers(w, addends).view(dtype).transpose(2, 0, 1)
            total = np.ascontiguousarray((values.reshape(-1, *w.shape) + before).transpose(1, 2, 0))
            w.v[results, w.selected] = total.view(U32).transpose(2, 0, 1)
            return
        before = read_constant(w)[0, 0] if read_constant else w.v[addends, w.selected].view(dtype).reshape(values.shape)
        if isinstance(w.selected, slice):
            np.add(values, before, out=w.v[results].view(dtype).reshape(values.shape))
        else:
            w.v[results, w.selected] = (values + before).reshape(-1, *w.shape).view(U32)

    return step


def _accumulate_halves(decoding: Decoding, kind: str, product: Reader, one_per_register: bool) -> Step:
    """A 16-bit result: RDNA 3 has it in the half of each register that `op_sel` picks, RDNA 4 in both."""
    context, dtype = decoding.context, TYPES[kind]
    result, _, _, addend = decoding.operands
    halves = slice(decoding.numbers("op_sel", 3)[2], None, 2) if one_per_register else slice(None)
    read_constant = None if addend.is_register else reader(addend, kind, context)

    def step(w: Waves) -> None:
        if read_constant:
            before = read_constant(w)[..., None]
        else:
            before = from_registers(w, context.registers(addend)).view(dtype)[..., halves]
        total = product(w).reshape(8, *w.shape).transpose(1, 2, 0) + before.astype(np.float32)
        words = from_registers(w, context.registers(result)).copy()
        words.view(np.uint16)[..., halves] = bits(total.astype(dtype))
        w.v[context.registers(result), w.selected] = words.transpose(2, 0, 1)

    return step
