"""What other light, or the image's border, would do to a window. Cheaper than rendering it so."""

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.training.tuning import Disturbing
from fasthough.verify.channels import OPPONENTS

_COLOURS = slice(-3, None)  # the last channels: lightness and two hues
_GREY = np.array([0, 0.5, 0.5], np.float32)


def disturb(
    features: Floats,
    cells: Floats,
    edges: int,
    turns: bool,
    rng: np.random.Generator,
    power: float = 1.0,
) -> Floats:
    """Change some of (n, cells, channels) in place, so that colour and wholeness only help.

    Args:
        cells: (cells, 4) the rectangle of each, where the object runs from -0.5 to 0.5.
        edges: how many of the first channels measure edges, to this `power`.
        turns: whether a border may cross the object at any angle.
    """
    relit = np.flatnonzero(rng.random(len(features)) < Disturbing.relit_share)
    gains = rng.uniform(*Disturbing.lightness, (len(relit), 1, 1))
    features[relit, :, _COLOURS] = (features[relit, :, _COLOURS] - _GREY) @ _lights(
        gains, rng
    ) + _GREY
    features[relit, :, :edges] *= (gains ** (Disturbing.dim_edges * power)).astype(np.float32)
    cut = np.flatnonzero(rng.random(len(features)) < Disturbing.cut_share)
    features[cut, :, :edges] *= (_shown(cells, len(cut), turns, rng) ** power)[..., None].astype(
        np.float32
    )
    np.maximum(features[..., _COLOURS], 0, out=features[..., _COLOURS])
    return features


def _lights(gains: Floats, rng: np.random.Generator) -> Floats:
    """(n, 3, 3) maps of lightness and hues: another white, and for some less colour or none."""
    whites = gains * np.exp(rng.normal(0, Disturbing.balance, (len(gains), 1, 3)) * [1, 0, 1])
    saturation = rng.uniform(-0.8, 3, gains.shape).clip(0, 1)
    return ((np.linalg.inv(OPPONENTS) * whites) @ OPPONENTS * saturation ** [0, 1, 1]).astype(
        np.float32
    )


def _shown(cells: Floats, count: int, turns: bool, rng: np.random.Generator) -> Floats:
    """(count, cells) the share of each that lies on the near side of a random border."""
    angles = (rng.uniform(0, 4, count) if turns else rng.integers(4, size=count)) * np.pi / 2
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    borders = rng.uniform(0.5 - Disturbing.deepest_cut, 0.5, (count, 1))
    centres, sides = (cells[:, :2] + cells[:, 2:]) / 2, cells[:, 2:] - cells[:, :2]
    return np.clip(0.5 + (borders - normals @ centres.T) / (abs(normals) @ sides.T), 0, 1)
