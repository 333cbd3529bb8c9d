"""Small videos made for a test."""

from fractions import Fraction

import av
import numpy as np

TICK = Fraction(1, 1000)


def write_video(
    path, pictures, *, milliseconds=None, codec="libx264", prepare=None, sound_seconds=0, **options
):
    pictures = list(pictures)
    with av.open(str(path), "w", container_options=options) as output:
        stream = output.add_stream(codec, 25)
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt = "yuv444p" if stream.cctx.width % 2 or stream.cctx.height % 2 else "yuv420p"
        if milliseconds is not None:
            stream.cctx.time_base = TICK
        sound = output.add_stream("aac", 44100, layout="mono") if sound_seconds else None
        if prepare:
            prepare(stream)
        for index, pixels in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            if milliseconds is not None:
                frame.pts, frame.time_base = milliseconds[index], TICK
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if sound:
            tone = 0.5 * np.sin(np.arange(round(44100 * sound_seconds)) * 2 * np.pi * 440 / 44100)
            chunk = av.AudioFrame.from_ndarray(tone[None].astype(np.float32), format="fltp", layout="mono")
            chunk.sample_rate, chunk.pts = 44100, 0
            output.mux([*sound.encode(chunk), *sound.encode(None)])
    return path


def quadrants(width=64, height=48):
    """Red, green / blue, white: any turn or mirroring shows."""
    colours = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)
    return colours[(np.arange(height) >= height / 2).astype(int)][
        :, (np.arange(width) >= width / 2).astype(int)
    ]


def noise(frames, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (frames, 48, 64, 3), np.uint8)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()
