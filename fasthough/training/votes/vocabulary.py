"""Learn the codebook: a projection of the descriptors, and k-means words."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from fasthough.data.arrays import Floats, Ints
from fasthough.data.settings import Recipe
from fasthough.features.codebook import Codebook
from fasthough.kernels.describe import DIMENSIONS, SAMPLES
from fasthough.kernels.edges import CELL, ORIENTATIONS, STRENGTH
from fasthough.runtime.checks import require
from fasthough.training.examples.task import Task
from fasthough.training.tuning import Votes, Words
from fasthough.training.votes.footprints import Layout
from fasthough.training.votes.glimpses import Glimpse, glimpses


def blur_pattern(radius: float) -> Ints:
    """(3, 16) x, y and first map of 1 + 6 + 9 samples, more blurred the further out they lie."""
    ring = np.repeat([0, 1, 2], [1, 6, 9])
    turns = np.concatenate([[0], np.arange(6) / 6, (np.arange(9) + 0.25) / 9])
    offsets = ring / 2 * radius / CELL * np.exp(2j * np.pi * turns)
    return np.rint([offsets.real, offsets.imag, ring * ORIENTATIONS]).astype(np.int32)


def learn_codebook(tasks: Sequence[Task], recipe: Recipe, rng: np.random.Generator) -> Codebook:
    settings = recipe.voting
    size = settings.words or min(max(Words.per_class * len(tasks), Words.least), Words.most)
    scaled = float(np.median([task.plan.object_size for task in tasks]))
    radius = settings.blur_radius * (settings.object_size * scaled) ** 0.5
    blank = Codebook(
        bin_pixels=settings.bin_pixels,
        contrast_floor=Words.contrast_floor * min(task.plan.floor_share for task in tasks),
        min_strength=0.0,
        radius=radius,
        blur_step=max(1, round(radius / 4 / CELL)),
        pattern=blur_pattern(radius),
        projection=np.zeros((SAMPLES, ORIENTATIONS, DIMENSIONS)),
        offset=np.zeros(DIMENSIONS),
        words=np.zeros((size, DIMENSIONS)),
        falloff=Words.match_falloff if recipe.method in ("prism", "prism_gmm") else 0.0,
        gamma=settings.gamma,
        reach=settings.reach if settings.soft_detection else 0.0,
    )
    sampled = [
        _sample_class(blank, task, max(Words.views // len(tasks), 10), rng) for task in tasks
    ]
    has_edges = any(_has_edges(blank, task) for task in tasks)
    require(has_edges, "the boxes hold no edges to learn from; are they on the objects?")
    # The faintest class decides what counts as an edge.
    faintest = min(np.quantile(part[:, -1], 1 - Words.edge_share) for part in sampled if len(part))
    min_strength = float(np.clip(faintest, *Words.min_strengths))
    raw = np.concatenate(sampled)
    raw = rng.permutation(raw[raw[:, -1] >= min_strength, :-1])
    raw = raw[: Words.descriptors_per_word * size]
    projection, offset = _principal_axes(raw)
    words = _unit(_cluster(_unit(raw @ projection + offset), size, rng))
    projection = projection.reshape(blank.projection.shape)
    return dataclasses.replace(
        blank, min_strength=min_strength, projection=projection, offset=offset, words=words
    )


def _has_edges(codebook: Codebook, task: Task) -> bool:
    """Judged on the real objects, since a pasted copy borrows edges from its backdrop."""
    real = Task(task.plan, task.crops, [scene for scene in task.scenes if not scene.copies])
    strengths = _sample_class(codebook, real, 20, np.random.default_rng(0))[:, -1]
    return bool((strengths > Words.min_strengths[0]).any())


def _principal_axes(raw: Floats) -> tuple[Floats, Floats]:
    """A partly whitened PCA, and a constant last dimension so that faint patches stay apart."""
    moments = _unit(raw).T @ _unit(raw)
    energies, axes = (part[..., : -DIMENSIONS - 1 : -1] for part in np.linalg.eigh(moments))
    projection = axes * np.maximum(energies / energies[0], 1e-4) ** -Words.whitening
    projection[:, -1] = 0
    typical = np.median(np.linalg.norm(raw @ projection, axis=1))
    return projection, np.eye(DIMENSIONS)[-1] * Words.constant * typical


def _sample_class(codebook: Codebook, task: Task, count: int, rng: np.random.Generator) -> Floats:
    plan, found = task.plan, []
    for number, poses in enumerate(plan.poses):
        objects, layout = task.objects_of(number), Layout(0, poses)
        views = objects.repeated(
            count * len(objects) // len(task.objects) + 1, plan.symmetries, rng
        )
        levels = plan.recipe.voting.levels_per_octave
        for glimpse in glimpses(views, layout, codebook.bin_pixels, levels, rng):
            raw = _raw_descriptors(codebook, glimpse, layout)
            found.append(rng.permutation(raw)[: Words.descriptors_per_view])
    return np.vstack(found)


def _raw_descriptors(codebook: Codebook, glimpse: Glimpse, layout: Layout) -> Floats:
    """(n, 65) unprojected samples at the points on and near the object, then their strength."""
    maps, height, points = codebook.edges(glimpse.pyramid, glimpse.tile, glimpse.frame)
    voting = np.pad(layout.support[glimpse.place[0, 2]], Votes.surroundings)
    x, y = (points[:, 2:] - glimpse.place[0, :2] + layout.radius + Votes.surroundings).T
    points = points[voting[y, x] & glimpse.is_in_image(points)]
    dx, dy, first_map = codebook.pattern[..., None]
    x = (points[:, 0, None, None] + dx).clip(0, maps.shape[1] - 1)
    y = (points[:, 1, None, None] + dy).clip(0, height - 1)
    samples = maps[first_map + np.arange(ORIENTATIONS), x, y]
    strengths = maps[STRENGTH, points[:, 0], points[:, 1]]
    return np.column_stack([samples.reshape(-1, SAMPLES * ORIENTATIONS), strengths])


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
