"""Make arrays in kernels, and read bytes from scattered places."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from fasthough.kernels.vector import Vector, intrinsic


def _strides(context: Any, builder: Any, kind: Any, extents: list[Any]) -> list[Any]:
    """The whole array's bytes, then those of a step along each axis."""
    strides = [
        context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    ]
    for extent in reversed(extents):
        strides.insert(0, builder.mul(strides[0], extent))
    return strides


def array_at(
    context: Any, builder: Any, kind: Any, address: Any, extents: list[Any], owner: Any = None
) -> ir.Value:
    """Emit a C-contiguous array over memory that `owner`, or else the caller, keeps alive."""
    array, strides = (
        context.make_array(kind)(context, builder),
        _strides(context, builder, kind, extents),
    )
    data = builder.bitcast(address, array.data.type)
    return populate_array(array, data, extents, strides[1:], strides[-1], owner)._getvalue()


def _allocator(zeroed: bool) -> Any:
    @intrinsic
    def allocate(_: Any, shape: Any, dtype: Any) -> Any:
        kind = types.Array(dtype.dtype, len(shape), "C")

        def emit(context: Any, builder: Any, _: Any, args: Any) -> ir.Value:
            typed = zip(cgutils.unpack_tuple(builder, args[0]), shape, strict=True)
            extents = [context.cast(builder, value, source, types.intp) for value, source in typed]
            size = _strides(context, builder, kind, extents)[0]
            memory = context.nrt.meminfo_alloc_aligned(builder, size, 64)
            data = context.nrt.meminfo_data(builder, memory)
            if zeroed:
                cgutils.memset(builder, data, size, 0)
            return array_at(context, builder, kind, data, extents, memory)

        return kind(shape, dtype), emit

    return allocate


# Like NumPy's, but aligned to a cache line, and much quicker to compile.
empty = _allocator(zeroed=False)
zeros = _allocator(zeroed=True)


@intrinsic
def gather(_: Any, array: Any, offsets: Any, shifts: Any, dtype: Any) -> Any:
    """For each shift, the `dtype`s that start so far beyond each offset into an array of bytes."""
    assert array.layout == "C" and array.dtype == types.uint8 and offsets.dtype == types.int32
    vector, size = Vector(dtype.dtype, offsets.lanes), dtype.dtype.bitwidth // 8

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        source, kind = (
            context.make_array(array)(context, builder, args[0]),
            context.get_value_type(vector),
        )
        typed = zip(cgutils.unpack_tuple(builder, args[2]), shifts, strict=True)
        steps = [context.cast(builder, value, own, types.int64) for value, own in typed]
        found = [kind(None) for _ in steps]
        for lane in map(ir.IntType(32), range(offsets.lanes)):
            offset = builder.extract_element(args[1], lane)
            for n, step in enumerate(steps):
                if context.enable_boundscheck:
                    last = builder.add(
                        builder.zext(offset, step.type), builder.add(step, step.type(size - 1))
                    )
                    cgutils.do_boundscheck(context, builder, last, source.nitems)
                address = builder.gep(
                    builder.gep(source.data, [step]), [builder.zext(offset, step.type)]
                )
                value = builder.load(builder.bitcast(address, kind.element.as_pointer()), align=1)
                found[n] = builder.insert_element(found[n], value, lane)
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(vector, len(shifts))(array, offsets, shifts, dtype), emit
