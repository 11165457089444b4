from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from fasthough.data.candidates import CANDIDATE
from fasthough.features.pyramid import Pyramid
from fasthough.kernels import align
from fasthough.training.verifier.template import trace_template
from tests.naive.templates import Pose, axes, bracket, scene

TRUE = Pose(60.3, 50.6, 20)
POSES = {
    "near": Pose(60.8, 50.2, 21),
    "mirrored": Pose(59.9, 51, 19, 1.02, True),
    "across the border": Pose(20, 12, -50),
    "outside": Pose(-500, 900, 10),
}


def one_level(iterations):
    """The finest level alone, with a third of its points two-sided."""
    template = trace_template(bracket()[..., None], None)
    points = template.points[template.starts[-2] :].copy()
    points[:, align.TWO_SIDED, ::3] = 1
    starts, levels = np.array([0, len(points)]), np.array([[1.0, 1, iterations, -1]])
    return replace(template, points=points, starts=starts, levels=levels)


def image_of(pose, colours, rows=100):
    grey = scene([TRUE._replace(mirrored=pose.mirrored)], shape=(100, 120))[50 - rows // 2 :][:rows]
    return np.dstack([grey, grey // 2 + 60, 255 - grey][:colours])


def aligned(template, image, pose, sizes=(1.0, 1000.0)):
    rows = np.zeros(1, CANDIDATE)
    for name in ("x", "y", "angle", "mirrored"):
        rows[name] = getattr(pose, name)
    rows["width"], rows["height"] = template.width * pose.scale, template.height * pose.scale
    template.align(Pyramid(image), rows, sizes)
    return rows[0]


def read(plane, places):
    """Between pixels, across and then down, each time rounded to whole grey levels."""
    x, y = np.round(places.T * 128) / 128
    upper, lower = (
        np.floor(ndimage.map_coordinates(plane, [row, x], float, order=1, mode="nearest") + 0.5)
        for row in (np.floor(y), np.floor(y) + 1)
    )
    return np.floor(upper + (lower - upper) * (y % 1) + 0.5)


class Oracle:
    """The points as columns, and the image's shades around them."""

    def __init__(self, template, image, pose):
        self.template, self.pose = template, pose
        self.columns = template.points.swapaxes(0, 1).reshape(align.INNER + 1, -1).astype(float)
        self.xy, self.normals = self.columns[:2].T, self.columns[2:4].T
        mix, planes = template.mix if image.shape[2] == 3 else [1.0], image.transpose(2, 0, 1)
        places = self.xy @ axes(pose) + pose[:2] - 0.5
        across = self.normals @ axes(pose) * template.rules[align.SPAN]
        along = across[:, ::-1] * (-1, 1)
        self.dark, self.bright, self.middle, self.ahead, self.behind = (
            np.dot(mix, [read(plane, places + step) for plane in planes])
            for step in (-across, across, 0, along, -along)
        )

    def match(self):
        contrast, two_sided, emphasis, inner = self.columns[align.CONTRAST :]
        noise, _, dissent = self.template.rules[align.NOISE :]
        across, along = self.bright - self.dark, self.ahead - self.behind
        floor = noise * np.sqrt(np.clip(abs(across).sum() / contrast.sum(), 0.02, 1)) * contrast
        gain = np.hypot(1, noise) / np.sqrt(across**2 + along**2 + floor**2)
        cosine = np.where(two_sided, np.maximum(2 * (across * gain) ** 2 - 1, -0.25), across * gain)
        astray = (np.hypot(across, along) - across) * gain * (1 - two_sided)
        overall = cosine @ emphasis
        inside, contrary = (np.average(v, weights=emphasis * inner) for v in (cosine, astray))
        return min(overall, (overall + inside) / 2) - dissent * contrary

    def step(self):
        """The pose after one damped step of weighted least squares."""
        at_rest, slope, expected, two_sided = self.columns[align.BALANCE : align.EMPHASIS]
        span, tolerance = self.template.rules[: align.NOISE]
        rise = self.bright - self.dark
        contrast = np.where(two_sided, abs(rise), rise)
        balance = (self.middle - (self.dark + self.bright) / 2) / np.where(contrast > 0.5, rise, 1)
        off = (at_rest - balance) / slope
        weights = (contrast.clip(0, expected) * slope) ** 2 / (1 + (off / tolerance) ** 2)
        radius = np.hypot(self.template.width, self.template.height) / 2
        (x, y), (across, down) = self.xy.T / radius, self.normals.T
        terms = np.array([across, down, x * across + y * down, x * down - y * across])
        normal = terms * weights @ terms.T
        damping = 1e-3 * (normal[0, 0] + normal[1, 1]) + 1e-9
        change = np.linalg.solve(normal + damping * np.eye(4), terms * weights @ off)
        change /= max(abs(change).max() / span, 1)
        pose, turn = self.pose, np.degrees(change[3] / radius)
        centre = change[:2] @ axes(pose) + pose[:2]
        angle = pose.angle + (-turn if pose.mirrored else turn)
        return Pose(*centre, angle, pose.scale * (1 + change[2] / radius), pose.mirrored)


@pytest.mark.parametrize("rows", [100, 2, 1])
@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("pose", POSES.values(), ids=POSES)
def test_the_match(pose, colours, rows):
    template, image = one_level(iterations=0), image_of(pose, colours, rows)
    expected = Oracle(template, image, pose).match()
    assert aligned(template, image, pose)["match"] == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("name", ["near", "mirrored", "outside"])
def test_one_step(name, colours):
    template, image = one_level(iterations=1), image_of(pose := POSES[name], colours)
    row, expected = aligned(template, image, pose), Oracle(template, image, pose).step()
    found = row["x"], row["y"], row["angle"], row["width"]
    assert found == pytest.approx((*expected[:3], expected.scale * template.width), abs=0.003)


def test_an_object_that_the_border_cuts_matches_less():
    template, image = one_level(iterations=1), image_of(TRUE, 1)[:, :80]
    uncut = Oracle(template, image, Oracle(template, image, TRUE).step()).match()
    expected = uncut - template.rules[align.OUTSIDE]
    assert aligned(template, image, TRUE)["match"] == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("mirrored", [False, True])
def test_all_levels_lead_to_the_true_pose_within_the_sizes(mirrored):
    template, start = trace_template(bracket()[..., None], None), Pose(62, 49, 24, 1.05, mirrored)
    row = aligned(template, image_of(start, 1), start)
    assert (row["x"], row["y"], row["angle"]) == pytest.approx(TRUE[:3], abs=0.1)
    assert row["width"] == pytest.approx(80, abs=0.2) and row["match"] > 0.9
    row = aligned(template, image_of(start, 1), start, sizes=(69.0, 75.0))
    assert np.sqrt(row["width"] * row["height"]) == pytest.approx(69)
