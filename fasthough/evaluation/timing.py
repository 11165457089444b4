"""Time rival pieces of work fairly, and say on what machine."""

import os
import platform
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import TypeAlias, TypeVar

from fasthough.runtime.profiling import Profile, profile

Key = TypeVar("Key")
Progress: TypeAlias = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Timing:
    """The seconds that each repeat took."""

    seconds: tuple[float, ...]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def spread(self) -> float:
        """From the fastest repeat to the slowest, as a fraction of the median."""
        return (max(self.seconds) - min(self.seconds)) / self.median

    def per(self, count: int) -> "Timing":
        """The time of one item, where each repeat did this many."""
        return Timing(tuple(seconds / count for seconds in self.seconds))


def time_interleaved(
    tasks: Mapping[Key, Callable[[], object]],
    *,
    repeats: int = 5,
    warm_up: bool = True,
    progress: Progress | None = None,
) -> dict[Key, Timing]:
    """Run the tasks in turn, round after round, so that a busy spell slows them all alike.

    The warm-up is one more round, not timed, which pays for compiling and for cold caches.
    """
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1, not {repeats}")
    seconds: dict[Key, list[float]] = {key: [] for key in tasks}
    turns = list(tasks) * (repeats + warm_up)
    for done, key in enumerate(turns):
        if progress:
            progress("timing", done, len(turns))
        start = perf_counter()
        tasks[key]()
        seconds[key].append(perf_counter() - start)
    if progress:
        progress("timing", len(turns), len(turns))
    return {key: Timing(tuple(taken[-repeats:])) for key, taken in seconds.items()}


def median_profile(
    work: Callable[[], object], repeats: int, progress: Progress | None = None
) -> Profile:
    """Of so many runs of work that is warm already, the one whose stages took the median time.

    One whole run is kept, so that its stages add up and its timeline really happened.
    """
    runs: list[Profile] = []

    def record() -> None:
        with profile() as stages:
            work()
        runs.append(stages)

    time_interleaved({"run": record}, repeats=repeats, warm_up=False, progress=progress)
    runs.sort(key=lambda run: run.seconds)
    return runs[(repeats - 1) // 2]


def describe_machine() -> str:
    """One line: the processor, what Numba compiles for, and the versions that affect speed."""
    from llvmlite.binding import get_host_cpu_name

    target = os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name()
    return (
        f"{_processor()}, {os.cpu_count()} logical cores, compiled for {target}; "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}, "
        f"Numba {version('numba')}, NumPy {version('numpy')}"
    )


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")  # on Linux, `platform` knows only the architecture
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
