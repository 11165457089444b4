"""Time and counts per stage, for detection and for training."""

import json
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Self

from numba.core import event

_active: tuple["Profile", ...] = ()
_switch = threading.Lock()
_current = threading.local()


@dataclass
class Span:
    """One run of one stage. `seconds` leaves out the stages, and the compiling, inside it."""

    name: str
    level: int | None = None
    counts: dict[str, int] = field(default_factory=dict)
    thread: int = 0
    start: float = 0.0
    end: float = 0.0
    seconds: float = 0.0

    def count(self, what: str, number: int) -> None:
        self.counts[what] = int(number)

    def __enter__(self) -> Self:
        _current.__dict__.setdefault("spans", []).append(self)
        self.thread, self.start = threading.get_ident(), perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.end = perf_counter()
        self.seconds += self.end - self.start
        _current.spans.pop()
        _file(self)


def _file(span: Span) -> None:
    if outer := getattr(_current, "spans", None):
        outer[-1].seconds -= span.end - span.start
    for listening in _active:
        listening.spans.append(span)


def record(name: str, level: int | None, counts: dict[str, int], start: float, end: float) -> None:
    """A stage that this thread has just run, and timed by other means."""
    _file(Span(name, level, counts, threading.get_ident(), start, end, end - start))


class _Off:
    def count(self, what: str, number: int) -> None: ...
    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None: ...


_OFF = _Off()


def is_profiling() -> bool:
    return bool(_active)


def stage(name: str, level: int | None = None) -> Span | _Off:
    """Context that charges the time inside it to a stage, if a profile is open."""
    return Span(name, level) if _active else _OFF


@dataclass
class Total:
    """The sum of a stage's spans."""

    seconds: float = 0.0
    calls: int = 0
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, span: Span) -> None:
        self.seconds += span.seconds
        self.calls += 1
        self.counts.update(span.counts)


@dataclass(eq=False)
class Profile:
    """What `profile` recorded. Times are summed over threads."""

    spans: list[Span] = field(default_factory=list)

    @property
    def stages(self) -> dict[str, Total]:
        """By stage, without compiling."""
        return {name: total for (name, _), total in self._totals(by_level=False).items()}

    @property
    def levels(self) -> dict[tuple[str, int | None], Total]:
        """By stage and pyramid level. Level k shrinks the image by 2^(k / levels per octave)."""
        return self._totals(by_level=True)

    @property
    def counts(self) -> Counter[str]:
        """Edge points, votes, proposals and windows scored."""
        return sum((total.counts for total in self.stages.values()), Counter())

    @property
    def seconds(self) -> float:
        """Of all stages, without compiling."""
        return sum(total.seconds for total in self.stages.values())

    @property
    def compile_seconds(self) -> float:
        """Time spent compiling kernels or loading them from the cache."""
        return sum(span.seconds for span in self.spans if span.name == "compile")

    def table(self, by_level: bool = False) -> str:
        totals, whole = self._totals(by_level), self.seconds
        lines = [f"{'stage':<22}{'level':>6}{'calls':>8}{'ms':>11}{'share':>8}  counts"]
        for (name, level), total in totals.items():
            counts = ", ".join(f"{number:,} {what}" for what, number in total.counts.items())
            lines.append(
                f"{name:<22}{'' if level is None else level:>6}{total.calls:>8}"
                f"{total.seconds * 1e3:>11.3f}{total.seconds / whole:>8.1%}  {counts}".rstrip()
            )
        lines.append(f"{'total':<36}{whole * 1e3:>11.3f}")
        lines.append(f"{'compile (not in the total)':<36}{self.compile_seconds * 1e3:>11.3f}")
        return "\n".join(lines)

    def to_json(self) -> str:
        def rows(by_level: bool) -> list[dict[str, Any]]:
            totals = self._totals(by_level).items()
            return [{"stage": name, "level": level, **vars(sum_)} for (name, level), sum_ in totals]

        report = {"stages": rows(False), "levels": rows(True), "counts": self.counts}
        return json.dumps({**report, "compile_seconds": self.compile_seconds}, indent=1)

    def to_chrome_trace(self) -> str:
        """The Trace Event format, which Perfetto opens."""
        origin = min((span.start for span in self.spans), default=0.0)
        threads = list(dict.fromkeys(span.thread for span in self.spans))
        events = [
            {
                "name": span.name,
                "ph": "X",
                "pid": os.getpid(),
                "tid": threads.index(span.thread) + 1,
                "ts": (span.start - origin) * 1e6,
                "dur": (span.end - span.start) * 1e6,
                "args": {"level": span.level, **span.counts},
            }
            for span in sorted(self.spans, key=lambda span: span.start)
        ]
        return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"})

    def _totals(self, by_level: bool) -> dict[tuple[str, int | None], Total]:
        totals: dict[tuple[str, int | None], Total] = {}
        for span in sorted(self.spans, key=lambda span: span.start):
            if span.name != "compile":
                totals.setdefault((span.name, span.level if by_level else None), Total()).add(span)
        order = list(dict.fromkeys(name for name, _ in totals))
        return dict(
            sorted(totals.items(), key=lambda row: (order.index(row[0][0]), row[0][1] or 0))
        )

    def __str__(self) -> str:
        return self.table()


class _Compiling(event.Listener):
    """Makes a span of Numba's compiler lock, which it holds to compile and to read its cache."""

    def on_start(self, _: object) -> None:
        Span("compile").__enter__()

    def on_end(self, _: object) -> None:
        spans = getattr(_current, "spans", None)
        if spans and spans[-1].name == "compile":
            spans[-1].__exit__()


_COMPILING = _Compiling()


@contextmanager
def profile() -> Iterator[Profile]:
    """Record every stage that runs in this process, on any thread, while the context is open.

    Example:
        >>> import fasthough
        >>> with profile() as stages:
        ...     fasthough.warmup()
        >>> stages.counts["edge points"] > 0
        True
    """
    global _active
    recording = Profile()
    with _switch:
        if not _active:
            event.register("numba:compiler_lock", _COMPILING)
        _active = (*_active, recording)
    try:
        yield recording
    finally:
        with _switch:
            _active = tuple(other for other in _active if other is not recording)
            if not _active:
                event.unregister("numba:compiler_lock", _COMPILING)
