"""The cache of compiled kernels, tried on a copy of the package."""

import shutil
from pathlib import Path

import pytest

import fasthough
from fasthough.kernels.jit import kernel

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
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_damaged_entry_is_compiled_again_and_replaced(tmp_path, monkeypatch):
    def double(number):
        return 2 * number

    def is_cached():
        double.__qualname__ = "double"
        compiled = kernel(double)
        assert compiled(21) == 42
        return bool(compiled.stats.cache_hits)

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert [is_cached(), is_cached()] == [False, True]
    (entry,) = tmp_path.rglob("*.nb?")
    whole = entry.read_bytes()
    head, tail = whole[:1000], whole[1000:]
    for damaged in b"", head, head + bytes(len(tail)), head + bytes([tail[0] ^ 1]) + tail[1:]:
        entry.write_bytes(damaged)
        assert [is_cached(), is_cached()] == [False, True]

    entry.unlink()
    entry.mkdir()  # can be neither read nor written
    assert [is_cached(), is_cached()] == [False, False]


def test_kernels_compile_although_numba_is_disabled_for_other_code(python, tmp_path):
    code = f"""{RUN_A_KERNEL}
    import numba

    print(type(numba.njit(lambda: 0)).__name__)
    """
    done = python(code, NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert done.stdout == "16.0 compiled\nfunction\n"


def test_kernels_built_for_a_generic_processor_use_no_instruction_of_this_one(python, tmp_path):
    script = """
        import numpy as np
        from fasthough.kernels.match import nearest_words

        words = np.eye(16, dtype=np.float32)
        assert nearest_words(words[[3, 9]], words, 0.0)[0].tolist() == [[3], [9]]
    """
    python(script, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
