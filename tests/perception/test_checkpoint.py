import os
import socket
import subprocess
import sys

import pytest
from PIL import Image

from actscope import ModelError
from actscope.perception.checkpoint import Checkpoint


@pytest.fixture
def no_hub():
    """The environment of a machine whose hub refuses every connection."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{unheard.getsockname()[1]}",
            "NO_PROXY": "127.0.0.1",
        }


def test_a_failed_download_says_what_to_do(command, no_hub, street, tmp_path):
    empty = no_hub | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    done = command("predict", street, "--labels", "walking", "--out", tmp_path / "out", status=2, env=empty)
    assert "Cannot download" in done.stderr
    assert "hf download google/siglip2-base-patch16-224" in done.stderr
    assert not (tmp_path / "out").exists()


def test_once_downloaded_it_runs_with_no_socket_and_no_pytorch(model, no_hub, street_stills, tmp_path):
    list(model.predict(street_stills["walker"]))
    Image.fromarray(street_stills["walker"]).save(tmp_path / "a.png")
    program = (
        "import sys, actscope\n"
        "events = []\n"
        "sys.addaudithook(lambda event, _: events.append(event))\n"
        "[person] = actscope.from_words('walking', device='cpu').predict(sys.argv[1])\n"
        "print(person.label, {'socket.connect', 'socket.getaddrinfo'} & {*events}, 'torch' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "a.png"], env=no_hub, capture_output=True, text=True
    )
    assert done.stdout.split() == ["walking", "set()", "False"], done.stderr


def test_a_folder_without_weights_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"architecture": "resnet18"}')
    with pytest.raises(ModelError, match=r"lacks model\.safetensors"):
        Checkpoint.locate(str(tmp_path))
