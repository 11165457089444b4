import signal

import pytest

from fasthough import Detector
from tests.naive.shapes import shape_scenes


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_ctrl_c_in_a_kernel_is_a_keyboard_interrupt(rng):
    images, truth = shape_scenes(3, seed=0)
    detector = Detector().fit(images, truth)
    detector.detect(images[0])
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in rng.uniform(1e-4, 2e-3, 100):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(10_000):
                    detector.detect(images[0])
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
