"""Call OSQP, which takes over Ctrl-C while it solves and prints when that is pressed."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import osqp

from fasthough.runtime.forking import delay_forks

# Overlapping solves would lose the process's Ctrl-C handler, and a child would inherit OSQP's.
_one_solve = threading.RLock()
delay_forks(_one_solve)


def solve_quietly(**problem: Any) -> Any:
    """OSQP's result for the arguments of its `setup`. Ctrl-C goes to the application's handler."""
    while True:
        solver = osqp.OSQP()
        solver.setup(**problem, verbose=False)
        with _one_solve, _this_thread_muted():
            result = solver.solve(raise_error=False)
        if result.info.status_val != osqp.SolverStatus.OSQP_SIGINT:
            return result
        # If this returns, start afresh: going on from here would give a slightly different result.
        with _one_solve:
            signal.raise_signal(signal.SIGINT)


class _Stdout:
    """Stands for a stream, and drops what one thread writes."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.muted: int | None = None

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self.muted else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


# By the stream's id. Never freed, as another thread's `print` holds no reference to what it uses.
_stand_ins: dict[int, _Stdout] = {}


@contextmanager
def _this_thread_muted() -> Iterator[None]:
    stream = sys.stdout
    stand_in = _stand_ins.setdefault(id(stream), _Stdout(stream))
    try:
        stand_in.muted = threading.get_ident()
        if stream is not None:
            sys.stdout = stand_in
        yield
    finally:
        stand_in.muted = None
        if sys.stdout is stand_in:
            sys.stdout = stream
