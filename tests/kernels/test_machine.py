import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.kernels import jit, shuffles
from fasthough.kernels.machine import CHUNK, MOST_WEIGHT
from fasthough.kernels.shuffles import pair_products
from fasthough.kernels.simd import load, store
from tests.kernels.inner_parts import opinion, record_of
from tests.naive import machines as naive


@pytest.mark.parametrize(
    ("inputs", "axes", "groups"), [(1, 16, 1), (112, 48, 3), (1600, 64, 6), (4096, 128, 1)]
)
def test_the_opinion_is_a_weighted_sum_of_nearnesses(rng, inputs, axes, groups):
    machine = naive.random_machine(rng, inputs, groups, axes)
    values = rng.integers(60, 120, inputs, np.uint8)
    values[inputs // 2 :][:2] = 255
    expected = naive.opinion(values, machine)
    assert (abs(expected - machine.offsets) > 1e-6).any()
    assert_allclose(opinion(values, record_of(machine)), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("is_portable", [False, True])
def test_products_of_pairs_up_to_the_ends_of_their_ranges(rng, monkeypatch, is_portable):
    if is_portable:
        monkeypatch.setattr(shuffles, "_PAIR_PRODUCTS", {})

    def products(first, second, sums):
        store(sums, (0,), pair_products(load(first, (0,), CHUNK), load(second, (0,), CHUNK)))

    compiled = jit._jit(products, jit.KernelCompiler)  # not cached, as the two ways differ
    for first, second in [
        (np.uint8([0, 1, 255]), np.int8([-MOST_WEIGHT, 2, MOST_WEIGHT])),
        (np.int16([-32767, 3, 32767]), np.int16([-32767, -1, 32767])),
    ]:
        first, second = rng.choice(first, CHUNK), rng.choice(second, CHUNK)
        compiled(first, second, sums := np.empty(CHUNK // 2, np.int64))
        assert_array_equal(sums, (first.astype(int) * second).reshape(-1, 2).sum(axis=1))
