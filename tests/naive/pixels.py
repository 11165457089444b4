"""Oracles for the kernels that work on pixels. Planes and maps are indexed [..., x, y]."""

import numpy as np

from fasthough.kernels import histograms
from fasthough.kernels.edges import CELL
from fasthough.kernels.histograms import BLOCK
from fasthough.verify.channels import channel_bank
from fasthough.verify.hog import PyramidHog


def pyramid_hog(across, down):
    return PyramidHog(across, down, 4, 0.1, 6.0, 8.0, channel_bank(), 10.0)


def block_sums(values, side):
    """Sums over the whole blocks of the first two axes."""
    rows, columns = len(values) // side, values.shape[1] // side
    whole = values[: rows * side, : columns * side]
    return whole.reshape(rows, side, columns, side, *values.shape[2:]).sum(axis=(1, 3))


def halve(image):
    return (block_sums(image.astype(int), 2) + 2) // 4


def upright_frames(corners_and_steps):
    """(n, 6) frames from each one's x, y, step across and step down."""
    return np.insert(np.array(corners_and_steps, float), [3, 3], 0, axis=1)


def turned_frames(rng, origins):
    """(n, 6) frames at any angle, every other one mirrored, with steps short enough to warp."""
    turns = np.exp(2j * np.pi * rng.random((len(origins), 1)))
    steps = rng.uniform(0.2, 1.6, (len(origins), 2)) * turns * [1, 1j]
    steps[::2, 0] *= -1
    return np.hstack([origins, steps.view(float)])


def positions(frame, across, down):
    """(across, down, 2) where in the image a frame puts each pair of these coordinates."""
    return frame[:2] + across[:, None, None] * frame[2:4] + down[:, None] * frame[4:]


def warp(image, frame, width, height):
    """(c, width, height) by bilinear interpolation. Borders repeat."""
    last = np.array(image.shape[1::-1]) - 1
    xy = (positions(frame, np.arange(width) + 0.5, np.arange(height) + 0.5) - 0.5).clip(0, last)
    planes = np.zeros((image.shape[2], width, height))
    for corner in np.ndindex(2, 2):
        pixel = np.floor(xy).astype(int) + corner
        x, y = np.minimum(pixel, last).transpose(2, 0, 1)
        planes += image.T[:, x, y] * (1 - abs(xy - pixel)).prod(axis=2)
    return planes


def interpolate_roughly(image, x, y):
    """Red from the right pair of pixels, green from all four, and blue from the left pair.

    Positions are rounded to 128ths, and each interpolation to whole grey levels.
    """

    def neighbours(position, length):
        position = np.floor(position.clip(0, length - 1) * 128 + 0.5) / 128
        before = np.minimum(position.astype(int), max(length - 2, 0))
        return before, np.minimum(before + 1, length - 1), position - before

    def mix(first, second, share):
        return np.floor(first + (second - first) * share + 0.5)

    left, right, across = neighbours(x, image.shape[1])
    top, bottom, down = neighbours(y, len(image))
    planes = image.T.astype(int)
    if len(planes) == 1:
        rows = (mix(planes[0, left, row], planes[0, right, row], across) for row in (top, bottom))
        return np.array([mix(*rows, down)] * 3)
    on_left, on_right = (mix(planes[:, n, top], planes[:, n, bottom], down) for n in (left, right))
    return np.array([on_right[0], mix(on_left[1], on_right[1], across), on_left[2]])


def coverage(origin, step, count, length):
    """(count, length) each source pixel's share of each output pixel. Borders repeat."""
    span, shares = np.clip(step, 1, 2), np.zeros((count, length))
    for i in range(count):
        low = origin + (i + 0.5) * step - span / 2
        for pixel in range(int(np.floor(low)), int(np.ceil(low + span))):
            covered = min(low + span, pixel + 1) - max(low, pixel)
            shares[i, min(max(pixel, 0), length - 1)] += covered / span
    return shares


