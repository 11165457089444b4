"""Write the copies of `detect --annotate`: a picture for an image, and a video for a video."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fasthough.cli.drawing import draw_detections, encoded
from fasthough.cli.inputs import Source
from fasthough.cli.outputs import Outputs
from fasthough.data.arrays import Bytes
from fasthough.data.detections import Detections
from fasthough.io.video import Frame

if TYPE_CHECKING:
    from fasthough.io.video.reading import Video


class Annotator(ExitStack):
    """A video is whole once the next begins, or this context closes."""

    def __init__(
        self, copies: Mapping[Source, Path], classes: Sequence[str], turned: bool, outputs: Outputs
    ) -> None:
        super().__init__()
        self.copies, self._classes, self._turned, self._outputs = copies, classes, turned, outputs
        self._filming: Path | None = None
        for path in copies.values():
            outputs.reserve_picture(path)

    def draw_image(self, image: Source, found: Detections) -> None:
        picture = draw_detections(image, found, self._classes, self._turned)
        copy = self.copies[image]
        self._outputs.write_picture(copy, encoded(picture, copy.suffix))

    def draw_frame(self, video: "Video", frame: Frame, pixels: Bytes, found: Detections) -> None:
        from fasthough.io.video.writing import VideoWriter

        if frame.path != self._filming:
            self.close()
            draft = self.enter_context(self._outputs.writing_video(self.copies[frame.path]))
            self._writer = self.enter_context(VideoWriter(draft, video.rate, video.pixel_aspect))
            self._filming = frame.path
        if len(found):
            pixels = np.asarray(draw_detections(pixels, found, self._classes, self._turned))
        self._writer.write(pixels, frame.time)
