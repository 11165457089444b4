"""Views of the objects as a level of the pyramid would see them, in each pose."""

from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.features.codebook import Codebook, Features
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.kernels.edges import CELL
from fasthough.kernels.patches import patch_frames
from fasthough.kernels.warp import ACROSS
from fasthough.training.examples.views import Views, reoriented
from fasthough.training.tuning import Votes
from fasthough.training.votes.footprints import Layout


class Glimpse(NamedTuple):
    """A small tile, with the object in one of its bins.

    Attributes:
        frame: (1, 6) where it is rendered from.
        place: (1, 3) that bin's x and y, and the pose.
    """

    pyramid: Pyramid
    tile: Tile
    frame: Floats
    place: Ints

    def features(self, codebook: Codebook) -> Features:
        tile, points, words, weights = codebook.features(self.pyramid, self.tile, self.frame)
        real = self.is_in_image(points)
        return Features(tile, points[real], words[real], weights[real])

    def is_in_image(self, points: Ints) -> Mask:
        """Beyond the image its border repeats, which draws edges that are not there."""
        x, y = ((points[:, :2] * CELL + CELL) @ _axes(self.frame)[0] + self.frame[0, :ACROSS]).T
        return (x >= 0) & (y >= 0) & (x <= self.pyramid.width) & (y <= self.pyramid.height)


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
    pyramids = [views.pyramids[source] for source in views.sources]
    first, last = _within_images(pyramids, frames, middle, bin_pixels)
    frames[:, :ACROSS] += (first[:, None] * bin_pixels @ _axes(frames))[:, 0]
    tiles = (
        Tile(0, 0.0, 0.0, float(bin_pixels), across, down, (0, 0, across, down))
        for across, down in (last - first).tolist()
    )
    places = np.column_stack([middle - first, pose])
    return list(map(Glimpse, pyramids, tiles, frames[:, None], places[:, None]))


def _within_images(
    pyramids: list[Pyramid], frames: Floats, middle: Ints, bin_pixels: int
) -> tuple[Ints, Ints]:
    """Each tile's first bins and its end. It ends where its image does, as a level would: that
    changes the words nearby."""
    images = np.array([(0, 0, pyramid.width, pyramid.height) for pyramid in pyramids])
    corners = (boxes.corners_of(images) - frames[:, None, :ACROSS]) @ np.linalg.inv(_axes(frames))
    extents = np.rint(boxes.bounds(corners - 1) / bin_pixels).astype(int)
    return extents[:, :2].clip(0, middle), extents[:, 2:].clip(middle + 1, 2 * middle + 1)


def _axes(frames: Floats) -> Floats:
    return frames[:, ACROSS:].reshape(-1, 2, 2)
