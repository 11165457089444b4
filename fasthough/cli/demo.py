"""`fasthough demo`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from fasthough.cli.options import Force, Seed
from fasthough.cli.outputs import Outputs
from fasthough.cli.terminal import progress_bar, say

if TYPE_CHECKING:
    from PIL.Image import Image

    from fasthough.data.arrays import Bytes, Floats

_TEST_SCENES = 30
_SHOWN = 2  # scenes of each kind, side by side in the picture


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The PNG to write.")] = Path("demo.png"),
    scenes: Annotated[int, Option(min=2, help="How many scenes to learn from.")] = 20,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Learn to find teapots, and keys at any angle, in generated scenes. Needs no data."""
    if output.suffix.lower() != ".png":
        raise BadParameter("the name must end in .png", param_hint="--output")
    outputs = Outputs([], force)
    outputs.reserve_picture(output)
    from PIL import Image

    from fasthough.cli.drawing import encoded
    from fasthough.cli.scenes import make_scenes, make_turned_scenes

    say("These scenes are generated: drawn teapots among mugs and bottles, on two photographs.")
    pictures = _learn_and_test("teapot", *make_scenes(_TEST_SCENES + scenes, seed=seed), seed)
    say()
    say("So are these: keys at any angle among nuts and bolts, labelled with turned boxes.")
    pictures += _learn_and_test("key", *make_turned_scenes(_TEST_SCENES + scenes, seed=seed), seed)

    width, height = pictures[0].size
    sheet = Image.new("RGB", (_SHOWN * width, len(pictures) // _SHOWN * height))
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % _SHOWN * width, index // _SHOWN * height))
    outputs.write_picture(output, encoded(sheet, output.suffix))
    say()
    say(f"Wrote {output}, the last {_SHOWN} new scenes of each kind with what was found.")


def _learn_and_test(
    name: str, images: Sequence["Bytes"], boxes: Sequence["Floats"], seed: int
) -> list["Image"]:
    """Print how well and how fast the class is found in new scenes, and draw some of those."""
    import fasthough
    from fasthough.cli.drawing import draw_detections
    from fasthough.evaluation.timing import time_interleaved

    new_images, new_boxes = images[:_TEST_SCENES], boxes[:_TEST_SCENES]
    labels = [[name] * len(objects) for objects in boxes[_TEST_SCENES:]]
    detector = fasthough.Detector(random_state=seed)
    with progress_bar() as progress:
        detector.fit(images[_TEST_SCENES:], boxes[_TEST_SCENES:], labels, progress=progress)
    objects, seconds = detector.summary_.boxes[name], detector.summary_.seconds
    say(f"Learned from {objects} {name}s in {len(labels)} scenes, in {seconds:.1f} s.")

    def detect_all() -> list[fasthough.Detections]:
        return list(detector.detect_many(new_images, threshold=0))

    turned = boxes[0].ndim == 3
    evaluation = fasthough.evaluate(detect_all(), new_boxes, rule="oriented" if turned else "iou")
    (curve,) = evaluation.curves.values()
    threshold = detector.model_.classes[0].threshold
    say(
        f"On {curve.objects} {name}s in {curve.images} new scenes: AP {curve.ap:.1%}, "
        f"precision {curve.precision_at(threshold):.1%}, recall {curve.recall_at(threshold):.1%}."
    )
    seconds = time_interleaved({name: detect_all}, warm_up=False)[name].per(_TEST_SCENES).median
    height, width, _ = new_images[0].shape
    say(f"Speed: {1 / seconds:.0f} frames a second at {width}x{height} on one thread.")
    shown = new_images[-_SHOWN:]
    return [draw_detections(image, detector.detect(image), [name], turned) for image in shown]
