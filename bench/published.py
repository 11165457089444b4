"""What Maji and Malik (CVPR 2009) printed: their results in percent, and their settings."""

from statistics import fmean

import numpy as np

from bench.datasets import CARS, ETHZ, load
from fasthough import VotingSettings
from fasthough.data import boxes

# Table 1, in the order of `ETHZ`: recall by method and false positives per image.
TABLE_1 = {
    ("uniform", 1.0): (70.0, 62.5, 47.1, 35.5, 47.1),
    ("naive_bayes", 1.0): (70.0, 71.4, 47.1, 35.5, 47.1),
    ("m2ht", 1.0): (85.0, 67.0, 55.0, 55.0, 42.5),
    ("sliding window", 0.3): (90.0, 96.4, 79.1, 83.9, 88.2),
    ("sliding window", 0.4): (90.0, 96.4, 83.3, 83.9, 88.2),
    ("m2ht + verifier", 0.3): (95.0, 92.9, 89.6, 93.6, 88.2),
    ("m2ht + verifier", 0.4): (95.0, 96.4, 89.6, 96.7, 88.2),
}
# Horses at 1.0 false positives per image, and cars at equal error.
HEADLINES = {
    ("sliding window", "horses"): 86.0,
    ("m2ht + verifier", "horses"): 85.27,
    ("sliding window", "cars"): 95.76,
    ("m2ht + verifier", "cars"): 97.5,
}


def table_1(method: str, fppi: float, names: list[str]) -> float:
    """The published recall, as a share, averaged over these classes."""
    return fmean(TABLE_1[method, fppi][ETHZ.index(name)] for name in names) / 100


def paper_settings(name: str) -> VotingSettings:
    """Where the paper is silent, horses take the shapes' geometry and shapes their 25 windows."""
    aspect = np.median(boxes.aspects(np.concatenate([sample.xyxy for sample in load(name).train])))
    height, words, bin_pixels, proposals = (40, 100, 4, 10) if name in CARS else (96, 400, 10, 25)
    object_size = height * float(aspect) ** 0.5
    return VotingSettings(
        words=500 if name == "horses" else words,
        object_size=object_size,
        bin_pixels=bin_pixels,
        blur_radius=0.2 * height / object_size,
        aspect_step=0.1 if name in ETHZ else 100,
        proposals=proposals,
        soft_training=False,
        soft_detection=True,
    )
