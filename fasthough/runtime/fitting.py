"""What the process's other threads share with a fit."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_one_fit = threading.RLock()


@contextmanager
def fitting() -> Iterator[None]:
    """Hold BLAS to one thread, so that the model does not depend on the machine's cores."""
    # The limit is the process's: fits take turns, or one would restore what another had set.
    with _one_fit, threadpool_limits(1, "blas"):
        yield


def _forget_other_threads() -> None:
    global _one_fit
    _one_fit = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
