"""Arrays for kernels: like NumPy's, but aligned to a cache line, and much quicker to compile."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from fasthough.kernels.simd import intrinsic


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


empty = _allocator(zeroed=False)
zeros = _allocator(zeroed=True)
