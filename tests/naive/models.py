"""Models and their parts, of random numbers."""

from dataclasses import replace

import numpy as np

from fasthough.features.codebook import Codebook
from fasthough.kernels.examine import ROOT_UNITS
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.patches import OUTPUTS
from fasthough.model import Model
from fasthough.model.class_model import ClassModel
from fasthough.model.component import Component, Scoring
from fasthough.model.rules import SearchRules
from fasthough.training.votes.vocabulary import blur_pattern
from fasthough.verify.examiner import Examiner
from fasthough.verify.scout import Scout
from fasthough.voting.orientations import UPRIGHT
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable
from tests.naive.machines import SPANS, random_machine
from tests.naive.words import unit

WORDS = 16
LIMITS = np.array([0.3, 0.04, 0.3, 0.04, 9])  # of a correction: some are often reached
SCORING = Scoring(2.0, 0.1, -1.0)


def random_codebook(rng, falloff=0.0):
    descriptor = (blur_pattern(8.0), rng.normal(size=(16, 4, 16)), np.ones(16))
    words = unit(rng.normal(size=(WORDS, 16)))
    return Codebook(4, 15.0, 0.5, 8.0, 1, *descriptor, words, falloff, 0.0, 0.0)


def random_votes(rng, shapes=1, orientations=UPRIGHT):
    poses = Poses(rng.uniform(5, 8, (shapes, 2)), orientations)
    return VoteTable.rounded(rng.normal(size=(WORDS, len(poses), 7, 9)), poses, 0.0, 0.6)


def random_scout(rng, looks=((-9, 0.5, 0), (-9, 0.2, 0.6)), likely=99.0, across=5):
    weights = rng.normal(0, 0.006, (OUTPUTS, across, 8, 8)) * SPANS[:, None, None, None]
    offsets = -0.6 * weights.sum(axis=(1, 2, 3))  # about the mean of a cell's channels
    asking = random_machine(rng, 64 * across), rng.uniform(0.8, 1.2, (2, 8, 8)) * [[[60]], [[50]]]
    return Scout(
        0.15, 20.0, weights, offsets, 0.05, LIMITS, np.array(looks, float), likely, 1.0, *asking
    )


def random_examiner(rng, cells, offsets=None, **changes):
    """One whose landmarks lie around the windows with features of about a half."""
    machine = random_machine(rng, cells * CHANNELS, usual=ROOT_UNITS * 0.5**0.5)
    fields = {
        "machine": machine if offsets is None else replace(machine, offsets=offsets),
        "limits": LIMITS,
        "share": 0.3,
        "floor": -1e9,
        "steps": 2,
        "looks": 3,
        "settled": 0.015,
        "probing": np.array([0.06, 0.2, 0.8, 0.4]),
    }
    return Examiner(**fields | changes)


def voting_part(rng, scoring=SCORING, **parts):
    return Component(scoring, **{"votes": random_votes(rng)} | parts)


def model_of(codebook, *classes, **rules):
    """Each class is a list of components."""
    kinds = (ClassModel(str(n), tuple(own), 20, 60, 0.3, 0.7) for n, own in enumerate(classes))
    return Model(tuple(kinds), codebook, SearchRules(**rules))
