import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cameras import trails
from inference.detections import Kind
from inference.records import Trail


@given(st.lists(st.tuples(st.floats(0, 86400), *[st.floats(-500, 8190)] * 4), min_size=1, max_size=20))
def test_a_packed_trail_is_exact_to_a_millisecond_and_a_quarter_pixel(points):
    table = np.array(points)
    data = trails.pack(Trail(3, Kind.BUS, table[:, 0], table[:, 1:]))
    trail = trails.unpack(3, Kind.BUS, data)
    assert len(data) == 12 * len(points)
    assert np.abs(trail.times_s - table[:, 0]).max() <= 0.001
    assert np.abs(trail.boxes - table[:, 1:]).max() <= 0.125
