"""A row of the table, its operands and its modifiers → a step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...isa.operands import Operand, parse_operand
from ..decoding import Context, Decoding
from ..memory import Array
from ..operands import TYPES, U32, Writer, bits, is_float, reader, with_sign, writer
from ..waves import Reader, Step, Waves
from . import ieee
from .selection import Dpp, sdwa_source, sdwa_writer
from .table import TABLE, Function, Operation, Slot

DENORMALS_32 = 3 << 4
"""The MODE bits that keep float32 denormals."""


@dataclass
class Arithmetic:
    """Computing and writing are apart, since both halves of a dual-issue instruction read before either writes."""

    compute: Callable[[Waves], Sequence[Array]]
    writers: Sequence[Writer]
    written: Callable[[Waves], Array | None] | None = None

    def commit(self, w: Waves, results: Sequence[Array]) -> None:
        only = self.written(w) if self.written else None
        for write, value in zip(self.writers, results, strict=True):
            write(w, value, only)

    def step(self) -> Step:
        compute = self.compute
        if len(self.writers) == 1 and self.written is None:
            write = self.writers[0]
            return lambda w: write(w, compute(w)[0], None)
        return lambda w: self.commit(w, compute(w))


def decode_arithmetic(decoding: Decoding) -> Arithmetic | None:
    """None if the instruction is not of this kind."""
    name = decoding.name
    if name in TABLE:
        return _plain(decoding, TABLE[name])
    if name == "v_pk_mov_b32":
        return _packed_move(decoding)
    if name.startswith("v_pk_") and (operation := TABLE.get(name.replace("pk_", ""))):
        return _packed(decoding, operation)
    if name.startswith(("v_fma_mix", "v_mad_mix")):
        return _mixed(decoding)
    return None


def _bind(decoding: Decoding, operation: Operation) -> tuple[list[Operand], list[Operand]]:
    """The operand of each result and each input."""
    slots = operation.outputs + operation.inputs
    given = list(decoding.operands)
    if decoding.context.is_rdna and decoding.name.startswith("v_cmpx_"):
        given.insert(0, parse_operand("null"))
    elif decoding.name == "v_cndmask_b32" and len(given) == 3:  # As it stands in a dual-issue pair.
        given.append(parse_operand("vcc"))
    if len(given) != sum(not slot.implicit for slot in slots):
        decoding.refuse(f"{decoding.instruction.opcode} with {len(given)} operands")
    rest = iter(given)

    def operand(slot: Slot) -> Operand:
        if slot.implicit in ("dst", "src"):
            return given[slot.implicit == "src"]
        return parse_operand(slot.implicit) if slot.implicit else next(rest)

    operands = list(map(operand, slots))
    return operands[: len(operation.outputs)], operands[len(operation.outputs) :]


def _plain(decoding: Decoding, operation: Operation) -> Arithmetic:
    context, opcode = decoding.context, decoding.instruction.opcode
    results, sources = _bind(decoding, operation)
    if operation.settings:
        operation = replace(operation, function=partial(operation.function, **operation.settings(decoding)))
    explicit = sum(not slot.implicit and slot.kind != "mask" for slot in operation.inputs)
    high = decoding.numbers("op_sel", explicit + 2)
    result_high = any(high[explicit:])
    dpp = Dpp(decoding) if opcode.endswith("_dpp") else None
    is_sdwa = opcode.endswith("_sdwa")

    readers, position = [], 0
    for slot, source in zip(operation.inputs, sources, strict=True):
        if slot.implicit or slot.kind == "mask":
            readers.append(reader(source, slot.kind, context, high=slot.implicit == "dst" and result_high))
            continue
        if high[position] and TYPES[slot.kind].itemsize != 2:
            decoding.refuse(f"op_sel on a wide operand of {opcode}")
        if source.kind == "float" and slot.kind == "b32" and ("_dot" in opcode or "_cvt_" in opcode):
            decoding.refuse(f"a float constant as a packed operand of {opcode}")
        bare = replace(source, neg=False, abs=False)
        if is_sdwa:
            whole = reader(bare, slot.kind if source.kind == "float" else "b32", context)
            part = sdwa_source(decoding, position, whole, source.sext)
            read = reader(bare, slot.kind, context, raw=part)
        else:
            read = reader(bare, slot.kind, context, high=bool(high[position]))
        read = dpp.shuffled(read) if dpp and position == 0 else read
        readers.append(with_sign(read, TYPES[slot.kind], source.neg, source.abs))
        position += 1

    keeps_half = (operation.keeps_half and "legacy" not in opcode) or context.is_rdna
    writers = [
        writer(result, slot.kind, context, result_high, keeps_half)
        for slot, result in zip(operation.outputs, results, strict=True)
    ]
    if is_sdwa:
        writers[0] = sdwa_writer(decoding, operation.outputs[0].kind) or writers[0]
    return Arithmetic(_computation(_modified(decoding, operation), readers), writers, dpp.written if dpp else None)


def _modified(decoding: Decoding, operation: Operation) -> Operation:
    """The operation with the output modifiers and the denormal mode around its function."""
    kind, inner = operation.outputs[0].kind, operation.function

    def after(change: Function, function: Function) -> Function:
        if len(operation.outputs) == 1:
            return lambda *inputs: change(function(*inputs))
        return lambda *inputs: (change((values := function(*inputs))[0]), *values[1:])

    function = inner
    if is_float(kind):
        if (factor := decoding.number("mul", 1) / decoding.number("div", 1)) != 1:
            function = after(lambda value: value.astype(TYPES[kind]) * factor, function)
        if decoding.flag("clamp"):
            function = after(lambda value: np.where(value > 0, np.minimum(value, 1), 0), function)
    elif operation.saturates and decoding.flag("clamp"):
        limits = np.iinfo(TYPES[kind])
        exact = lambda *inputs: inner(*(value.astype(np.int64) for value in inputs))
        function = after(lambda value: np.clip(value, limits.min, limits.max), exact)
    touches_f32 = any(slot.kind == "f32" for slot in operation.inputs) and "class" not in decoding.name
    if not (decoding.context.changes_mode and touches_f32):
        return replace(operation, function=function)

    def flush(value: Array) -> Array:
        return ieee.flush(value) if value.dtype == np.float32 else value

    exact_function, flushing = function, after(flush, function)

    def by_mode(w: Waves, *inputs: Array) -> Array:
        first = (w,) if operation.needs_waves else ()
        return exact_function(*first, *inputs) if w.mode & DENORMALS_32 else flushing(*first, *map(flush, inputs))

    return replace(operation, function=by_mode, needs_waves=True)


def _computation(operation: Operation, readers: Sequence[Reader]) -> Callable[[Waves], Sequence[Array]]:
    function = operation.function
    if operation.needs_waves:
        readers = [lambda w: w, *readers]  # type: ignore[list-item,return-value]
    if len(operation.outputs) > 1:
        return lambda w: function(*[read(w) for read in readers])
    if len(readers) == 2:
        first, second = readers
        return lambda w: (function(first(w), second(w)),)
    return lambda w: (function(*[read(w) for read in readers]),)


def _packed(decoding: Decoding, operation: Operation) -> Arithmetic:
    """The same operation on two halves: of one register, or for 32-bit types of a pair."""
    context = decoding.context
    (result,), sources = _bind(decoding, operation)
    kind = operation.outputs[0].kind
    dtype = TYPES[kind]
    operation = _modified(decoding, operation)

    def half(source: Operand, slot: Slot, high: int, negated: int) -> Reader:
        return with_sign(_half_reader(source, slot.kind, high, context), TYPES[slot.kind], bool(negated), False)

    count = len(sources)
    selections = (
        zip(
            sources,
            operation.inputs,
            decoding.numbers(select, count, default),
            decoding.numbers(negate, count),
            strict=True,
        )
        for select, default, negate in (("op_sel", 0, "neg_lo"), ("op_sel_hi", 1, "neg_hi"))
    )
    low, high = (_computation(operation, [half(*each) for each in selection]) for selection in selections)
    if dtype.itemsize == 4:
        return Arithmetic(lambda w: (*low(w), *high(w)), _pair_writers(result, kind, context))

    def both(w: Waves) -> tuple[Array]:
        first, second = (bits(compute(w)[0].astype(dtype, copy=False)) for compute in (low, high))
        return (first | second.astype(U32) << 16,)

    return Arithmetic(both, [writer(result, "b32", context)])


def _packed_move(decoding: Decoding) -> Arithmetic:
    result, *sources = decoding.operands
    decoding.numbers("op_sel_hi", 2)  # It has no effect here.
    picks = zip(sources, decoding.numbers("op_sel", 2), strict=True)
    low, high = (_half_reader(source, "b32", pick, decoding.context) for source, pick in picks)
    return Arithmetic(lambda w: (low(w), high(w).copy()), _pair_writers(result, "b32", decoding.context))


def _half_reader(source: Operand, kind: str, high: int, context: Context) -> Reader:
    if TYPES[kind].itemsize == 2:
        return reader(source, kind, context, high=bool(high))
    if source.is_register:
        return reader(replace(source, index=source.index + high, count=1), kind, context)
    upper = Operand("int", value=-1 if source.kind == "int" and int(source.value) < 0 else 0)
    return reader(upper if high else source, kind, context)


def _pair_writers(result: Operand, kind: str, context: Context) -> list[Writer]:
    return [writer(replace(result, index=result.index + n, count=1), kind, context) for n in (0, 1)]


def _mixed(decoding: Decoding) -> Arithmetic:
    """A float32 multiply-add whose operands and result may each be a float16."""
    context = decoding.context
    result, *sources = decoding.operands
    readers: list[Reader] = []
    for source, high, is_half in zip(
        sources, decoding.numbers("op_sel", 3), decoding.numbers("op_sel_hi", 3), strict=True
    ):
        read = reader(source, "f16" if is_half else "f32", context, high=bool(high and is_half))
        readers.append(lambda w, read=read: read(w).astype(np.float32, copy=False))  # type: ignore[misc]
    kind = decoding.name[-3:]
    operation = replace(TABLE[f"{decoding.name[:5]}_f32"], outputs=(Slot(kind, ""),))
    write = writer(result, kind, context, high="mixhi" in decoding.name, keeps_half=True)
    return Arithmetic(_computation(_modified(decoding, operation), readers), [write])
