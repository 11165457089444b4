"""Divide a class's objects among components."""

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.training.plans.likeness import likeness
from fasthough.training.tuning import Aligning, Planning


def by_aspect(placements: Candidates) -> Ints:
    """The fewest components such that every object's shape is within reach of one."""
    aspects = np.log(placements["width"] / placements["height"])
    ranked = np.sort(aspects)
    gaps = np.diff(ranked)
    cuts = []
    for run in np.split(ranked, np.flatnonzero(gaps > Planning.aspect_gap) + 1):
        low, high = np.quantile(run, [0.02, 0.98])
        parts = int((high - low) // Planning.aspect_range) + 1
        cuts += [run[0], *np.linspace(low, high, parts + 1)[1:-1]]
    return _commonest_first(np.searchsorted(cuts, aspects, side="right"))


def by_looks(looks: Floats, rng: np.random.Generator) -> Ints | None:
    """Components within which (n, d) looks are clearly more alike than overall, if any."""
    best, needed = None, max(likeness(looks), 0) * Planning.split_gain + Planning.split_margin
    for count in range(
        2, min(Planning.most_components, len(looks) // Planning.least_component) + 1
    ):
        tries = [_cluster(looks, count, rng) for _ in range(Aligning.starts // 2)]
        within, groups = max(tries, key=lambda attempt: attempt[0])
        if within > needed:
            best, needed = _commonest_first(groups), within * Planning.split_gain
    return best


def _cluster(looks: Floats, count: int, rng: np.random.Generator) -> tuple[float, Ints]:
    """K-means by cosine: the likeness within groups (0 if one is too small), and the groups."""
    centres = looks[rng.choice(len(looks), count, replace=False)]
    for _ in range(Aligning.passes):
        groups = (looks @ centres.T).argmax(axis=1)
        centres = np.eye(count, dtype=np.float32)[groups].T @ looks
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    members = np.bincount(groups, minlength=count)
    if members.min() < Planning.least_component:
        return 0.0, groups
    within = [likeness(looks[groups == group]) for group in range(count)]
    return float(np.average(within, weights=members)), groups


def _commonest_first(groups: Ints) -> Ints:
    _, numbers, counts = np.unique(groups, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-counts, kind="stable"))[numbers]
