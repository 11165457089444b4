"""PRISM's linear maps B on footprints, which training folds into the table as B'W."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from fasthough.data.arrays import Floats
from fasthough.training.linear_svm import squared_hinge
from fasthough.training.tuning import Votes
from fasthough.training.votes.footprints import Labelled, Layout


class Mapping(Protocol):
    def apply(self, footprint: Floats) -> Floats: ...
    def fold(self, weights: Floats) -> Floats: ...


def signed_weights(examples: Labelled, mapping: Mapping) -> Floats:
    """The W of a linear SVM on mapped footprints, which it never has to form.

    Scores come from <phi, B'W>, so B is applied to one vector a step, not to every example.
    """
    footprints, transposed = examples.footprints, sparse.csr_array(examples.footprints.T)
    some = np.flatnonzero(examples.positive)[:: max(examples.positive.sum() // 10, 1)]
    mapped = np.array([mapping.apply(footprints[[row]].toarray()) for row in some])
    shape = mapped.shape[1:]
    # With objects at unit length, C means the same on all data.
    scale = 1 / (float(np.linalg.norm(mapped.reshape(len(some), -1), axis=1).mean()) + 1e-9)
    weights, _ = squared_hinge(
        lambda weights: footprints @ mapping.fold(weights.reshape(shape)) * scale,
        lambda pull: mapping.apply(transposed @ pull).ravel() * scale,
        examples.positive,
        examples.cost,
    )
    return (weights * scale).reshape(shape)


@dataclass(frozen=True, eq=False)
class LinearMap:
    """B, as one matrix on words times one on places (poses and bins).

    Attributes:
        words: (words, words) soft matching: column j spreads word j over its neighbours.
        places: (cells, poses * dy * dx) pooling into the cells of a spatial pyramid.
    """

    words: Floats
    places: sparse.csr_array

    def apply(self, footprint: Floats) -> Floats:
        """B phi: from the table's shape to (words, cells)."""
        return self.words @ (footprint.reshape(len(self.words), -1) @ self.places.T)

    def fold(self, weights: Floats) -> Floats:
        """B'W: from (words, cells) to a flat table."""
        return ((self.words.T @ weights) @ self.places).ravel()


def soft_matching(words: Floats, gamma: float) -> Floats:
    """(words, words) equation 7 applied to the words themselves; each column sums to 1."""
    affinity = np.exp(-gamma * np.linalg.norm(words[:, None] - words, axis=-1))
    return (affinity / affinity.sum(axis=0)).astype(np.float32)


def spatial_pyramid(layout: Layout, blurs: tuple[float, ...]) -> sparse.csr_array:
    """(cells, poses * dy * dx) Gaussian cells over offset / scale, a grid for each blur (in bins).

    Cells are laid on the object, not on the image, so the shapes of one orientation share what
    they learn.
    """
    poses = layout.poses
    values, vectors = np.linalg.eigh(_shape_affinity(poses.shapes))
    by_shape = (vectors * np.sqrt(np.maximum(values, 0))).T[values > 0.02 * values.max()]
    grids = []
    for blur in blurs:
        blocks = []
        for own in np.arange(len(poses)).reshape(len(poses.orientations), -1):
            typical = np.exp(np.log(poses.spans[own]).mean(axis=0))
            x, y = (_cells(layout.offsets(axis)[own] * typical[axis], blur) for axis in (0, 1))
            blocks.append(_product(by_shape, y, x))
        grid = sparse.block_diag(blocks, "csr")
        # As in the pyramid match kernel, coarser levels weigh less.
        grids.append(grid * (blurs[0] / blur / np.sqrt(grid.power(2).sum(axis=0).max())))
    return sparse.csr_array(sparse.vstack(grids).multiply(layout.support.ravel()), dtype=np.float32)


def _shape_affinity(shapes: Floats) -> Floats:
    aspects = np.log(shapes[:, 0] / shapes[:, 1])
    return np.exp(-0.5 * ((aspects[:, None] - aspects) / Votes.pose_sharing) ** 2)


def _product(by_shape: Floats, y: Floats, x: Floats) -> sparse.coo_array:
    """Cells over shape, y and x together, from those over each alone."""
    parts = (sparse.kron(y[:, n], x[:, n], "coo") for n in range(by_shape.shape[1]))
    return sparse.hstack(
        [sparse.kron(by_shape[:, [n]], part, "coo") for n, part in enumerate(parts)]
    )


def _cells(offsets: Floats, blur: float) -> Floats:
    """(cells, poses, bins) each cell's share of each bin along one axis."""
    spacing = max(1.6 * blur, 1.0)
    half = np.ceil(np.median(offsets[:, -1]) / spacing - 0.25)
    centres = np.arange(-half, half + 1) * spacing
    distances = abs(offsets - centres[:, None, None]) / blur
    return np.exp(-0.5 * distances**2) * (distances < 3)
