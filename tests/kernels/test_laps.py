from time import perf_counter

import numpy as np

from fasthough import profile
from fasthough.kernels.jit import kernel
from fasthough.kernels.laps import NO_LEVEL, Laps, Stage, lap


@kernel
def run_laps(log, levels):
    lap(log, Stage.START, NO_LEVEL, 0)
    for level in range(levels):
        lap(log, Stage.EDGES, level, 10 + level)
    lap(log, Stage.PATCHES, NO_LEVEL, 0)


def recorded(room, levels):
    with profile() as stages, Laps(room) as log:
        run_laps(log, levels)
    return [span for span in stages.spans if span.name != "compile"]


def test_laps_follow_each_other_on_pythons_clock():
    before, spans, after = perf_counter(), recorded(3, 2), perf_counter()
    assert [(span.name, span.level, span.counts) for span in spans] == [
        ("edges", 0, {"edge points": 10}),
        ("edges", 1, {"edge points": 11}),
        ("patches", None, {}),
    ]
    times = np.ravel([(span.start, span.end) for span in spans])
    assert (np.diff([before, *times, after]) >= 0).all() and (times[1:-1:2] == times[2::2]).all()


def test_laps_beyond_the_room_are_charged_to_the_last():
    assert [span.name for span in recorded(2, 50)] == ["edges", "patches"]


def test_nothing_is_written_while_no_profile_is_open():
    with Laps(3) as log:
        run_laps(log, 2)
    assert not log.any()
