import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import av
import pytest

import actscope
from actscope.media import live
from tests.puppets import RED, draw, figure, predictor


def play(file, pictures, rate=20):
    """As a camera would: MPEG-TS, in real time."""
    with av.open(file, "w", "mpegts", container_options={"flush_packets": "1"}) as output:
        stream = output.add_stream("libx264", rate, {"tune": "zerolatency", "preset": "ultrafast"})
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        began = time.monotonic()
        for index, pixels in enumerate(pictures):
            time.sleep(max(0, began + index / rate - time.monotonic()))
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))


@pytest.fixture
def serve():
    """Plays each list of pictures to one connection on loopback, and then drops it."""
    server = socket.create_server(("127.0.0.1", 0))

    def start(*connections):
        def run():
            with suppress(OSError, av.FFmpegError):
                for pictures in connections:
                    with server.accept()[0] as connection, connection.makefile("wb", 0) as file:
                        play(file, pictures)

        threading.Thread(target=run, daemon=True).start()
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"

    yield start
    server.close()


def puppet_watch(address):
    model = SimpleNamespace(task="tubes", settings=actscope.Settings(), stream=predictor)
    return actscope.Watch(model, address)


def posing(seconds, *, sitting):
    return [draw([(RED, figure(60 + step % 200, sitting=sitting))]) for step in range(20 * seconds)]


def test_events_come_while_the_stream_runs_and_a_dropped_connection_is_retried(serve, caplog):
    watch = puppet_watch(serve(posing(2, sitting=False) + posing(3, sitting=True), posing(30, sitting=False)))
    events = []
    for event in watch:
        events.append((event.event, event.label, event.seconds))
        if len(events) == 5:
            watch.stop()
    changes = [("start", "standing"), ("end", "standing"), ("start", "sitting"), ("end", "sitting")]
    assert [each[:2] for each in events] == changes + changes[:2]
    assert 2 < events[2][2] < events[3][2] < events[4][2] < 20
    assert "Trying again" in caplog.text


def test_a_slow_reader_gets_fresh_frames(serve):
    video, seconds = live.LiveVideo(serve(posing(4, sitting=False))), []
    for entry in video:
        if entry is None:
            break
        assert entry[0].index == len(seconds)
        seconds.append(entry[0].seconds)
        time.sleep(0.25)
    assert (len(seconds) < 45, len(seconds) + video.dropped, seconds[-1]) == (True, 80, pytest.approx(3.95))


def test_the_command_reads_a_pipe(model, street_frames):
    line = [sys.executable, "-m", "actscope", "watch", "-", "--labels", ",".join(model.classes)]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        play(process.stdin, [street_frames[125]] * 40)
        events = list(map(json.loads, process.communicate()[0].splitlines()))
    assert (process.returncode, [(each["event"], each["label"]) for each in events]) == (
        0,
        [("start", "riding a bike"), ("end", "riding a bike")],
    )


def test_a_source_that_never_worked_is_an_error_without_its_password():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        place = f"127.0.0.1:{unused.getsockname()[1]}/door"
        with pytest.raises(actscope.MediaError) as error:
            list(live.LiveVideo(f"rtsp://ann:secret@{place}?key=1"))
    assert str(error.value) == f"rtsp://{place}: no picture came: connection refused"
    with pytest.raises(actscope.MediaError, match="use `actscope predict`"):
        live.LiveVideo("match.mp4")
