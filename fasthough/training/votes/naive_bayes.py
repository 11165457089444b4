"""Maji and Malik's naive Bayes word weights (equation 8)."""

import numpy as np

from fasthough.data.arrays import Floats


def naive_bayes_weights(on_objects: Floats, on_background: Floats) -> Floats:
    """2 p+ / (p+ + p-), from each word's relative frequencies; 0 for a word that is never seen."""
    return 2 * on_objects / np.maximum(on_objects + on_background, 1e-30)
