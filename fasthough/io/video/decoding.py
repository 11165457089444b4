"""Decode a video stream, and notice the damage that FFmpeg would pass over or paint over."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

import av
from av.container import InputContainer

_AVI_SLACK = 2  # ticks by which a whole file may fall short of the length that it states


class Decoded(NamedTuple):
    """A picture, its seconds from the start if known, and whether some may be lost before it."""

    picture: av.VideoFrame
    time: float | None
    follows_damage: bool


class Decoder:
    """The good pictures. They build on each other, so damage spoils all to the next key frame."""

    def __init__(self, file: InputContainer, stream: av.VideoStream) -> None:
        self._file, self._stream = file, stream
        self._container = file.format.name.partition(",")[0]
        self._start = stream.start_time
        self._avi_stamps: list[int] = []
        self.is_damaged = False
        stream.codec_context.options = {"err_detect": "explode"}

    def __iter__(self) -> Iterator[Decoded]:
        is_spoilt = has_gap = False
        for packet in self._packets():
            if is_spoilt and not (packet and packet.is_keyframe):
                continue
            pictures = self._decode(packet)
            if is_spoilt := pictures is None:
                self.is_damaged = has_gap = True
                pictures = [held for held in self._drain() if not packet or held.pts != packet.pts]
            for picture in pictures or ():
                yield Decoded(picture, self._time_of(picture), has_gap)
                has_gap = is_spoilt
            if is_spoilt:
                self._avi_stamps.clear()
        for picture in self._drain():
            yield Decoded(picture, self._time_of(picture), has_gap)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        if packet and not packet.is_corrupt:
            if self._container == "avi":
                heapq.heappush(self._avi_stamps, packet.dts or 0)
            with suppress(av.FFmpegError):
                return self._stream.decode(packet)
        return None

    def _drain(self) -> list[av.VideoFrame]:
        """The pictures that the codec holds back, as they are not stored in the order shown."""
        try:
            return self._stream.decode(None)
        except av.FFmpegError:
            self.is_damaged = True
            return []
        finally:
            self._stream.codec_context.flush_buffers()

    def _time_of(self, picture: av.VideoFrame) -> float | None:
        # AVI stamps its pictures in the order stored.
        stamp = heapq.heappop(self._avi_stamps) if self._avi_stamps else picture.pts
        if stamp is None or not self._stream.time_base:
            return None
        self._start = stamp if self._start is None else self._start
        return float((stamp - self._start) * self._stream.time_base)

    def _packets(self) -> Iterator[av.Packet | None]:
        """With None where a part of the file is missing."""
        packets, count, end = self._file.demux(self._stream), 0, 0
        while True:
            complaints = av.logging.get_last_error()[0]
            try:
                with _counting_complaints() if self._container == "matroska" else nullcontext():
                    packet = next(packets, None)
            except av.FFmpegError:
                yield None
                return
            if av.logging.get_last_error()[0] > complaints:
                yield None
            if packet is None:
                break
            if packet.dts is not None:
                count, end = count + 1, packet.dts + (packet.duration or 0)
            if packet.size:
                yield packet
        if self._container == "mov" and count < len(self._stream.index_entries):
            yield None
        if self._container == "avi" and end + _AVI_SLACK < self._stream.frames:
            yield None


@contextmanager
def _counting_complaints() -> Iterator[None]:
    """Matroska's reader only logs what it skips, and PyAV counts that only at a log level."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.PANIC if level is None else level)
    try:
        yield
    finally:
        av.logging.set_level(level)
