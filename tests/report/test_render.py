import json
import os
import queue
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

from actscope import Attributes, Person, Tube
from actscope.media.video import Video
from actscope.report.render import render_photo, render_video
from tests.clips import write_video

GREY = np.full((121, 161, 3), 100, np.uint8)
BOX = 40, 40, 100, 110
PAGE = """<video src="annotated.mp4" muted autoplay></video><script>
const video = document.querySelector("video");
const tell = () => fetch("/", {method: "POST", body: JSON.stringify(
  {error: video.error?.message ?? null, width: video.videoWidth, seconds: video.currentTime})});
video.onended = video.onerror = tell;
</script>"""


def marked(pixels):
    return np.abs(pixels[70, 38:43].astype(int) - 100).max() > 60


@pytest.fixture
def annotated(tmp_path):
    tube = Tube(
        None,
        1,
        "running",
        0.9,
        {},
        5,
        0.2,
        0.6,
        np.tile(BOX, (10, 1)).astype(float),
        np.ones(10),
        (110, 60, 150, 100),
        8,
    )
    render_video(write_video(tmp_path / "source.mp4", [GREY] * 25), [tube], tmp_path / "annotated.mp4")
    return tmp_path / "annotated.mp4"


def test_a_tube_is_drawn_on_its_own_frames(annotated):
    assert [frame.index for frame in Video(annotated) if marked(frame.to_rgb(*frame.size))] == list(
        range(5, 15)
    )


@pytest.mark.parametrize(
    "result",
    [
        Person(None, BOX, "running", 0.9, {}, (110, 60, 150, 100)),
        Attributes(None, BOX, ["hat", "bag"], {}, {"hat": (110, 60, 150, 100), "bag": None}),
    ],
)
def test_a_photo_shows_the_box_and_tints_the_evidence(tmp_path, result):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    render_photo(tmp_path / "a.png", [result], tmp_path / "b.jpg")
    pixels = np.asarray(Image.open(tmp_path / "b.jpg"))
    assert marked(pixels)
    assert pixels[80, 130, 0] > 115
    assert abs(int(pixels[80, 70, 0]) - 100) < 4


def test_the_video_plays_to_its_end_in_a_browser(annotated, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    (tmp_path / "index.html").write_text(PAGE)
    reports = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --no-proxy-server"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = f"http://127.0.0.1:{server.server_port}/"
        line = [browser, *flags.split(), only_loopback, f"--user-data-dir={tmp_path / 'profile'}", page]
        with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
            try:
                report = reports.get(timeout=90)
            finally:
                process.terminate()
                server.shutdown()
    assert report == {"error": None, "width": 162, "seconds": pytest.approx(1.0, abs=0.05)}
