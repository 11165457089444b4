"""Hand a kernel any number of nested records in one array of integers.

Numba takes tens of microseconds to read a nested tuple of arrays, and cannot take a list of them
at all. A packed record holds each array's address and shape, and is unpacked for next to nothing.
Its layout is a `NamedTuple`, with arrays declared as `Annotated[Floats, np.float32, dimensions]`.
"""

import struct
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils

from fasthough.kernels.memory import array_at
from fasthough.kernels.vector import intrinsic

_SCALARS = {int: types.int64, float: types.float64}


class Packed:
    """`table` has a row for each source: its attributes that `layout` names, or zeros for None.

    The table is valid only in this process, and while this object lives.
    """

    def __init__(self, layout: type, sources: Iterable[Any]) -> None:
        self._arrays: list[Any] = []
        self.table = np.array(
            [np.frombuffer(b"".join(self._words(layout, item)), np.int64) for item in sources]
        )

    def __reduce__(self) -> str:
        raise TypeError("addresses cannot be pickled or copied")

    def _words(self, hint: Any, value: Any) -> Iterator[bytes]:
        if hint in _SCALARS:
            yield struct.pack("q" if hint is int else "d", hint(value or 0))
        elif get_origin(hint) is Annotated:
            dtype, dimensions = hint.__metadata__
            array = np.ascontiguousarray(
                np.empty([0] * dimensions) if value is None else value, dtype
            )
            self._arrays.append(array)
            yield struct.pack(f"{1 + dimensions}q", array.ctypes.data, *array.shape)
        else:
            for name, member in _members(hint).items():
                part = value and (value[name] if isinstance(name, int) else getattr(value, name))
                yield from self._words(member, part)


def _members(hint: Any) -> dict[Any, Any]:
    return dict(enumerate(get_args(hint))) if get_origin(hint) is tuple else hint.__annotations__


def _type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is Annotated:
        dtype, dimensions = hint.__metadata__
        return types.Array(from_dtype(np.dtype(dtype or np.uint8)), dimensions, "C")
    members = [_type(member) for member in _members(hint).values()]
    return types.BaseTuple.from_types(members, None if get_origin(hint) else hint)


@intrinsic
def unpack(_: Any, table: Any, row: Any, layout: Any) -> Any:
    """One row of a `Packed.table`. An array declared with no dtype must then be `retyped`."""
    record = _type(layout.instance_class)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> ir.Value:
        array = context.make_array(table)(context, builder, args[0])
        rows, width = cgutils.unpack_tuple(builder, array.shape)
        number = context.cast(builder, args[1], row, types.intp)
        cgutils.do_boundscheck(context, builder, number, rows)
        start = builder.gep(array.data, [builder.mul(number, width)])
        words = (builder.load(builder.gep(start, [width.type(i)])) for i in range(2**16))

        def read(kind: Any) -> ir.Value:
            if hasattr(kind, "types"):  # a tuple
                return context.make_tuple(builder, kind, [read(member) for member in kind.types])
            if isinstance(kind, types.Array):
                address = builder.inttoptr(next(words), cgutils.voidptr_t)
                extents = [next(words) for _ in range(kind.ndim)]
                return array_at(context, builder, kind, address, extents)
            return builder.bitcast(next(words), context.get_value_type(kind))

        return read(record)

    return record(table, row, layout), emit


@intrinsic
def retyped(_: Any, array: Any, like: Any) -> Any:
    """An unpacked array of the same shape, with the dtype of `like`."""
    kind = array.copy(dtype=like.dtype)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> ir.Value:
        source = context.make_array(array)(context, builder, args[0])
        extents = cgutils.unpack_tuple(builder, source.shape)
        return array_at(context, builder, kind, source.data, extents)

    return kind(array, like), emit
