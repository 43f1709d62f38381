"""`Lanes`: 32 floats that compiled code treats as one value.

LLVM maps them to whatever vector unit the machine has. Numba's own vectoriser gives up on maxima and on short loops,
which is most of what choosing the best item consists of. Nothing here checks bounds: arrays come from `padded`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from exante.support.arrays import Floats
from exante.support.jit import lean_kernel

Lanes = Any
"""In annotations: the type exists only in compiled code."""

WIDTH = 32
_PIECE = 4
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_CACHE_LINE = 64

intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic
"""Callers leave out the first argument of an intrinsic, which Numba's own annotation does not say."""


# glibc returns freed memory to the system once there is twice as much as the largest array that it has unmapped.
# Without one of this size, each block of users would fault its arrays in anew, which doubles the time of the draws.
np.empty(30 << 20, np.uint8)


def whole(length: int) -> int:
    """`length` rounded up to whole lanes."""
    return -(-length // WIDTH) * WIDTH


@lean_kernel
def _location(array: Floats) -> int:
    """Ten times quicker than asking NumPy."""
    return array.ctypes.data


def padded(*shape: int, fill: float | None = 0.0) -> Floats:
    """A new array whose rows are whole lanes long and start on a cache line. Lanes may overrun its end once.

    With no `fill`, only the padding is set, to 0.
    """
    *rows, length = shape
    size = math.prod(rows) * whole(length)
    memory = (np.zeros if fill == 0 else np.empty)(size + WIDTH + _CACHE_LINE // 8)
    start = -_location(memory) % _CACHE_LINE // 8
    array = memory[start : start + size].reshape(*rows, whole(length))
    if fill is None and length % WIDTH:
        array[..., length:] = 0
    elif fill:
        array.fill(fill)
    return array


def padded_copy(array: Floats) -> Floats:
    out = padded(*array.shape, fill=None)
    out[..., : array.shape[-1]] = array
    return out


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    return _shuffle(builder, builder.insert_element(ir.Constant(_VECTOR, None), number, ir.IntType(32)(0)), [0] * WIDTH)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any = _VECTOR) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _greater(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _is_plain(array: Any, dtype: Any = types.float64) -> bool:
    return isinstance(array, types.Array) and array.dtype == dtype and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """The lanes of a contiguous array from the flat index `start`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return (_LANES(array, types.intp), emit) if _is_plain(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return (types.void(array, types.intp, _LANES), emit) if _is_plain(array) else None


@intrinsic
def unless(typing: Any, flags: Any, start: Any, lanes: Any) -> Any:
    """`lanes`, with minus infinity where the booleans from `start` are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), WIDTH)
        flagged = builder.load(_address(context, builder, signature, arguments, vector), align=1)
        clear = builder.icmp_unsigned("==", flagged, ir.Constant(vector, None))
        return builder.select(clear, arguments[2], ir.Constant(_VECTOR, [-math.inf] * WIDTH))

    return (_LANES(flags, types.intp, _LANES), emit) if _is_plain(flags, types.boolean) else None


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def define(typing: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = arguments[0]
            while half := vector.type.count // 2:
                low, high = (_shuffle(builder, vector, list(range(start, start + half))) for start in (0, half))
                vector = combine(builder, low, high)
            return builder.extract_element(vector, ir.IntType(32)(0))

        return types.float64(_LANES), emit

    return intrinsic(define)


largest = _reduction(_greater)
added = _reduction(ir.IRBuilder.fadd)


@intrinsic
def exponential(typing: Any, lanes: Any) -> Any:
    """Of lanes that are at most 0, to 13 digits; 0 below -690. LLVM's own would call the C library for each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def constant(number: float) -> Any:
            return ir.Constant(_VECTOR, [number] * WIDTH)

        whole_numbers = ir.VectorType(ir.IntType(64), WIDTH)
        twos = builder.fmul(_greater(builder, arguments[0], constant(-690.0)), constant(1 / math.log(2)))
        # Adding this rounds to a whole number, and leaves that number's biased exponent in the lowest bits.
        rounded = builder.fadd(twos, rounder := constant(1.5 * 2**52 + 1023))
        rest, series = builder.fsub(twos, builder.fsub(rounded, rounder)), constant(0.0)
        for power in range(11, -1, -1):
            term = constant(math.log(2) ** power / math.factorial(power))
            series = builder.fadd(builder.fmul(series, rest, flags=("contract",)), term, flags=("contract",))
        bits = builder.shl(builder.bitcast(rounded, whole_numbers), ir.Constant(whole_numbers, [52] * WIDTH))
        result = builder.fmul(series, builder.bitcast(bits, _VECTOR))
        return builder.select(builder.fcmp_ordered(">", arguments[0], constant(-690.0)), result, constant(0.0))

    return _LANES(_LANES), emit


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The lowest lane among the bits that `at_least` set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.intp(types.intp), emit


@intrinsic
def absolute(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{WIDTH}f64"), arguments)

    return _LANES(_LANES), emit


@intrinsic
def count_bits(typing: Any, counters: Any, start: Any, word: Any) -> Any:
    """Add each of the 64 bits of `word` to its own 16-bit counter, from the flat index `start`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(16), 64)
        address = _address(context, builder, signature, arguments, vector)
        bits = builder.zext(builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64)), vector)
        builder.store(builder.add(builder.load(address, align=2), bits), address, align=2)

    return (types.void(counters, types.intp, types.uint64), emit) if _is_plain(counters, types.uint16) else None


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _LANES(number), lambda context, builder, signature, arguments: _widen(context, builder, arguments[0], number)


def _lanewise(result: Any, combine: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two operands, each of them lanes or a number."""

    def define(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = (_widen(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True))
            return combine(builder, *operands)

        return result(left, right), emit

    return intrinsic(define)


def _bits(builder: Any, left: Any, right: Any) -> Any:
    # A few lanes at a time: LLVM packs one wide comparison through a long chain of shuffles.
    bits = cgutils.intp_t(0)
    for start in range(0, WIDTH, _PIECE):
        pair = (_shuffle(builder, side, list(range(start, start + _PIECE))) for side in (left, right))
        piece = builder.zext(builder.bitcast(builder.fcmp_ordered(">=", *pair), ir.IntType(_PIECE)), cgutils.intp_t)
        bits = builder.or_(bits, builder.shl(piece, cgutils.intp_t(start)))
    return bits


def _wrap(builder: Any, offsets: Any, size: Any) -> Any:
    zero = ir.Constant(_VECTOR, None)
    return builder.fadd(offsets, builder.select(builder.fcmp_ordered("<", offsets, zero), size, zero))


wrap = _lanewise(_LANES, _wrap)
"""The first operand, plus the second in the lanes where it is negative."""

at_least = _lanewise(types.intp, _bits)
"""An integer with a bit set for each lane in which the first operand is no less than the second."""


def _define_operator(function: Any, instruction: str) -> None:
    apply = _lanewise(_LANES, lambda builder, *operands: getattr(builder, instruction)(*operands, flags=("contract",)))

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's bare signature
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None

    overload(function, jit_options={"forceinline": True})(choose)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
