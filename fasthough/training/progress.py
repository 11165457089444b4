"""Spread long work over threads, report its steps, and stop it promptly."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import TypeVar

from fasthough.runtime.threads import map_threads

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
Tick = Callable[[], None]


def map_in_steps(
    work: Callable[[Item, Tick], Result],
    items: Sequence[Item],
    steps_each: int,
    workers: int,
    name: str,
    progress: Progress,
) -> list[Result]:
    """`work(item, tick)` for each item, where `work` calls `tick` after each of its steps.

    Only the calling thread reports. Once any thread fails or is interrupted, the others stop at
    their next tick.
    """
    caller, total = threading.get_ident(), len(items) * steps_each
    ticks: list[None] = []
    failures: list[BaseException] = []

    def tick() -> None:
        if failures:
            raise failures[0]
        ticks.append(None)
        if threading.get_ident() == caller and len(ticks) < total:
            progress(name, len(ticks), total)

    def watched(item: Item) -> Result:
        try:
            return work(item, tick)
        except BaseException as failure:
            failures.append(failure)
            raise

    progress(name, 0, total)
    try:
        results = map_threads(watched, items, workers)
    finally:
        failures.append(CancelledError())  # for threads that an interrupted wait leaves behind
    progress(name, total, total)
    return results
