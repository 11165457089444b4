"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from fasthough.kernels.compiler import Dispatcher, KernelCompiler, PartCompiler
from fasthough.runtime.forking import delay_forks
from fasthough.runtime.kernel_cache import CheckedCache

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_numba: Any = numba  # its annotations leave out the configuration
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": True}

delay_forks(global_compiler_lock, ffi.lib._lock)


def _source_digest() -> str:
    digest = hashlib.sha256(b"checked" if _numba.config.BOUNDSCHECK else b"")
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _source_digest()


def _jit(function: Callable[..., Any], compiler: type = PartCompiler, **options: bool) -> Any:
    return Dispatcher(function, {}, _OPTIONS | options, pipeline_class=compiler)


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first call, release the GIL, and cache on disk where a folder is writable."""
    return _cached(function, nogil=True)


def brief_kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A kernel that keeps the GIL, as it is done sooner than it could get the GIL back."""
    return _cached(function, nogil=False)


def _cached(function: Callable[Arguments, Result], nogil: bool) -> Callable[Arguments, Result]:
    # Numba names a cache entry after the function and misses changes in other files, so the
    # name carries a digest of them all.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = _jit(function, KernelCompiler, nogil=nogil)
    compiled.as_part = routine(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = CheckedCache(function)
    return compiled


def inner(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel: inlined into it, and not callable from Python.

    It only borrows arrays. Counting references to them would take atomic operations.
    """
    return _jit(function, no_cpython_wrapper=True, forceinline=True, _nrt=False)


def routine(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel that makes or returns arrays, or is too long to inline."""
    return _jit(function, no_cpython_wrapper=True)
