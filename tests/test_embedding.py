"""The library inside a larger application."""

import threading

import pytest
from sklearn.base import clone

import fasthough
from fasthough import Detector, SlidingWindowDetector, VotingSettings
from tests.naive.shapes import assert_same


def test_importing_loads_no_numerical_library(python):
    loaded = python("import sys, fasthough; print(*sys.modules)").stdout.split()
    assert not {"numpy", "numba", "PIL"} & set(loaded)


def test_detecting_loads_no_training_or_plotting_library(python, house_file):
    code = """
        import sys

        import numpy as np

        import fasthough

        fasthough.warmup()
        image = np.random.default_rng(0).random((99, 99))
        detector = fasthough.load(sys.argv[1]).set_params(voting_settings__words=64)
        list(detector.detect_many([image]))
        detector.score([image], [[[0, 0, 50, 50]]])
        print(*sys.modules)
    """
    loaded = python(code, house_file).stdout.split()
    assert not {"sklearn", "osqp", "matplotlib", "fasthough.training"} & set(loaded)


def test_nothing_is_printed_and_no_process_wide_state_changes(python, tmp_path):
    code = """
        import logging, os, pickle, random, signal, sys, threading, warnings

        # What these do on import is not ours to answer for.
        import numba, numpy as np, osqp, scipy.optimize, sklearn.cluster, sklearn.svm, threadpoolctl
        from PIL import Image, ImageFile

        def state():
            return {
                "environment": dict(os.environ),
                "seeds": (random.getstate(), pickle.dumps(np.random.get_state())),
                "pools": {p["filepath"]: p["num_threads"] for p in threadpoolctl.threadpool_info()},
                "threads": threading.enumerate(),
                "signals": [signal.getsignal(number) for number in signal.valid_signals()],
                "pillow": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES),
                "numpy": (np.geterr(), np.get_printoptions()),
                "numba": {k: repr(v) for k, v in vars(numba.config).items() if k.isupper()},
                "logging": (logging.root.level, list(logging.root.handlers)),
                "warnings": list(warnings.filters),
            }

        before = state()
        import fasthough
        from tests.naive.shapes import shape_scenes

        images, truth = shape_scenes(3, seed=0)
        truth[0][0] = 0  # left out, with a logged warning
        fasthough.Detector(n_jobs=2).fit(images, truth, [["a", "b"]] * 3).save(sys.argv[1])
        list(fasthough.load(sys.argv[1]).set_params(n_jobs=2).detect_many(images))
        changed = [name for name, value in state().items() if value != before[name]]
        assert not changed, changed
    """
    done = python(code, tmp_path / "model.npz")
    assert (done.stdout, done.stderr) == ("", "")


def test_progress_is_reported_from_the_calling_thread_to_each_stages_end(houses):
    stages = {}

    def progress(stage, done, total):
        assert threading.current_thread() is threading.main_thread()
        stages.setdefault(stage, []).append(done / total)

    Detector(n_jobs=2).fit(*houses, progress=progress)
    assert len(stages) >= 2
    assert all(shares == sorted(shares) and shares[-1] == 1 for shares in stages.values())


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError])
def test_a_failed_fit_leaves_the_earlier_model(house_file, new_houses, monkeypatch, failure):
    def fail(*_):
        raise failure

    detector, image = fasthough.load(house_file), new_houses[0][0]
    before = detector.detect(image, threshold=0)
    monkeypatch.setattr("fasthough.training.calibration.fit_line", fail)
    with pytest.raises(failure):
        detector.fit(*new_houses)
    assert_same(detector.detect(image, threshold=0), before)


@pytest.mark.parametrize(
    "detector",
    [Detector("prism", voting_settings=VotingSettings(words=8)), SlidingWindowDetector(0.25)],
)
def test_scikit_learn_can_clone_and_configure(detector):
    copy = clone(detector).set_params(min_size=30)
    assert type(copy) is type(detector) and detector.min_size is None
    assert copy.get_params() == detector.get_params() | {"min_size": 30}
    with pytest.raises(ValueError, match="'size' is not one of the parameters"):
        copy.set_params(size=30)


def test_a_clone_is_unfitted(house_detector):
    assert hasattr(house_detector, "classes_") and not hasattr(clone(house_detector), "classes_")
