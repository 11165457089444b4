"""Numba's compiler, made to spend its time only on the kernels that Python calls."""

import logging
from functools import cache
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

_numba: Any = numba  # its annotations leave out the configuration


@cache
def _announce() -> None:
    logging.getLogger("fasthough.kernels").info(
        "Compiling for this processor. It takes some seconds, once; the result is cached."
    )


class KernelCompiler(Compiler):
    def define_pipelines(self) -> list[object]:
        _announce()
        return super().define_pipelines()


class PartCompiler(Compiler):
    def define_pipelines(self) -> list[object]:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "part")
        return super().define_pipelines()


class _Unfinished(JITCodeLibrary):
    """Code that is only linked into kernels, each of which is then optimised and translated as a
    whole. Numba would do both again at every level of calls."""

    def _optimize_functions(self, ll_module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for function in self._shared_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # which is never translated


class Dispatcher(CPUDispatcher):
    """Compiles despite `NUMBA_DISABLE_JIT`, as vector operations have no meaning in Python."""

    as_part: Any = None  # what other kernels call in this one's place

    @property
    def _numba_type_(self) -> Any:
        return _numba.types.Dispatcher(self.as_part or self)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise each constant that is passed would be compiled for.
        return super().get_call_template(tuple(map(_numba.types.unliteral, args)), kws)

    @global_compiler_lock
    def compile(self, sig: Any) -> Any:
        # Numba looks at the switch again for each of its own functions that a kernel calls.
        disabled, _numba.config.DISABLE_JIT = _numba.config.DISABLE_JIT, 0
        try:
            return super().compile(sig)
        finally:
            _numba.config.DISABLE_JIT = disabled
