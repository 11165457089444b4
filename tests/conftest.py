import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

import fasthough
from fasthough.cli.scenes import make_scenes
from tests.naive.shapes import shape_scenes
from tests.naive.turned import part_scenes


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("FASTHOUGH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set FASTHOUGH_DATA to the folder of benchmark data sets")
    return Path(folder)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def teapots():
    return make_scenes(16, seed=0)


@pytest.fixture(scope="session")
def new_teapots():
    return make_scenes(10, seed=1)


def trainer(images, boxes):
    """Trains once for each set of parameters. The detectors are shared: do not change them."""
    fitted = {}

    def train(**parameters):
        detector = fasthough.Detector(**parameters)
        if repr(detector) not in fitted:
            fitted[repr(detector)] = detector.fit(images, boxes)
        return fitted[repr(detector)]

    return train


@pytest.fixture(scope="session")
def teapot_detector(teapots):
    return trainer(*teapots)


@pytest.fixture(scope="session")
def flags():
    return part_scenes(6, seed=0)


@pytest.fixture(scope="session")
def new_flags():
    return part_scenes(4, seed=1)


@pytest.fixture(scope="session")
def flag_detector(flags):
    return trainer(flags.images, flags.corners)


@pytest.fixture(scope="session")
def houses():
    return shape_scenes(6, seed=0)


@pytest.fixture(scope="session")
def new_houses():
    return shape_scenes(6, seed=1)


@pytest.fixture(scope="session")
def house_trainer(houses):
    return trainer(*houses)


@pytest.fixture(scope="session")
def house_detector(house_trainer):
    return house_trainer()


@pytest.fixture(scope="session")
def house_file(house_detector, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "house.npz"
    house_detector.save(path)
    return path


@pytest.fixture(scope="session")
def python():
    """Run code in a new interpreter, which must succeed."""

    def run(code, *args, cwd=Path(__file__).parents[1], **environment):
        command = [sys.executable, "-c", dedent(code), *map(str, args)]
        options = {"cwd": cwd, "env": os.environ | environment, "timeout": 900}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


def pytest_collection_modifyitems(items):
    """The slow files lie at the top. They go first, so that no worker ends long after the other."""
    items.sort(key=lambda item: len(item.path.parts))
