from hypothesis import given
from hypothesis import strategies as st

from inference.video.ahead import with_coming


@given(st.lists(st.integers()), st.integers(0, 5))
def test_each_item_comes_once_with_those_that_follow_it(items, count):
    given = [(item, list(coming)) for item, coming in with_coming(iter(items), count)]
    assert given == [(item, items[index + 1 : index + 1 + count]) for index, item in enumerate(items)]
