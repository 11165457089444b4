"""Compile the kernels ahead of the first detection."""

import numpy as np

from fasthough.features.codebook import Codebook
from fasthough.kernels.describe import DIMENSIONS, SAMPLES
from fasthough.kernels.edges import ORIENTATIONS
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.intersection import KNOTS
from fasthough.model import ClassModel, Model, Scoring
from fasthough.search.pipeline import Search
from fasthough.verify.hog import PyramidHog
from fasthough.verify.svm import TableSvm
from fasthough.verify.verifier import Verifier
from fasthough.voting.table import VoteTable


def warmup() -> None:
    """Compile what `Detector.detect` runs by default, or load it from the cache.

    The first call on a machine takes some seconds; call it while building an image or starting a
    server. It runs a model of random numbers over noise.
    """
    rng = np.random.default_rng(0)
    projection, words = rng.random((SAMPLES, ORIENTATIONS, DIMENSIONS)), rng.random((8, DIMENSIONS))
    codebook = Codebook(4, 0.8, 8.0, projection, words[0], words, 0.0, 0.0, 0.0)
    hog = PyramidHog(8, 8, 0.1, 6.0, 8.0)
    svm = TableSvm(
        rng.random((KNOTS, CHANNELS)), rng.random((len(hog.cells), KNOTS, CHANNELS)), 0.0
    )
    votes, verifier = (
        VoteTable(rng.random((8, 1, 9, 9)), np.full((1, 2), 8.0)),
        Verifier(hog, svm, 1.0),
    )
    one = ClassModel("noise", 32, 64, 0.3, 0.7, Scoring(1, 0, 0), votes=votes, verifier=verifier)
    Search(Model((one,), codebook, 2, 4))(rng.integers(0, 256, (96, 96, 3), np.uint8))
