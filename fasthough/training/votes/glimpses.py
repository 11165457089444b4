"""Views of the objects as a level of the pyramid would see them, in each pose."""

from typing import NamedTuple

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Floats, Ints
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.kernels.patches import patch_frames
from fasthough.training.examples.views import Views, reoriented
from fasthough.training.tuning import Votes
from fasthough.training.votes.footprints import Layout


class Glimpse(NamedTuple):
    """A small tile, with the object in its middle bin. Its first three fields are what a
    codebook needs to describe it."""

    pyramid: Pyramid
    tile: Tile
    frame: Floats
    place: Ints  # (1, 3): that bin's x and y, and the pose


def glimpses(
    views: Views, layout: Layout, bin_pixels: int, levels_per_octave: int, rng: np.random.Generator
) -> list[Glimpse]:
    """The views take the orientations in turn, each anywhere within a level and a step of angle."""
    poses, count, own = layout.poses, len(views), views.placements
    turns = poses.orientations
    orientation = rng.permutation(len(turns))[np.arange(count) % len(turns)]
    angles = turns.angles[orientation] + rng.uniform(-0.5, 0.5, count) * turns.step * turns.between
    levels = (np.arange(count) * 0.618 + rng.random()) % 1 - 0.5  # evenly spread for each object
    steps = 2 ** (levels / levels_per_octave) * candidates.sizes(own) / poses.size
    misfits = np.log((candidates.sides(own) / steps[:, None])[:, None] / poses.shapes)
    pose = orientation * len(poses.shapes) + np.linalg.norm(misfits, axis=-1).argmin(axis=1)

    # A window that shows the object at an angle is itself turned the other way.
    windows = reoriented(reoriented(own, 0.0, turns.mirrored[orientation]), -angles)
    middle = np.add(layout.radius, Votes.surroundings)
    across, down = (2 * middle + 1).tolist()
    windows["width"], windows["height"] = across * steps, down * steps
    frames = patch_frames(windows, (0.0, 0.0, float(across * bin_pixels), float(down * bin_pixels)))
    frames[:, :2] += rng.uniform(-Votes.off_centre, Votes.off_centre, (count, 2)) * steps[:, None]
    tile = Tile(0, 0.0, 0.0, float(bin_pixels), across, down, (0, 0, across, down))
    places = np.column_stack([np.tile(middle, (count, 1)), pose])
    return [
        Glimpse(views.pyramids[source], tile, frames[n : n + 1], places[n : n + 1])
        for n, source in enumerate(views.sources)
    ]
