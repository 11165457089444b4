"""One detector gives the same results in any thread or process."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from operator import attrgetter

import numpy as np
import pytest

import fasthough
from fasthough import Detector, SlidingWindowDetector
from fasthough.kernels.intersection import gram_matrix
from fasthough.model import parts
from fasthough.runtime.threads import map_threads
from tests.naive.shapes import assert_same


def saved_arrays(detector, path):
    detector.save(path)
    with np.load(path) as arrays:
        return {name: array.tobytes() for name, array in arrays.items()}


def assert_serial_results(detector, images, mapping):
    detect = partial(detector.detect, threshold=0)
    for found, image in zip(list(mapping(detect, images)), images, strict=True):
        assert_same(found, detect(image))


def test_eight_threads_share_a_freshly_loaded_detector(house_file, new_houses):
    with ThreadPoolExecutor(8) as pool:
        assert_serial_results(fasthough.load(house_file), new_houses[0] * 16, pool.map)


@pytest.mark.parametrize("path", ["parts", "parts.scorers", "parts.scouts", "parts._first_stage"])
def test_tables_that_one_thread_reads_are_not_replaced_by_anothers(house_file, monkeypatch, path):
    model, read, seen = fasthough.load(house_file).model_, attrgetter(path), []
    maker = parts.Parts if path == "parts" else parts.Packed

    def overtaken(*arguments, make=maker.__init__):
        monkeypatch.undo()
        seen.append(read(model))  # as if by a thread that started later and finished sooner
        make(*arguments)

    monkeypatch.setattr(maker, "__init__", overtaken)
    assert read(model) is seen[0] is read(model)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_child_processes(house_file, new_houses, method):
    detector = fasthough.load(house_file).set_params(n_jobs=2)
    detector.detect(new_houses[0][0])
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert_serial_results(detector, new_houses[0], partial(pool.map, timeout=300))


def test_kernels_release_the_gil():
    rows, stop, interval = np.ones((300, 256), np.float32), [], sys.getswitchinterval()
    gram_matrix(rows)

    def work():
        for _ in range(1000):
            if not stop:
                gram_matrix(rows)
        stop.append("worker")

    sys.setswitchinterval(1000)  # from here on, a thread loses the GIL only by giving it up
    try:
        worker = threading.Thread(target=work)
        worker.start()
        stop.append("caller")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert stop == ["caller", "worker"]


@pytest.mark.parametrize(
    "kind", [Detector, partial(Detector, "prism"), SlidingWindowDetector], ids=lambda k: repr(k())
)
def test_n_jobs_changes_neither_the_model_nor_its_results(houses, tmp_path, kind):
    labels, image = [["a", "b"]] * len(houses[0]), np.vstack(houses[0])
    serial, threaded = (kind(n_jobs=n_jobs).fit(*houses, labels) for n_jobs in (None, 3))
    assert saved_arrays(threaded, tmp_path / "a.npz") == saved_arrays(serial, tmp_path / "b.npz")
    assert_same(threaded.detect(image, threshold=0), serial.detect(image, threshold=0))


def test_the_seed_alone_decides_the_model_even_in_overlapping_fits(
    house_detector, houses, tmp_path
):
    with ThreadPoolExecutor(2) as pool:
        same, other = pool.map(lambda seed: Detector(random_state=seed).fit(*houses), [0, 1])
    assert saved_arrays(same, tmp_path / "a.npz") == saved_arrays(
        house_detector, tmp_path / "b.npz"
    )
    assert not np.array_equal(same.model_.codebook.words, other.model_.codebook.words)


def test_a_failure_in_a_thread_reaches_the_caller_and_leaves_no_thread():
    before = set(threading.enumerate())
    assert map_threads(lambda n: n * n, range(50), 4) == [n * n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda n: 1 / (n - 30), range(50), 4)
    assert set(threading.enumerate()) <= before


def test_unpickling_a_fitted_detector_imports_no_training_code(house_detector):
    pickled = pickle.dumps(house_detector)
    code = "import pickle, sys; pickle.load(sys.stdin.buffer); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], input=pickled).returncode == 0


FORK_DURING_A_FIT = """
    import os, signal, sys, threading, time

    import scipy.linalg, threadpoolctl
    from numba.core.compiler_lock import global_compiler_lock

    from fasthough import Detector
    from tests.naive.shapes import shape_scenes

    def blas_threads():
        pools = threadpoolctl.threadpool_info()
        return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}

    def hold(*_):
        reached.set()
        forked.wait()

    def compile_and_fit():
        if sys.argv[1] == "compiling":
            with global_compiler_lock:
                reached.set()
                time.sleep(0.2)
        Detector().fit(*scenes, progress=hold)

    scenes, reached, forked = shape_scenes(3, seed=0), threading.Event(), threading.Event()
    before = blas_threads()
    threading.Thread(target=compile_and_fit).start()
    while not (reached.wait(0.001) or sys.argv[1] in sys.modules):
        pass
    if child := os.fork():
        forked.set()
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    signal.alarm(300)
    Detector().fit(*scenes)
    os._exit(blas_threads() != before)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("moment", ["sklearn", "compiling", "learning"])
def test_a_child_forked_during_another_threads_fit_runs_its_own(python, moment):
    environment = {"PYTHONWARNINGS": "ignore", "OPENBLAS_NUM_THREADS": "2"}
    assert python(FORK_DURING_A_FIT, moment, **environment).stderr == ""
