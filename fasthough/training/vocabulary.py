"""Learn the codebook: a projection of the descriptors, and k-means words."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from fasthough import boxes
from fasthough.arrays import Floats
from fasthough.checks import require
from fasthough.features.codebook import Codebook
from fasthough.kernels.describe import DIMENSIONS, SAMPLES
from fasthough.kernels.edges import CELL, ORIENTATIONS
from fasthough.settings import Recipe
from fasthough.training.sampling import Crop
from fasthough.training.task import Task

_VIEWS = 160  # of objects, shared among the classes
_DESCRIPTORS_PER_WORD = 50
_WHITENING = 0.2  # each axis is scaled by its energy to the power of minus this
_MATCH_FALLOFF = 4.0  # PRISM weighs a feature by the quality of its match


def learn_codebook(tasks: Sequence[Task], recipe: Recipe, rng: np.random.Generator) -> Codebook:
    settings = recipe.voting
    blank = Codebook(
        bin_pixels=settings.bin_pixels,
        radius=settings.blur_radius * settings.object_size,
        projection=np.zeros((SAMPLES, ORIENTATIONS, DIMENSIONS)),
        words=np.zeros((settings.words, DIMENSIONS)),
        falloff=_MATCH_FALLOFF if recipe.method in ("prism", "prism_gmm") else 0.0,
        gamma=settings.gamma,
        reach=settings.reach if settings.soft_detection else 0.0,
    )
    views = []
    for task in tasks:
        size = np.sqrt(task.outline.poses[0].prod()) * settings.bin_pixels
        for view in range(max(_VIEWS // len(tasks), 10)):
            crop = task.crops[view % len(task.crops)]
            views.append(_raw_descriptors(blank, crop, size * rng.uniform(0.85, 1.18)))
    raw = rng.permutation(np.concatenate(views))[: _DESCRIPTORS_PER_WORD * settings.words]
    require(len(raw) > 0, "the boxes hold no edges to learn from; are they on the objects?")

    raw = _unit(raw)
    energies, axes = (part[..., : -DIMENSIONS - 1 : -1] for part in np.linalg.eigh(raw.T @ raw))
    projection = axes * np.maximum(energies / energies[0], 1e-4) ** -_WHITENING
    words = _unit(_cluster(_unit(raw @ projection), settings.words, rng))
    projection = projection.reshape(blank.projection.shape)
    return dataclasses.replace(blank, projection=projection, words=words)


def _raw_descriptors(codebook: Codebook, crop: Crop, size: float) -> Floats:
    """(n, 64) unprojected samples at the edge points on and near the object."""
    shrink = float(boxes.sizes(crop.xyxy)) / size
    found = [np.empty((0, SAMPLES * ORIENTATIONS), np.float32)]
    for tile in crop.pyramid.tiles(0, shrink, codebook.bin_pixels, 0)[:1]:
        maps, height, points = codebook.edges(crop.pyramid, tile)
        offsets = (points[:, :2] + 0.5) * CELL * shrink - boxes.centres(crop.xyxy)
        points = points[(abs(offsets) < 0.65 * boxes.sides(crop.xyxy)).all(axis=1)]
        dx, dy, first_map = codebook.pattern[..., None]
        x = (points[:, 0, None, None] + dx).clip(0, maps.shape[1] - 1)
        y = (points[:, 1, None, None] + dy).clip(0, height - 1)
        samples = maps[first_map + np.arange(ORIENTATIONS), x, y]
        found.append(samples.reshape(-1, SAMPLES * ORIENTATIONS))
    return np.concatenate(found)


def _cluster(descriptors: Floats, words: int, rng: np.random.Generator) -> Floats:
    # Plain shapes have fewer distinct descriptors than words; a little noise keeps words apart.
    enough = np.resize(descriptors, (max(len(descriptors), words), DIMENSIONS))
    noisy = enough + rng.normal(0, 0.005, enough.shape).astype(np.float32)
    seed = int(rng.integers(2**31))
    with threadpool_limits(1, "openmp"):
        kmeans = KMeans(words, init="random", n_init=1, max_iter=15, random_state=seed).fit(noisy)
    return kmeans.cluster_centers_


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
