"""How every kernel is compiled and cached."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core.compiler import Compiler

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_numba: Any = numba  # its annotations leave out the options and the configuration used here
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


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
    compiled = _numba.njit(nogil=nogil, pipeline_class=_AnnouncingCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def inner(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel: inlined into it, and not callable from Python."""
    return _numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