def resample(image, frame, width, height):
    """(c, width, height) from an (h, w, c) image, for upright steps of up to two pixels."""
    across = coverage(frame[0], frame[2], width, image.shape[1])
    down = coverage(frame[1], frame[5], height, image.shape[0])
    return across @ image.T @ down.T


def gradient(planes):
    """The x and y differences of the strongest colour, inside a margin of one pixel."""
    planes = planes.astype(int)
    gx = planes[:, 2:, 1:-1] - planes[:, :-2, 1:-1]
    gy = planes[:, 1:-1, 2:] - planes[:, 1:-1, :-2]
    strongest = (abs(gx) + abs(gy)).argmax(axis=0)
    return np.choose(strongest, gx), np.choose(strongest, gy)


def orient(planes):
    """(4, x, y) each gradient as a sum of its two nearest directions, summed over cells."""
    gx, gy = gradient(planes)
    angle, length, eighth = np.arctan2(gy, gx), np.hypot(gx, gy), np.pi / 4
    off = abs((angle - eighth * np.arange(4)[:, None, None] + np.pi / 2) % np.pi - np.pi / 2)
    parts = length * np.sin(np.maximum(eighth - off, 0)) / np.sin(eighth)
    return np.array([block_sums(part, CELL) for part in parts])


def smooth(maps, step):
    for axis in (-2, -1):
        places = np.arange(maps.shape[axis])
        before, after = (maps.take(places + shift, axis, mode="clip") for shift in (-step, step))
        maps = (before + 2 * maps + after) / 4
    return maps


def edge_points(strength, spacing, threshold):
    points = []
    for x, y in np.ndindex(strength.shape[0] // spacing, strength.shape[1] // spacing):
        block = strength[x * spacing : (x + 1) * spacing, y * spacing : (y + 1) * spacing]
        dx, dy = divmod(block.argmax(), spacing)
        if block.max() > threshold:
            points.append([x * spacing + dx, y * spacing + dy, x, y])
    return np.reshape(points, (-1, 4))


def integral_histogram(planes, frame, image_size, bank, floor):
    """(across + 1, down + 1, channels) of one region."""
    gx, gy = gradient(planes)
    length = np.hypot(gx, gy)
    along = gx[..., None] * bank[histograms.COS] + gy[..., None] * bank[histograms.SIN]
    along = np.where(bank[histograms.UNSIGNED], abs(along), along)
    excess = block_sums(np.maximum(along - length[..., None], 0), 2)
    contrast = smooth(smooth(smooth(block_sums(length, 2), 1), 2), 4) + floor
    centres = positions(frame, *(2 * np.arange(cells) + 2 for cells in contrast.shape))
    seen = ((centres >= 0) & (centres <= image_size)).all(axis=2)
    rgb = np.broadcast_to(planes[:, 1:-1, 1:-1], (3, *length.shape)).transpose(1, 2, 0)
    colour = rgb @ bank[histograms.RED : histograms.OFFSET] + bank[histograms.OFFSET]
    cells = excess * bank[histograms.GAIN] * (seen / contrast)[..., None] + block_sums(colour, 2)
    return np.pad(block_sums(cells, BLOCK // 2).cumsum(0).cumsum(1), [(1, 0), (1, 0), (0, 0)])


def window_features(blocks, box, cells, context):
    """(cells, channels) area-weighted means of (across, down, channels) blocks; 0 beyond them."""
    sides = (box[2:] - box[:2]) * (1 + 2 * context)
    corner = (box[:2] + box[2:] - sides) / 2
    features = []
    for cell in cells:
        low, high = (corner + cell.reshape(2, 2) / cells[-1, 2:] * sides) / BLOCK
        x, y = (
            np.diff(np.arange(blocks.shape[axis] + 1).clip(low[axis], high[axis]))
            for axis in (0, 1)
        )
        features.append(np.einsum("x,y,xyc->c", x, y, blocks) / (high - low).prod())
    return np.array(features)
