"""The words that a model relies on, and how each votes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from fasthough.api.estimator import Estimator
from fasthough.data import candidates
from fasthough.data.arrays import Floats, Ints
from fasthough.features.codebook import Codebook
from fasthough.kernels.edges import CELL, ORIENTATIONS
from fasthough.kernels.overlap import outlines
from fasthough.plots import style
from fasthough.runtime.checks import require, require_number
from fasthough.search.explain import vote_tables, word_weights
from fasthough.voting.table import VoteTable

MAX_CLASSES_SHOWN = 20


def plot_words(detector: Estimator, count: int = 8, classes: Sequence[str] | None = None) -> Figure:
    """For each view of each class, the `count` words with the strongest votes, and those votes.

    A pattern is drawn in the object's frame: red where finding the word speaks for the object,
    blue where it speaks against. It shows the aspect ratio that gets the most votes or, if the
    class turns, the angle that the word votes most for. Where votes can be negative, the last
    quarter of the words are those that object the most.

    Args:
        classes: by default, the first `MAX_CLASSES_SHOWN`.
    """
    model = detector.model_
    tables = dict(zip(detector.classes_.tolist(), vote_tables(model), strict=True))
    assert model.codebook
    require_number("count", count, 1, 32, whole=True)
    names = list(classes or tables)[:MAX_CLASSES_SHOWN]
    for name in names:
        require(name in tables, f"the model has no class {name!r}; it has {', '.join(tables)}")
    count = min(count, len(model.codebook.words))
    rows = [
        (style.component_name(name, number, len(tables[name])), table)
        for name in names
        for number, table in enumerate(tables[name])
    ]

    figure = style.new_figure(max(1.6 * count + 1.4, 8), 2.7 * len(rows) + 0.7)
    grid = figure.subplots(2 * len(rows), count, squeeze=False, height_ratios=[1, 2] * len(rows))
    for (title, table), glyphs, patterns in zip(rows, grid[::2], grid[1::2], strict=True):
        poses, weights = _poses_shown(table), word_weights(table)
        votes = table.weights[np.arange(len(poses)), poses] * table.unit
        strongest = _strongest(votes, count)
        norm = style.about_zero(votes[strongest])
        for word, glyph, pattern in zip(strongest, glyphs, patterns, strict=True):
            _draw_glyph(glyph, model.codebook, word)
            glyph.set_title(f"word {word}, weight {weights[word]:.2g}", size=8)
            _draw_pattern(pattern, table, votes[word], poses[word], norm)
        patterns[0].set_ylabel(title, size=11)
        style.add_scale(patterns[-1], ScalarMappable(norm, style.SIGNED), table.weights.min() < 0)
    shown = f" of {len(names)} of the {len(tables)} classes" if len(names) < len(tables) else ""
    figure.suptitle(
        f"The strongest words{shown}: the edges that each responds to, and below them\n"
        "where in the object's box it votes for the object (red) or against it (blue)"
    )
    return figure


def _poses_shown(table: VoteTable) -> Ints:
    """(words,) the pose with the most votes: each word's own if the object turns, else of all."""
    energies = np.square(table.weights, dtype=np.float32).sum(axis=(2, 3))
    if table.poses.orientations.turns:
        return energies.argmax(axis=1)
    return np.full(len(energies), energies.sum(axis=0).argmax())


def _strongest(patterns: Floats, count: int) -> Ints:
    """The words that vote most for the object; the last quarter, those most against it, if any."""
    support, dissent = (
        np.square(np.maximum(sign * patterns, 0)).sum(axis=(1, 2)) for sign in (1, -1)
    )
    against = np.argsort(-dissent)[: min(count // 4, np.count_nonzero(dissent))]
    ranked = np.argsort(-support)
    return np.r_[ranked[~np.isin(ranked, against)][: count - len(against)], against]


def _draw_glyph(axes: Axes, codebook: Codebook, word: int) -> None:
    """A stroke for each sample and orientation, as dark as it draws a descriptor to the word."""
    affinity = np.maximum(codebook.projection @ codebook.words[word], 0).ravel()
    places = (codebook.pattern[0] + 1j * codebook.pattern[1])[:, None] * CELL / codebook.radius
    # An edge runs at right angles to its gradient.
    strokes = 0.28j * np.exp(1j * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS)
    ends = np.stack([places - strokes, places + strokes], axis=-1).reshape(-1, 2)
    darkness = (affinity / (affinity.max() + 1e-12)) ** 1.5
    colours = [(0, 0, 0, alpha) for alpha in darkness]
    axes.add_collection(LineCollection(list(np.dstack([ends.real, ends.imag])), colors=colours))
    style.show_region(axes, (-1.4, -1.4, 1.4, 1.4))
    axes.set_frame_on(False)


def _draw_pattern(axes: Axes, table: VoteTable, votes: Floats, pose: int, norm: Normalize) -> None:
    x, y = np.add(table.radius, 0.5)
    # The table holds the centre as seen from the word; turned round, the word from the centre.
    axes.imshow(votes[::-1, ::-1], style.SIGNED, norm, extent=(-x, x, y, -y))
    poses = table.poses
    box = outlines(candidates.place(np.zeros((1, 2)), poses.sides[pose], poses.angles[pose]))
    style.draw_boxes(axes, box, "black", linewidths=0.8)
    if poses.orientations.turns:
        style.draw_headings(axes, box, "black", linewidths=0.8)
    style.show_region(axes, (-x, -y, x, y))
    axes.spines[:].set_color("0.8")
