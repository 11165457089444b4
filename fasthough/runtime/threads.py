"""Run kernels, which release the GIL, on several threads."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from fasthough.runtime.checks import require, require_number

Item = TypeVar("Item")
Result = TypeVar("Result")


def count_workers(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    require_number("n_jobs", n_jobs, -1024, 1024, whole=True)
    require(n_jobs != 0, "n_jobs must not be 0; use None for one thread or -1 for all")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return n_jobs if n_jobs > 0 else max((cores or 1) + 1 + n_jobs, 1)


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> list[Result]:
    """`[work(item) for item in items]`. The caller works too, and no thread outlives the call."""
    if workers == 1 or len(items) < 2:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    failures: list[BaseException] = []
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            while not failures and (index := next(waiting, None)) is not None:
                results[index] = work(items[index])
        except BaseException as failure:
            failures.append(failure)

    helpers = [threading.Thread(target=drain) for _ in range(min(workers, len(items)) - 1)]
    for helper in helpers:
        helper.start()
    drain()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
    return results
