"""Match descriptors to the words of a codebook. Both have unit length."""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.describe import DIMENSIONS
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.shuffles import pair_products, transpose
from fasthough.kernels.simd import FLOATS, at, cast, load, maximum, spread, store, total, view
from fasthough.kernels.vector import REGISTER_FLOATS

WORD_GROUP = 4  # a codebook's size is a multiple of this
MAX_WORDS = 1024
_BATCH = 2 * REGISTER_FLOATS  # so that the sums of a group of words fill eight registers
_PAIRS = DIMENSIONS // 2
_UNITS = 32_000  # to a length of 1


@inner
def _shorts(values: Floats) -> Ints:
    """In the lower half of each lane."""
    return (cast(values * _UNITS + (_UNITS + 0.5), np.int32) - _UNITS) & 0xFFFF


@inner
def _products(pairs: Ints, word_pair: int) -> Ints:
    return pair_products(pairs, view(spread(word_pair, np.int32, _BATCH), np.int16))


@inner
def _tagged(similarity: Ints, word: int) -> Ints:
    """Put the word in the lowest bits, so that a plain maximum carries it along."""
    return similarity & -MAX_WORDS | word


@kernel
def nearest_words(descriptors: Floats, words: Floats, falloff: float) -> tuple[Ints, Floats]:
    """Each descriptor's nearest word, and the match's quality, 1 / (1 + falloff * distance^2).

    Both are rounded to 16 bits, which halves the work.

    Returns:
        (n, 1) words and (n, 1) qualities.
    """
    count = len(descriptors)
    nearest, quality = empty((count + _BATCH, 1), np.int32), empty((count + _BATCH, 1), np.float32)
    rows, batch = empty((2, FLOATS, DIMENSIONS), np.float32), empty((_PAIRS, _BATCH), np.int32)
    whole = empty((len(words), _PAIRS), np.int32)
    for word in range(len(words)):
        shorts = cast(_shorts(load(words, (word, 0), DIMENSIONS)), np.int16)
        store(whole, (word, 0), view(shorts, np.int32))
    for first in range(0, count, _BATCH):
        for half in range(0, _BATCH, FLOATS):
            for i in range(FLOATS):
                row = load(descriptors, (min(first + half + i, count - 1), 0), DIMENSIONS)
                store(rows, (0, i, 0), row)
            transpose(rows, (0, 0, 0), rows, (1, 0, 0))
            for pair in range(_PAIRS):
                odd = _shorts(load(rows, (1, 2 * pair + 1, 0), FLOATS)) * 0x10000
                store(batch, (pair, half), _shorts(load(rows, (1, 2 * pair, 0), FLOATS)) | odd)

        best = spread(-2 * _UNITS**2, np.int32, _BATCH)
        for word in range(0, len(words), WORD_GROUP):
            a = b = c = d = spread(0, np.int32, _BATCH)
            for pair in range(_PAIRS):
                pairs = view(load(batch, (pair, 0), _BATCH), np.int16)
                a += _products(pairs, at(whole, (word, pair)))
                b += _products(pairs, at(whole, (word + 1, pair)))
                c += _products(pairs, at(whole, (word + 2, pair)))
                d += _products(pairs, at(whole, (word + 3, pair)))
            best = maximum(maximum(_tagged(a, word), _tagged(b, word + 1)), best)
            best = maximum(maximum(_tagged(c, word + 2), _tagged(d, word + 3)), best)
        store(nearest, (first, 0), best & (MAX_WORDS - 1))
        distance = maximum(2 - cast(best, np.float32) * (2 / _UNITS**2), 0)
        store(quality, (first, 0), 1 / (distance * falloff + 1))
    return nearest[:count], quality[:count]


@kernel
def soft_words(
    descriptors: Floats, words: Floats, gamma: float, reach: float, most: int
) -> tuple[Ints, Floats]:
    """Maji and Malik's equation 7: p(word) is exp(-gamma * distance) / Z within `reach`, else 0.

    Returns:
        (n, most) nearest words and (n, most) probabilities.
    """
    nearest = empty((len(descriptors), most), np.int32)
    shares = empty((len(descriptors), most), np.float32)
    for i in range(len(descriptors)):
        descriptor = load(descriptors, (i, 0), DIMENSIONS)
        for rank in range(most):
            nearest[i, rank], shares[i, rank] = 0, np.inf
        for word in range(len(words)):
            difference = descriptor - load(words, (word, 0), DIMENSIONS)
            squared, rank = total(difference * difference), most - 1
            if squared < shares[i, rank]:
                while rank > 0 and squared < shares[i, rank - 1]:
                    nearest[i, rank], shares[i, rank] = nearest[i, rank - 1], shares[i, rank - 1]
                    rank -= 1
                nearest[i, rank], shares[i, rank] = word, squared
        least, mass = np.sqrt(shares[i, 0]), 1e-30
        for rank in range(most):
            distance = np.sqrt(shares[i, rank])
            shares[i, rank] = np.exp(gamma * (least - distance)) if distance <= reach else 0
            mass += shares[i, rank]
        for rank in range(most):
            shares[i, rank] /= mass
    return nearest, shares
