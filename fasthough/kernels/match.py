"""Match descriptors to the words of a codebook. Both have unit length."""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.describe import DIMENSIONS
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.simd import (
    FLOATS,
    REGISTER_FLOATS,
    load,
    maximum,
    spread,
    store,
    total,
    transpose,
    view,
)

WORD_GROUP = 4  # a codebook's size is a multiple of this
MAX_WORDS = 1024
_BATCH = 2 * REGISTER_FLOATS  # so that the sums of a group of words fill eight registers


@inner
def _tagged(similarity: Floats, word: int) -> Floats:
    """Put the word in the lowest bits, so that a plain maximum carries it along."""
    return view(view(similarity, np.int32) & -MAX_WORDS | word, np.float32)


@kernel
def nearest_words(descriptors: Floats, words: Floats, falloff: float) -> tuple[Ints, Floats]:
    """Each descriptor's nearest word, and the match's quality, 1 / (1 + falloff * distance^2).

    Returns:
        (n, 1) words and (n, 1) qualities.
    """
    count = len(descriptors)
    nearest, quality = empty((count + _BATCH, 1), np.int32), empty((count + _BATCH, 1), np.float32)
    rows, batch = empty((FLOATS, DIMENSIONS), np.float32), empty((DIMENSIONS, _BATCH), np.float32)
    for first in range(0, count, _BATCH):
        for half in range(0, _BATCH, FLOATS):
            for i in range(FLOATS):
                row = load(descriptors, (min(first + half + i, count - 1), 0), DIMENSIONS)
                store(rows, (i, 0), row)
            transpose(rows, (0, 0), rows, (0, 0))
            for dimension in range(DIMENSIONS):
                store(batch, (dimension, half), load(rows, (dimension, 0), FLOATS))

        best = spread(-2, np.float32, _BATCH)
        for word in range(0, len(words), WORD_GROUP):
            a = b = c = d = spread(0, np.float32, _BATCH)
            for dimension in range(DIMENSIONS):
                values = load(batch, (dimension, 0), _BATCH)
                a += values * words[word, dimension]
                b += values * words[word + 1, dimension]
                c += values * words[word + 2, dimension]
                d += values * words[word + 3, dimension]
            best = maximum(maximum(_tagged(a, word), _tagged(b, word + 1)), best)
            best = maximum(maximum(_tagged(c, word + 2), _tagged(d, word + 3)), best)
        store(nearest, (first, 0), view(best, np.int32) & (MAX_WORDS - 1))
        store(quality, (first, 0), 1 / (maximum(2 - best * 2, 0) * falloff + 1))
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
