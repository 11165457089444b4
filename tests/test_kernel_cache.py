"""The cache of compiled kernels, tried on a copy of the package."""

import shutil
from pathlib import Path

import pytest

import fasthough

RUN_A_KERNEL = """
    import numpy as np

    from fasthough.kernels.intersection import gram_matrix

    total = gram_matrix(np.ones((1, 16), np.float32)).item()
    print(total, "cached" if gram_matrix.stats.cache_hits else "compiled")
"""


@pytest.fixture
def kernels(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(fasthough.__file__).parent, tmp_path / "fasthough", ignore=ignore)
    return tmp_path / "fasthough" / "kernels"


def test_a_change_in_another_file_is_never_served_from_the_cache(python, kernels, tmp_path):
    def run():
        return python(RUN_A_KERNEL, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).stdout

    assert [run(), run()] == ["16.0 compiled\n", "16.0 cached\n"]
    with (kernels / "simd.py").open("a") as file:
        file.write("\nminimum = operator.add\n")
    assert run() == "32.0 compiled\n"


def test_kernels_run_where_no_folder_is_writable(python, kernels, tmp_path):
    blocked = kernels / "__pycache__"
    blocked.touch()  # a file in a folder's place stops even the superuser
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "none"))
    done = python(RUN_A_KERNEL, cwd=tmp_path, **folders)
    assert (done.stdout, done.stderr) == ("16.0 compiled\n", "")
    assert not list(tmp_path.rglob("*.nbi"))
