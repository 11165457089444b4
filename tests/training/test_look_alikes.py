"""What looks like the objects but has no box is learned as background."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from fasthough import Detector
from tests.naive.shapes import assert_finds

WORDS = ["Save", "Send", "Delete"]


def screen(rng, words):
    """Buttons that differ only in their word, one to a row, and their boxes."""
    image = Image.new("RGB", (640, 400), (240, 240, 240))
    draw, small, large = ImageDraw.Draw(image), *map(ImageFont.load_default, (15, 18))
    for top in range(10, 400, 60):
        draw.text((10, top), "File Edit View Options Help Ready", (120, 120, 120), small)
    corners = rng.integers((250, 10), (500, 80), (len(words), 2))
    corners[:, 1] += 130 * rng.permutation(len(words))
    for word, (x, y) in zip(words, corners.tolist(), strict=True):
        draw.rounded_rectangle((x, y, x + 109, y + 35), 6, (30, 110, 220))
        draw.text((x + 55, y + 18), word, "white", large, "mm")
    return np.asarray(image), np.hstack([corners, corners + np.array([110, 36])])


@pytest.mark.parametrize("boxed", WORDS[:2])
def test_unboxed_buttons_with_other_words_are_not_found(rng, boxed):
    images, buttons = zip(*(screen(rng, WORDS) for _ in range(9)), strict=True)
    truth = [xyxy[[WORDS.index(boxed)]] for xyxy in buttons]
    detector = Detector().fit(images[:5], truth[:5])
    for image, box in zip(images[5:], truth[5:], strict=True):
        assert_finds(detector.detect(image), box, min_iou=0.7)
