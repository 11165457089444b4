"""Learn the codebook: a projection of the descriptors, and k-means words."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from fasthough.data import boxes
from fasthough.data.arrays import Floats
from fasthough.data.settings import Recipe
from fasthough.features.codebook import Codebook
from fasthough.kernels.describe import DIMENSIONS, SAMPLES
from fasthough.kernels.edges import CELL, ORIENTATIONS, STRENGTH
from fasthough.runtime.checks import require
from fasthough.training.sampling import Crop
from fasthough.training.task import Task

_VIEWS = 160  # of objects, shared among the classes
_DESCRIPTORS_PER_VIEW, _DESCRIPTORS_PER_WORD = 300, 50
_EDGE_SHARE = 0.55  # of the bins on an object that hold an edge point
_MIN_STRENGTHS = (0.05, 0.9)
_LEAST_WORDS, _WORDS_PER_CLASS, _MOST_WORDS = 128, 32, 384
_WHITENING = 0.2  # each axis is scaled by its energy to the power of minus this
_CONSTANT = 0.7  # of a typical descriptor's length
_MATCH_FALLOFF = 4.0  # PRISM weighs a feature by the quality of its match


def learn_codebook(tasks: Sequence[Task], recipe: Recipe, rng: np.random.Generator) -> Codebook:
    settings = recipe.voting
    size = settings.words or min(max(_WORDS_PER_CLASS * len(tasks), _LEAST_WORDS), _MOST_WORDS)
    blank = Codebook(
        bin_pixels=settings.bin_pixels,
        min_strength=0.0,
        radius=settings.blur_radius * settings.object_size,
        projection=np.zeros((SAMPLES, ORIENTATIONS, DIMENSIONS)),
        offset=np.zeros(DIMENSIONS),
        words=np.zeros((size, DIMENSIONS)),
        falloff=_MATCH_FALLOFF if recipe.method in ("prism", "prism_gmm") else 0.0,
        gamma=settings.gamma,
        reach=settings.reach if settings.soft_detection else 0.0,
    )
    sampled = [_sample_class(blank, task, max(_VIEWS // len(tasks), 10), rng) for task in tasks]
    has_edges = any((part[:, -1] > _MIN_STRENGTHS[0]).any() for part in sampled)
    require(has_edges, "the boxes hold no edges to learn from; are they on the objects?")
    # The faintest class decides what counts as an edge.
    faintest = min(np.quantile(part[:, -1], 1 - _EDGE_SHARE) for part in sampled if len(part))
    min_strength = float(np.clip(faintest, *_MIN_STRENGTHS))
    raw = np.concatenate(sampled)
    raw = rng.permutation(raw[raw[:, -1] >= min_strength, :-1])
    raw = raw[: _DESCRIPTORS_PER_WORD * size]
    projection, offset = _principal_axes(raw)
    words = _unit(_cluster(_unit(raw @ projection + offset), size, rng))
    projection = projection.reshape(blank.projection.shape)
    return dataclasses.replace(
        blank, min_strength=min_strength, projection=projection, offset=offset, words=words
    )


def _principal_axes(raw: Floats) -> tuple[Floats, Floats]:
    """A partly whitened PCA, and a constant last dimension so that faint patches stay apart."""
    moments = _unit(raw).T @ _unit(raw)
    energies, axes = (part[..., : -DIMENSIONS - 1 : -1] for part in np.linalg.eigh(moments))
    projection = axes * np.maximum(energies / energies[0], 1e-4) ** -_WHITENING
    projection[:, -1] = 0
    typical = np.median(np.linalg.norm(raw @ projection, axis=1))
    return projection, np.eye(DIMENSIONS)[-1] * _CONSTANT * typical


def _sample_class(codebook: Codebook, task: Task, views: int, rng: np.random.Generator) -> Floats:
    size = task.outline.bins * codebook.bin_pixels
    crops = (task.crops[view % len(task.crops)] for view in range(views))
    found = (_raw_descriptors(codebook, crop, size * rng.uniform(0.85, 1.18)) for crop in crops)
    return np.vstack([rng.permutation(raw)[:_DESCRIPTORS_PER_VIEW] for raw in found])


def _raw_descriptors(codebook: Codebook, crop: Crop, size: float) -> Floats:
    """(n, 65) unprojected samples at the points on and near the object, then their strength."""
    shrink = float(boxes.sizes(crop.xyxy)) / size
    found = [np.empty((0, SAMPLES * ORIENTATIONS + 1), np.float32)]
    for tile in crop.pyramid.tiles(0, shrink, codebook.bin_pixels, 0)[:1]:
        maps, height, points = codebook.edges(crop.pyramid, tile)
        offsets = (points[:, :2] + 0.5) * CELL * shrink - boxes.centres(crop.xyxy)
        points = points[(abs(offsets) < 0.6 * boxes.sides(crop.xyxy)).all(axis=1)]
        dx, dy, first_map = codebook.pattern[..., None]
        x = (points[:, 0, None, None] + dx).clip(0, maps.shape[1] - 1)
        y = (points[:, 1, None, None] + dy).clip(0, height - 1)
        samples = maps[first_map + np.arange(ORIENTATIONS), x, y]
        strengths = maps[STRENGTH, points[:, 0], points[:, 1]]
        found.append(np.column_stack([samples.reshape(-1, SAMPLES * ORIENTATIONS), strengths]))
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
