"""Draw detections on their image."""

from collections.abc import Sequence

from PIL import Image, ImageColor, ImageDraw, ImageFont

from fasthough.cli.terminal import plain
from fasthough.data.detections import Detections
from fasthough.io.images import ImageLike, read_image

_GOLDEN_ANGLE = 137.5  # degrees of hue between classes, which keeps any number of them apart


def draw_detections(image: ImageLike, found: Detections, classes: Sequence[str]) -> Image.Image:
    """An upright RGB copy with a box and a caption for each detection, the best on top."""
    pixels = read_image(image)
    picture = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0]).convert("RGB")
    line = max(2, max(picture.size) // 500)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(7 * line)
    for box, score, label in zip(
        found.xyxy[::-1].tolist(), found.scores[::-1], found.labels[::-1], strict=True
    ):
        hue = (60 + _GOLDEN_ANGLE * list(classes).index(label)) % 360
        colour = ImageColor.getrgb(f"hsv({hue:.0f}, 80%, 100%)")
        caption = f" {plain(label)} {score:.2f} "
        width, height = font.getlength(caption), 9 * line
        left, top = max(min(box[0], picture.width - width), 0), max(box[1] - height, 0)
        draw.rectangle(box, outline=colour, width=line)
        draw.rectangle((left, top, left + width, top + height), fill=colour)
        draw.text((left, top), caption, fill="black", font=font)
    return picture
