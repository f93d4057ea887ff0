import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.boxes import ious
from inference.detections import Detections, Kind
from inference.detectors.heads import Head, suppress_duplicates


def test_a_grid_cell_gives_its_distances_in_strides():
    raw, scores = np.ones((4, 20)), np.zeros((2, 20))
    raw[:, 6], scores[1, 6] = (1, 0.5, 9, 2), 0.7  # The cell centred on (20, 12).
    found = Head((Kind.CAR, Kind.BUS), (8, 16), 1).decode(raw, scores, (32, 32), (32, 32))
    assert (found.boxes.tolist(), found.scores.tolist(), found.kinds.tolist()) == ([[12, 8, 32, 28]], [0.7], [Kind.BUS])


def test_a_query_gives_its_box_in_shares_of_the_input():
    raw = np.array([[0.5, 0.25, 0.1, 0.2], [0.5, 0.5, 0.5, 0.5]]).T
    found = Head((Kind.CAR,), (), 1).decode(raw, np.array([[0.9, 0.05]]), (200, 100), (200, 100))
    assert found.boxes == pytest.approx(np.array([[90, 15, 110, 35]]))


def test_a_van_is_one_vehicle_but_a_rider_is_not_the_bicycle():
    kinds = np.array([Kind.CAR, Kind.TRUCK, Kind.PERSON])
    found = Detections(np.tile([10.0, 10, 50, 50], (3, 1)), np.array([0.5, 0.8, 0.3]), kinds)
    assert suppress_duplicates(found).kinds.tolist() == [Kind.TRUCK, Kind.PERSON]


@given(st.integers(0, 1000), st.integers(1, 40))
def test_every_box_is_kept_or_has_a_stronger_twin(seed, count):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 30, (count, 2))
    boxes = np.hstack((corners, corners + random.uniform(20, 30, (count, 2))))
    found = Detections(boxes, random.uniform(0.1, 1, count), np.full(count, Kind.CAR))
    kept = suppress_duplicates(found)
    assert (np.triu(ious(kept.boxes, kept.boxes), 1) < 0.601).all()
    assert ((ious(boxes, kept.boxes) > 0.599) & (kept.scores >= found.scores[:, None])).any(axis=1).all()
