"""What the process's other threads share with a fit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from fasthough.runtime.forking import at_fork

_one_fit = threading.RLock()
_limits: list[Any] = []  # of the running fit, then of any that its progress callback started


@contextmanager
def fitting() -> Iterator[None]:
    """Hold BLAS to one thread, so that the model does not depend on the machine's cores.

    OpenBLAS has no limit for one thread alone, and scikit-learn's k-means sets the process's too.
    So fits take turns, or one would restore what another had set.
    """
    with _one_fit, ThreadpoolController().select(user_api="blas").limit(limits=1) as limit:
        _limits.append(limit)
        try:
            yield
        finally:
            _limits.pop()


def _end_the_parents_fit() -> None:
    global _one_fit
    if _one_fit.acquire(blocking=False):  # there is none, or it goes on in this very thread
        _one_fit.release()
        return
    _one_fit = threading.RLock()
    while _limits:
        _limits.pop().restore_original_limits()


at_fork(after_in_child=_end_the_parents_fit)
