import pytest

from actscope import ActscopeError
from actscope.learning.words import clean_labels


@pytest.mark.parametrize(
    "given", ["running,riding a bike", " running ; riding a bike,\n", ["running", "", "riding a bike"]]
)
def test_labels_as_people_type_them(given):
    assert clean_labels(given) == ("running", "riding a bike")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (" , ", "No labels"),
        ("Riding_a_bike,riding a bike", "say the same"),
        (["running", 3], "not text"),
        ("run\x1b[2J", "not readable"),
        (map(str, range(1001)), "the limit is 1000"),
    ],
)
def test_bad_labels_are_explained(given, message):
    with pytest.raises(ActscopeError, match=message):
        clean_labels(given)
