import platform

import pytest

from fasthough.evaluation import timing
from fasthough.evaluation.timing import Timing, describe_machine, median_profile, time_interleaved
from fasthough.runtime.profiling import stage


def test_tasks_take_turns_and_the_warm_up_is_not_counted(monkeypatch):
    clock, order, reports = [0], [], []
    monkeypatch.setattr(timing, "perf_counter", lambda: clock[0])

    def task(name, *durations):
        remaining = iter(durations)
        return lambda: (order.append(name), clock.append(clock.pop() + next(remaining)))

    tasks = {"a": task("a", 100, 1, 2), "b": task("b", 100, 5, 7)}
    times = time_interleaved(tasks, repeats=2, progress=lambda *report: reports.append(report))
    assert "".join(order) == "ababab"
    assert times == {"a": Timing((1, 2)), "b": Timing((5, 7))}
    assert reports[-1] == ("timing", 6, 6)


def test_median_and_spread():
    each = Timing((30, 10, 20)).per(10)
    assert (each.median, each.spread) == (2, 1)


def test_the_median_run_is_the_one_profiled():
    durations = iter([9000, 1000, 3000, 2000, 4000])

    def work():
        with stage("work") as span:
            span.seconds = next(durations)

    assert median_profile(work, 5).stages["work"].seconds == pytest.approx(3000, abs=100)


def test_no_repeats_is_refused():
    with pytest.raises(ValueError, match="repeats"):
        time_interleaved({}, repeats=0)


def test_the_machine_is_described_as_compiled_for(monkeypatch):
    monkeypatch.setenv("NUMBA_CPU_NAME", "haswell")
    assert "compiled for haswell" in describe_machine()
    assert platform.python_version() in describe_machine()
