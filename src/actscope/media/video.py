"""Decodes a video file into frames, and tells when they are not all there."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from threading import get_ident
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from actscope.core.boxes import Pixels
from actscope.core.errors import IncompleteVideoError, MediaError
from actscope.media.files import require_content
from actscope.media.frame import Frame

MAX_FRAME_PIXELS = 8192 * 4320

# Containers only. A playlist saved as "clip.mp4" would otherwise make FFmpeg open whatever it lists.
FORMATS = "asf,avi,flv,gif,h264,hevc,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg"
_OPTIONS = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_FALLBACK_RATE = 25


def open_container(path: Path) -> InputContainer:
    require_content(path)
    try:
        return av.open(str(path.absolute()), container_options=dict(_OPTIONS))
    except av.FFmpegError as error:
        raise MediaError(path, "not a video in a known format, or damaged or cut short") from error


class Video:
    """Iterating gives the frames in presentation order, then `IncompleteVideoError` if any were lost."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_container(path) as container:
            stream = _video_stream(container, path)
            self.frame_pixels = stream.cctx.width * stream.cctx.height
            self.declared_seconds = container.duration / av.time_base if container.duration else None
        self.origin_seconds = 0.0  # the first frame's own timestamp, known once it is decoded

    def __iter__(self) -> Generator[Frame]:
        faults: list[str] = []
        frame = None
        with open_container(self.path) as container:
            for frame, origin_seconds in frames_in(container, self.path, faults):
                self.origin_seconds = origin_seconds
                yield frame
        if frame is None:
            raise MediaError(
                self.path, f"no frame can be decoded ({faults[0] if faults else 'it holds none'})"
            )
        if faults:
            read = f"{frame.index + 1} frames were read, up to {frame.seconds + frame.duration_seconds:.2f} s"
            raise IncompleteVideoError(self.path, f"the video is incomplete: {faults[-1]}; {read}")


def frames_in(
    container: InputContainer, name: str | Path, faults: list[str]
) -> Iterator[tuple[Frame, float]]:
    """Each with the first one's own timestamp. Any loss is described in `faults`."""
    stream = _video_stream(container, name)
    stream.cctx.thread_type = "AUTO"
    stream.cctx.options["max_pixels"] = str(2 * MAX_FRAME_PIXELS)  # size can change midway
    usual_duration, frame = 1 / float(stream.guessed_rate or _FALLBACK_RATE), None
    for index, raw in enumerate(_decode(container, stream, faults)):
        if frame is None:
            origin_seconds, converter = raw.time or 0.0, _Converter(raw, stream)
        seconds = (raw.time or 0.0) - origin_seconds
        if frame and seconds <= frame.seconds + 1e-4:  # AVI and raw streams lack usable timestamps
            seconds = frame.seconds + usual_duration
        duration = float(raw.duration * raw.time_base) if raw.duration and raw.time_base else 0.0
        to_rgb = partial(converter.to_rgb, raw)
        frame = Frame(index, seconds, duration or usual_duration, converter.size, to_rgb, converter.aspect)
        yield frame, origin_seconds


def _video_stream(container: InputContainer, name: str | Path) -> av.VideoStream:
    cover = av.stream.Disposition.attached_pic
    stream = next((each for each in container.streams.video if not each.disposition & cover), None)
    if stream is None:
        raise MediaError(name, "it has no video track")
    if stream.cctx is None:
        raise MediaError(name, "its video is in a codec that cannot be decoded")
    if stream.cctx.width * stream.cctx.height > MAX_FRAME_PIXELS:
        raise MediaError(
            name, f"{stream.cctx.width}x{stream.cctx.height} is larger than the limit, 8192x4320"
        )
    return stream


def _decode(container: InputContainer, stream: av.VideoStream, faults: list[str]) -> Iterator[av.VideoFrame]:
    """Every frame that can be had. The first damage and any missing end are described in `faults`."""
    reached = 0.0

    def note_damage() -> None:
        if not faults:
            faults.append(f"damaged near {max(0.0, reached - start):.1f} s")

    def frames_of(packet: av.Packet[Any] | None) -> Iterator[av.VideoFrame]:
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            frames = []
            note_damage()
        for frame in frames:
            frame.time_base = stream.time_base
            if frame.is_corrupt:
                note_damage()
            yield frame

    start = (container.start_time or 0) / av.time_base
    try:
        for packet in container.demux():  # of every track: the declared length is that of the longest
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream_index == stream.index and packet.size:
                if packet.is_corrupt:
                    note_damage()
                yield from frames_of(packet)
    except av.FFmpegError:
        note_damage()
    yield from frames_of(None)
    if _ends_early(container, stream, reached):
        faults.append("the file is cut short")


def _ends_early(container: InputContainer, stream: av.VideoStream, reached_seconds: float) -> bool:
    entries = stream.index_entries
    if len(entries) and entries[-1].pos + entries[-1].size > (container.size or math.inf):
        return True
    if container.format.name == "avi":  # FFmpeg shortens a cut AVI's duration, but not its frame count
        declared = float(stream.frames * (stream.time_base or 0))
    elif container.format.name.startswith(("matroska", "flv", "mxf")):
        declared = (container.duration or 0) / av.time_base
    else:
        return False
    return declared - reached_seconds > max(0.2, 2 / float(stream.guessed_rate or _FALLBACK_RATE))


class _Converter:
    """Turns a stream's frames into upright, standard-range RGB."""

    def __init__(self, first: av.VideoFrame, stream: av.VideoStream) -> None:
        display = first.side_data.get("DISPLAYMATRIX")
        (a, b), (c, d) = (
            np.frombuffer(bytes(display), np.int32).reshape(3, 3)[:2, :2] if display else np.eye(2)
        )
        self._sideways = bool(abs(b) > abs(a))
        across, down = (c, b) if self._sideways else (a, d)
        self._flips = slice(None, None, -1 if down < 0 else 1), slice(None, None, -1 if across < 0 else 1)
        aspect = float(stream.sample_aspect_ratio or 1)
        self.size = (first.height, first.width) if self._sideways else (first.width, first.height)
        self.aspect = 1 / aspect if self._sideways else aspect
        # By thread too: FFmpeg's scaler gives wrong pixels, or crashes, when two share it.
        self._reformatters: dict[tuple[int, int, int], VideoReformatter] = defaultdict(VideoReformatter)

    def to_rgb(self, raw: av.VideoFrame, width: int, height: int) -> Pixels:
        if self._sideways:
            width, height = height, width
        hdr = raw.color_trc in _HDR
        converted = self._reformatters[get_ident(), width, height].reformat(
            raw,
            width,
            height,
            "rgb24",
            interpolation="AREA",
            dst_color_trc=ColorTrc.BT709 if hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if hdr else None,
            threads=1,
        )
        pixels = converted.to_ndarray()
        return np.array(
            (pixels.swapaxes(0, 1) if self._sideways else pixels)[self._flips], np.uint8, order="C"
        )
