"""Vector operations that move values between lanes."""

from typing import Any

from llvmlite import ir
from numba import types

from fasthough.kernels.vector import (
    FEATURES,
    REGISTER_FLOATS,
    Vector,
    address_of,
    call_llvm,
    constant,
    convert,
    intrinsic,
    shuffle,
)

_PAIR_PRODUCTS = {}  # by the type of their result
if "+avx512bw" in FEATURES:
    _PAIR_PRODUCTS = {
        types.int32: "x86.avx512.pmaddw.d.512",
        types.int16: "x86.avx512.pmaddubs.w.512",
    }
elif "+avx2" in FEATURES:
    _PAIR_PRODUCTS = {types.int32: "x86.avx2.pmadd.wd", types.int16: "x86.avx2.pmadd.ub.sw"}


def _joined(builder: Any, vectors: list[ir.Value]) -> ir.Value:
    """A power of two of them, end to end."""
    while len(vectors) > 1:
        pairs, lanes = zip(vectors[::2], vectors[1::2], strict=True), 2 * vectors[0].type.count
        vectors = [shuffle(builder, *pair, range(lanes)) for pair in pairs]
    return vectors[0]


@intrinsic(prefer_literal=True)
def pair_sums(_: Any, vector: Any, group: Any) -> Any:
    """Add each even group of `group` lanes to the next, which halves the lanes."""
    size = constant(group)
    even = [lane for lane in range(vector.lanes) if lane // size % 2 == 0]

    def emit(_: Any, builder: Any, __: Any, args: Any) -> ir.Value:
        first = shuffle(builder, args[0], args[0], even)
        second = shuffle(builder, args[0], args[0], [lane + size for lane in even])
        return (builder.fadd if vector.dtype == types.float32 else builder.add)(first, second)

    return Vector(vector.dtype, len(even))(vector, group), emit


@intrinsic
def pair_products(_: Any, first: Any, second: Any) -> Any:
    """The sum of each two neighbouring products: int16 by int16, or uint8 by int8.

    It has twice the bits, and must fit them. x86 does this in one step, which LLVM seldom sees.
    """
    wide = {(types.int16, types.int16): types.int32, (types.uint8, types.int8): types.int16}
    result = Vector(wide[first.dtype, second.dtype], first.lanes // 2)
    name, lanes = _PAIR_PRODUCTS.get(result.dtype), 32 * REGISTER_FLOATS // first.dtype.bitwidth

    def emit(context: Any, builder: Any, _: Any, args: Any) -> ir.Value:
        if not name:
            widened = Vector(result.dtype, first.lanes)
            factors = zip(args, (first, second), strict=True)
            products = builder.mul(*(convert(context, builder, *own, widened) for own in factors))
            return builder.add(
                *(shuffle(builder, products, products, range(n, first.lanes, 2)) for n in (0, 1))
            )
        sums, each = [], context.get_value_type(Vector(result.dtype, lanes // 2))
        for start in range(0, first.lanes, lanes):
            pieces = [shuffle(builder, own, own, range(start, start + lanes)) for own in args]
            sums.append(call_llvm(builder, name, each, pieces))
        return _joined(builder, sums)

    return result(first, second), emit


@intrinsic
def transpose(_: Any, source: Any, index: Any, target: Any, target_index: Any) -> Any:
    """Copy the square block at `source[index]`, a cache line a side, transposed to `target`.

    Shuffles are cheap only within pieces of 128 bits, so the loads put each piece in its place.
    """
    side, piece = (bits // source.dtype.bitwidth for bits in (512, 128))
    zipped = [
        [
            start + half + lane // 2 + lane % 2 * side
            for start in range(0, side, piece)
            for lane in range(piece)
        ]
        for half in (0, piece // 2)
    ]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def address(operands: slice, lanes: int, number: int) -> ir.Value:
            part, block = types.void(*signature.args[operands]), Vector(source.dtype, side * side)
            start = address_of(context, builder, part, args[operands], block)
            kind = context.get_value_type(Vector(source.dtype, lanes)).as_pointer()
            return builder.gep(builder.bitcast(start, kind), [ir.IntType(32)(number)])

        for column in range(4):
            rows = []
            for row in range(piece):
                numbers = (4 * (row + k * piece) + column for k in range(4))
                pieces = [builder.load(address(slice(2), piece, n), align=1) for n in numbers]
                rows.append(_joined(builder, pieces))
            for _ in range(piece.bit_length() - 1):  # so many perfect shuffles make a transpose
                pairs = zip(rows[: piece // 2], rows[piece // 2 :], strict=True)
                rows = [shuffle(builder, *pair, lanes) for pair in pairs for lanes in zipped]
            for row, value in enumerate(rows, column * piece):
                builder.store(value, address(slice(2, 4), side, row), align=1)

    return types.void(source, index, target, target_index), emit
