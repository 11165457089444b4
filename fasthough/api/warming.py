"""Compile the kernels ahead of the first detection."""

import numpy as np

from fasthough.features.codebook import Codebook
from fasthough.kernels.describe import DIMENSIONS, SAMPLES
from fasthough.kernels.edges import ORIENTATIONS
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.intersection import KNOTS
from fasthough.kernels.machine import CHUNK
from fasthough.kernels.patches import OUTPUTS, SCORE
from fasthough.model import Model
from fasthough.model.class_model import ClassModel
from fasthough.model.component import Component, Scoring
from fasthough.model.rules import SearchRules
from fasthough.search.pipeline import Search
from fasthough.verify.channels import channel_bank
from fasthough.verify.examiner import Examiner
from fasthough.verify.hog import PyramidHog
from fasthough.verify.machine import KernelMachine
from fasthough.verify.scout import Scout
from fasthough.verify.svm import TableSvm
from fasthough.verify.verifier import Verifier
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable


def warmup() -> None:
    """Compile what `Detector.detect` runs by default, or load it from the cache.

    The first call on a machine takes some seconds; call it while building an image or starting a
    server. It runs a model of random numbers over noise.

    Example:
        >>> warmup()
    """
    rng = np.random.default_rng(0)
    votes = VoteTable.rounded(rng.random((8, 1, 9, 9)), Poses(np.full((1, 2), 8.0)), 0.0, 1.0)
    component = Component(Scoring(1, 0, 0), votes, None, _random_verifier(rng), _random_scout(rng))
    noise = ClassModel("noise", (component,), 32, 64, 0.3, 0.7)
    model = Model((noise,), _random_codebook(rng), SearchRules())
    Search(model)(rng.integers(0, 256, (96, 96, 3), np.uint8))


def _random_codebook(rng: np.random.Generator) -> Codebook:
    projection, words = rng.random((SAMPLES, ORIENTATIONS, DIMENSIONS)), rng.random((8, DIMENSIONS))
    pattern = np.zeros((3, SAMPLES), int)
    return Codebook(4, 1.0, 0.8, 8.0, 1, pattern, projection, words[0], words, 0.0, 0.0, 0.0)


def _random_verifier(rng: np.random.Generator) -> Verifier:
    hog = PyramidHog(8, 8, 4, 0.1, 6.0, 8.0, channel_bank(), 1.0)
    slopes = rng.random((len(hog.cells), KNOTS, CHANNELS))
    examiner = Examiner(
        machine=_blank_machine(64 * CHANNELS),
        limits=np.zeros(SCORE),
        share=0.5,
        floor=0.0,
        steps=1,
        looks=1,
        settled=0.0,
        probing=np.full(4, 0.1),
    )
    return Verifier(
        hog, TableSvm(slopes[0], slopes, 0.0), 1.0, np.zeros((1, 5)), 0.0, None, examiner
    )


def _blank_machine(inputs: int) -> KernelMachine:
    projection, landmarks = np.zeros((16, inputs), int), np.zeros((1, 8, CHUNK, 2), int)
    weights = np.zeros((OUTPUTS, CHUNK))
    return KernelMachine(projection, np.zeros(16), np.zeros(16), landmarks, weights, weights[:, 0])


def _random_scout(rng: np.random.Generator) -> Scout:
    weights, looks = rng.random((OUTPUTS, 4, 8, 8)), np.array([[1.0, 1.0, 0.0]])
    linear = (weights, np.zeros(OUTPUTS), 0.0, np.zeros(SCORE), looks)
    return Scout(0.1, 1.0, *linear, 0.0, 1.0)
