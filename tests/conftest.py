from pathlib import Path

import pytest
from hypothesis import settings

import actscope

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the sample data in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def street():
    """The demo's footage: cuts at frames 30, 76, 137, 187 and 242."""
    from actscope.media.sample import street_footage

    return street_footage()


@pytest.fixture(scope="session")
def street_stills(street):
    from actscope.media.video import Video

    wanted = {5: "nobody", 125: "cyclist", 200: "walker"}
    return {wanted[frame.index]: frame.picture().pixels for frame in Video(street) if frame.index in wanted}


@pytest.fixture(scope="session")
def model():
    return actscope.from_words(["riding a bike", "walking"], device="cpu")
