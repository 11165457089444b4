"""The sixteen channels that new verifiers measure in each cell."""

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels import histograms
from fasthough.kernels.histograms import BLOCK, CHANNELS

UNSIGNED, SIGNED, LIGHTNESS, HUES = slice(0, 9), slice(9, 13), 13, slice(14, 16)
# From red, green and blue to lightness and the hues, which are then raised by a half.
OPPONENTS = np.array([[1 / 3, 1 / 2, -1 / 4], [1 / 3, -1 / 2, -1 / 4], [1 / 3, 0, 1 / 2]])


def channel_bank() -> Floats:
    """Nine unsigned orientations, four signed ones, lightness and two opponent colours."""
    bank = np.zeros((8, CHANNELS))
    for lanes, turn, cut in [(UNSIGNED, np.pi, np.cos(np.pi / 9)), (SIGNED, 2 * np.pi, 0.05)]:
        count = lanes.stop - lanes.start
        angles = np.arange(count) * turn / count
        bank[[histograms.COS, histograms.SIN], lanes] = np.cos(angles) / cut, np.sin(angles) / cut
        bank[histograms.GAIN, lanes] = cut / (1 - cut) * count / 36
    bank[histograms.UNSIGNED, UNSIGNED] = 1
    bank[histograms.RED : histograms.OFFSET, LIGHTNESS:] = OPPONENTS / (255 * BLOCK**2)
    bank[histograms.OFFSET, HUES] = 0.5 / BLOCK**2
    return bank
