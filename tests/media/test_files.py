import pytest

from actscope import MediaError
from actscope.media.files import RESULTS_MARKER, find_media, require_content


def test_a_folder_gives_its_media_in_order(tmp_path):
    wanted = ["a.JPG", "b/clip é.MOV", "c.heic"]
    unwanted = [
        "notes.txt",
        "._a.JPG",
        ".git/x.png",
        "out/annotated/a.jpg",
        f"out/annotated/{RESULTS_MARKER}",
    ]
    for name in wanted + unwanted:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    assert find_media(tmp_path) == [tmp_path / name for name in wanted]


def test_a_loop_of_links_ends(tmp_path):
    (tmp_path / "a.jpg").write_text("x")
    try:
        (tmp_path / "loop").symlink_to(tmp_path, target_is_directory=True)
    except OSError:
        pytest.skip("this account cannot make links")
    assert find_media(tmp_path) == [tmp_path / "a.jpg"]


@pytest.mark.parametrize(("name", "cause"), [("", "no photos or videos"), ("absent.jpg", "no such file")])
def test_an_input_without_media_says_why(tmp_path, name, cause):
    [path] = find_media(tmp_path / name)
    with pytest.raises(MediaError, match=cause):
        require_content(path)
