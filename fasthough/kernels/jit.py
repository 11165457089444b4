"""How every kernel is compiled and cached."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
from llvmlite.binding import ffi
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from fasthough.runtime.forking import delay_forks
from fasthough.runtime.kernel_cache import CheckedCache

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_numba: Any = numba  # its annotations leave out the options and the configuration used here
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": True}

delay_forks(global_compiler_lock, ffi.lib._lock)


def _source_digest() -> str:
    digest = hashlib.sha256(b"checked" if _numba.config.BOUNDSCHECK else b"")
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _source_digest()


@cache
def _announce() -> None:
    logging.getLogger("fasthough.kernels").info(
        "Compiling for this processor. It takes some seconds, once; the result is cached."
    )


class _AnnouncingCompiler(Compiler):
    def define_pipelines(self) -> list[object]:
        _announce()
        return super().define_pipelines()


class _Dispatcher(CPUDispatcher):
    """Compiles despite `NUMBA_DISABLE_JIT`, as vector operations have no meaning in Python."""

    @global_compiler_lock
    def compile(self, sig: Any) -> Any:
        # Numba looks at the switch again for each of its own functions that a kernel calls.
        disabled, _numba.config.DISABLE_JIT = _numba.config.DISABLE_JIT, 0
        try:
            return super().compile(sig)
        finally:
            _numba.config.DISABLE_JIT = disabled


def _jit(function: Callable[..., Any], compiler: type = Compiler, **options: bool) -> Any:
    return _Dispatcher(function, {}, _OPTIONS | options, pipeline_class=compiler)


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
    compiled = _jit(function, _AnnouncingCompiler, nogil=nogil)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = CheckedCache(function)
    return compiled


def inner(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel: inlined into it, and not callable from Python.

    It only borrows arrays. Counting references to them would take atomic operations.
    """
    return _jit(function, no_cpython_wrapper=True, forceinline=True, _nrt=False)


def routine(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel that makes or returns arrays."""
    return _jit(function, no_cpython_wrapper=True)
