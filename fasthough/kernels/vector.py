"""The type of a vector in Numba, and what `simd` and `shuffles` emit its operations with."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, config, errors
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, register_model

# The processor's features are part of the key of a cached kernel.
FEATURES = vars(config)["CPU_FEATURES"]
FEATURES = get_host_cpu_features() if FEATURES is None else FEATURES  # "" is a generic one
REGISTER_FLOATS = 16 if "+avx512bw" in FEATURES else 8

intrinsic: Any = extending.intrinsic  # its own annotations count the typing context as an argument


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"{dtype}x{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def constant(number: Any) -> int:
    if not isinstance(number, types.IntegerLiteral):
        raise errors.TypingError("a number of lanes must be a constant")
    return number.literal_value


def shuffle(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> ir.Value:
    order = list(lanes)
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(first, second, mask)


def call_llvm(builder: Any, name: str, result: ir.Type, arguments: list[ir.Value]) -> ir.Value:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments
    )


def convert(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> ir.Value:
    """Spread a scalar over the lanes, or change a vector's element type."""
    wanted = context.get_value_type(target)
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(ir.Constant(wanted, None), scalar, ir.IntType(32)(0))
        return shuffle(builder, first, first, [0] * target.lanes)
    if source.dtype == target.dtype:
        return value
    if target.dtype == types.float32:
        return (builder.sitofp if source.dtype.signed else builder.uitofp)(value, wanted)
    if source.dtype == types.float32:
        return builder.fptosi(value, wanted)
    if source.dtype.bitwidth > target.dtype.bitwidth:
        return builder.trunc(value, wanted)
    return (builder.sext if source.dtype.signed else builder.zext)(value, wanted)


def address_of(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> ir.Value:
    """Where `array[index]` starts; the vector may run on into the following rows."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    offset = context.get_constant(types.intp, 0)
    extents = cgutils.unpack_tuple(builder, array.shape)
    for axis, index in enumerate(cgutils.unpack_tuple(builder, args[1])):
        position = context.cast(builder, index, index_type[axis], types.intp)
        offset = builder.add(builder.mul(offset, extents[axis]), position)
    if context.enable_boundscheck:
        for end in (offset, builder.add(offset, offset.type(vector.lanes - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    start = builder.gep(array.data, [offset], inbounds=True)
    return builder.bitcast(start, context.get_value_type(vector).as_pointer())
