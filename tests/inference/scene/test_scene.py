import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.scene import CarSizes, GroundPlane, Scene

SIZE_PX = (640, 480)
ROWS = np.linspace(120, 440, 30)


def drive(scene, track_id, column, rows_per_s):
    """One car down or up a column, at a steady speed on a ground whose horizon is row 50."""
    scales_px, points = 0.15 * (ROWS - 50), column + 1j * ROWS
    scene.learn_sizes(points, scales_px, np.full(len(ROWS), True), np.full(len(ROWS), track_id))
    velocities = 1j * rows_per_s * ((ROWS - 50) / 200) ** 2
    scene.learn_flow(points, velocities, scales_px, np.ones(len(ROWS), bool), np.full(len(ROWS), track_id))


def usual_at(scene, point, heading=0j):
    return scene.usual(np.array([point]), np.array([heading]), np.array([-1]))


@pytest.fixture
def scene():
    scene = Scene()
    scene.begin(SIZE_PX)
    return scene


@given(st.floats(-200, 90), st.floats(0.05, 0.4))
def test_the_plane_finds_the_horizon_although_some_cars_are_vans(horizon_px, slope):
    scales_px = slope * (ROWS - horizon_px) * np.where(np.arange(len(ROWS)) % 6 == 2, 1.6, 1)
    plane = GroundPlane.fit(ROWS, scales_px, SIZE_PX)
    assert plane.scale_px(1j * ROWS) == pytest.approx(slope * (ROWS - horizon_px), rel=0.08)


@given(st.complex_numbers(max_magnitude=400), st.complex_numbers(max_magnitude=30))
def test_projecting_undoes_rectifying(point, move_px):
    plane, points = GroundPlane.fit(ROWS, 0.15 * (ROWS - 50), SIZE_PX), np.array([point])
    assert plane.project(points, plane.rectify(points, np.array([move_px])))[0] == pytest.approx(move_px, abs=1e-6)


def test_the_usual_speed_is_the_same_near_and_far(scene):
    for track_id in range(1, 9):
        drive(scene, track_id, 320, 100)
    near, far = (abs(usual_at(scene, 320 + row * 1j).velocity[0]) for row in (400, 140))
    assert near == pytest.approx(far, rel=0.1)


def test_a_place_holds_two_directions(scene):
    for track_id in range(1, 11):
        drive(scene, track_id, 320, 100 if track_id % 2 else -100)
    for heading in (1j, -1j):
        usual = usual_at(scene, 320 + 300j, heading)
        assert np.sign(usual.velocity[0].imag) == heading.imag
        assert usual.share[0] == pytest.approx(0.5, abs=0.15)


def test_the_spread_narrows_as_more_vehicles_are_seen(scene):
    spreads = []
    for track_id in range(1, 9):
        drive(scene, track_id, 320, 100)
        spreads.append(usual_at(scene, 320 + 300j).pace_spread[0])
    assert spreads[0] > 0.5
    assert spreads[-1] < 0.2


def test_a_vehicle_in_an_incident_is_forgotten(scene):
    drive(scene, 1, 100, 100)
    drive(scene, 2, 500, -100)
    scene.forget(np.array([2]))
    assert usual_at(scene, 500 + 300j).distance[0] > 5


def test_memory_stays_bounded_and_follows_slow_change(scene):
    for track_id in range(1, 301):
        drive(scene, track_id, 320, 100 - track_id / 10)
        if track_id == 50:
            size, speed = len(scene.to_bytes()), abs(usual_at(scene, 320 + 300j).velocity[0])
    assert len(scene.to_bytes()) < 1.3 * size
    assert abs(usual_at(scene, 320 + 300j).velocity[0]) == pytest.approx(speed * 70 / 95, rel=0.05)


def test_a_truck_of_unknown_kind_teaches_the_perspective_but_not_its_size():
    sizes = CarSizes((640, 540), np.full(5, 500 + 50j))
    first = sizes.as_cars(np.array([500.0, 500.0]), np.array([100.0, 40.0]), np.array([1, 2]))
    # It counts as a large car, 15% above the usual one.
    assert first == pytest.approx([57.5, 40])
    assert sizes.as_cars(np.array([200.0]), np.array([30.0]), np.array([1])) == pytest.approx([0.3 * 57.5])
