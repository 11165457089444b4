"""Fixed-width vectors for kernels, as LLVM operations.

LLVM maps a vector of any width onto the registers at hand, so one source serves AVX-512, AVX2 and
NEON. Vectors support arithmetic, shifts, `&`, `|`, `>` and `abs`; a scalar operand is spread over
the lanes. Loads and stores are checked only under `NUMBA_BOUNDSCHECK`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from fasthough.kernels.vector import (
    Vector,
    address_of,
    call_llvm,
    constant,
    convert,
    intrinsic,
    shuffle,
)

FLOATS = 16  # lanes of float32 in a cache line
SHORTS = 32  # lanes of int16
Operation = Callable[..., ir.Value]


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The `lanes` elements of a C-contiguous array from `array[index]` on."""
    assert array.layout == "C" and len(index) == array.ndim
    vector = Vector(array.dtype, constant(lanes))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return builder.load(address_of(context, builder, signature, args, vector), align=1)

    return vector(array, index, lanes), emit


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, without the test for a negative index that would clog an inner loop."""
    single = Vector(array.dtype, 1)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        address = address_of(context, builder, signature, args, single)
        return builder.load(builder.bitcast(address, address.type.pointee.element.as_pointer()))

    return array.dtype(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes from `array[index]` on, converted to the array's type."""
    assert array.layout == "C" and len(index) == array.ndim
    stored = Vector(array.dtype, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = convert(context, builder, args[2], vector, stored)
        builder.store(value, address_of(context, builder, signature, args, stored), align=1)

    return types.void(array, index, vector), emit


@intrinsic(prefer_literal=True)
def spread(_: Any, scalar: Any, dtype: Any, lanes: Any) -> Any:
    """A vector with `scalar` in every lane."""
    vector = Vector(dtype.instance_type, constant(lanes))
    return vector(scalar, dtype, lanes), lambda c, b, _, a: convert(c, b, a[0], scalar, vector)


@intrinsic
def cast(_: Any, vector: Any, dtype: Any) -> Any:
    """The same values in another element type."""
    target = Vector(dtype.dtype, vector.lanes)
    return target(vector, dtype), lambda c, b, _, a: convert(c, b, a[0], vector, target)


@intrinsic
def view(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as another element type."""
    element = dtype.instance_type
    target = Vector(element, vector.lanes * vector.dtype.bitwidth // element.bitwidth)
    return target(vector, dtype), lambda c, b, _, a: b.bitcast(a[0], c.get_value_type(target))


def _lanewise(function: Any, on_floats: Any, on_ints: Any, result: Any = None) -> Any:
    """Let kernels call `function` on vectors, or on a vector and scalars."""

    def first_vector(operands: Any) -> Any:
        return next((operand for operand in operands if isinstance(operand, Vector)), None)

    @infer_global(function)
    class _Typing(AbstractTemplate):
        key = function

        def generic(self, operands: Any, _: Any) -> Any:
            vector = first_vector(operands)
            return vector and Vector(result or vector.dtype, vector.lanes)(*operands)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        vector = first_vector(signature.args)
        typed = zip(args, signature.args, strict=True)
        values = [convert(context, builder, value, source, vector) for value, source in typed]
        return (on_floats if vector.dtype == types.float32 else on_ints)(builder, *values)

    for pattern in [(Vector,), (Vector, Vector), (Vector, types.Number), (types.Number, Vector)]:
        lower_builtin(function, *pattern)(emit)
    return function


def _fused(name: str) -> Operation:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _llvm(name: str, *flags: ir.Value) -> Operation:
    def call(builder: Any, *values: Any) -> ir.Value:
        vector = values[0].type
        full_name = f"{name}.v{vector.count}{vector.element.intrinsic_name}"
        return call_llvm(builder, full_name, vector, [*values, *flags])

    return call


def _pick(comparison: str) -> Operation:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def maximum(a: Any, b: Any) -> Any:
    """The larger value in each lane."""


def minimum(a: Any, b: Any) -> Any:
    """The smaller value in each lane."""


def sqrt(a: Any) -> Any:
    """The square root of each lane."""


_Build = ir.IRBuilder
for _functions, _on_floats, _on_ints in [
    ((operator.add, operator.iadd), _fused("fadd"), _Build.add),
    ((operator.sub, operator.isub), _fused("fsub"), _Build.sub),
    ((operator.mul, operator.imul), _fused("fmul"), _Build.mul),
    ((operator.truediv,), _Build.fdiv, None),
    ((operator.rshift,), None, _Build.ashr),
    ((operator.and_,), None, _Build.and_),
    ((operator.or_,), None, _Build.or_),
    ((operator.xor,), None, _Build.xor),
    ((abs,), _llvm("fabs"), _llvm("abs", ir.IntType(1)(0))),
    ((maximum,), _pick(">"), _llvm("smax")),
    ((minimum,), _pick("<"), _llvm("smin")),
    ((sqrt,), _llvm("sqrt"), None),
]:
    for _function in _functions:
        _lanewise(_function, _on_floats, _on_ints)
_lanewise(
    operator.gt,
    lambda builder, a, b: builder.fcmp_ordered(">", a, b),
    lambda builder, a, b: builder.icmp_signed(">", a, b),
    types.boolean,
)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where `mask` holds, else `otherwise`, which may be a scalar."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> ir.Value:
        rest = convert(context, builder, args[2], otherwise, chosen)
        return builder.select(args[0], args[1], rest)

    return chosen(mask, chosen, otherwise), emit


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """A number with a bit set for each lane where `mask` holds, the first lane lowest."""
    bits = ir.IntType(mask.lanes)
    return types.int64(mask), lambda _, b, __, a: b.zext(b.bitcast(a[0], bits), ir.IntType(64))


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda _, b, __, a: b.cttz(a[0], ir.IntType(1)(0))


@intrinsic
def ramp(_: Any) -> Any:
    """0, 1, 2 and so on, in `FLOATS` lanes."""
    vector = Vector(types.float32, FLOATS)
    return vector(), lambda c, *_: ir.Constant(
        c.get_value_type(vector), [*map(float, range(FLOATS))]
    )


def _reduction(combine: Operation) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, args: Any) -> ir.Value:
            value = args[0]
            while (half := value.type.count // 2) > 0:
                halves = (shuffle(builder, value, value, range(i, i + half)) for i in (0, half))
                value = combine(builder, *halves)
            return builder.extract_element(value, ir.IntType(32)(0))

        return vector.dtype(vector), emit

    return reduce


# The sum of the lanes of a float vector, and the greatest of them.
total, highest = _reduction(_Build.fadd), _reduction(_pick(">"))
