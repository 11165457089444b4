"""Kernels check no index, so everything that reaches them runs again with Numba's checks on."""

CHECKED_RUN = """
    import sys

    import numpy as np
    import pytest

    from fasthough.kernels.intersection import gram_matrix

    with pytest.raises(IndexError):  # vector loads are checked too
        gram_matrix(np.ones((1, 15), np.float32))
    sys.exit(pytest.main(sys.argv[1:]))
"""


def test_no_kernel_reads_or_writes_out_of_bounds(python):
    tests = ["tests/kernels", "tests/test_properties.py", "--ignore=tests/kernels/test_assembly.py"]
    python(CHECKED_RUN, *tests, "-q", "--tb=short", "-pno:cacheprovider", NUMBA_BOUNDSCHECK="1")
