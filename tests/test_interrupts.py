import signal

import pytest


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_ctrl_c_in_a_kernel_is_a_keyboard_interrupt(rng, house_detector, houses):
    image = houses[0][0]
    house_detector.detect(image)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in rng.uniform(1e-4, 2e-3, 100):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(10_000):
                    house_detector.detect(image)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX signals")
def test_ctrl_c_in_osqp_reaches_the_applications_handler_and_prints_nothing(python):
    code = """
        import os, signal, sys, threading, time

        import numpy as np
        from scipy import sparse

        from fasthough.training.votes.quiet_osqp import solve_quietly

        def interrupt():
            while sys.stdout is sys.__stdout__:
                time.sleep(0.01)
            print("from another thread")
            time.sleep(0.1)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, lambda *_: (print("handled"), sys.exit()))
        threading.Thread(target=interrupt).start()
        identity, ones = sparse.eye(9, format="csc"), np.ones(9)
        endless = {"max_iter": 2**31 - 1, "check_termination": 0}
        try:
            solve_quietly(P=identity, q=ones, A=identity, l=-ones, u=ones, **endless)
        finally:
            assert sys.stdout is sys.__stdout__
    """
    done = python(code)
    assert (done.stdout, done.stderr) == ("from another thread\nhandled\n", "")
