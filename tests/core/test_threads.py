from itertools import count

import pytest

from actscope.core.threads import map_ahead, read_ahead


def test_results_keep_their_order():
    assert list(map_ahead(lambda n: n * n, range(50), workers=4, ahead=7)) == [n * n for n in range(50)]


def test_an_endless_source_is_read_only_a_little_ahead():
    source = count(1)
    items = read_ahead(source, 3)
    assert [next(items), next(items)] == [1, 2]
    items.close()
    assert next(source) <= 6


def test_an_error_comes_after_the_items_before_it():
    def source():
        yield from "ab"
        raise KeyError

    seen = []
    with pytest.raises(KeyError):
        seen.extend(read_ahead(source(), 5))
    assert seen == ["a", "b"]
