import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.perception.attention import Attention
from inference.perception.flow import Flow
from inference.perception.foreground import Foreground
from inference.perception.shake import Landmarks
from inference.perception.view import SteadyView
from inference.settings import Settings
from inference.video.pyramid import Pyramid

NOTHING = np.zeros((0, 4))


def texture(height, width, grain_px, seed):
    coarse = np.random.default_rng(seed).integers(40, 220, (height // grain_px, width // grain_px), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def road_with(box):
    picture = np.full((360, 640), 110, np.uint8)
    left, top, right, bottom = box
    picture[top:bottom, left:right] = cv2.resize(texture(60, 60, 15, 1), (right - left, bottom - top))
    return picture


@given(st.sampled_from([12, 30, 120]), st.floats(-0.8, 0.8), st.floats(-0.5, 0.5))
def test_flow_finds_a_vehicle_of_any_size_with_no_prediction(side, across, down):
    box = np.array([250, 120, 250 + side, 120 + side])
    moved = box + np.tile(np.rint([across * side, down * side]).astype(int), 2)
    flow, ids = Flow(), np.array([1])
    flow.remember(Pyramid(road_with(box)), ids, box[None] * 1.0, np.zeros((1, 2)), np.array([True]))
    found, boxes = flow.carry(Pyramid(road_with(moved)), ids, box[None] * 1.0, np.array([1.0]), np.array([False]))
    assert found.all()
    assert boxes[0] == pytest.approx(moved, abs=0.05 * side)


def test_foreground_sees_a_small_vehicle_through_a_change_of_exposure():
    foreground = Foreground(np.full((360, 640), 110, np.uint8), 1, 0)
    picture = np.full((360, 640), 140, np.uint8)
    picture[50:60, 300:312] = 100
    assert foreground.find(picture, np.zeros(2)).tolist() == [[300, 50, 312, 60]]


def test_the_hole_that_a_vehicle_leaves_is_a_ghost_and_the_vehicle_is_not():
    boxes = np.array([[100, 100, 140, 140], [300, 100, 340, 140]])
    foreground = Foreground(road_with(boxes[0]), 1, 0)
    foreground.find(road_with(boxes[1]), np.zeros(2))
    assert foreground.ghosts(boxes * 1.0).tolist() == [True, False]


def test_landmarks_measure_a_shake_and_disown_another_view():
    view = texture(240, 320, 10, 2)
    landmarks = Landmarks(view)
    assert landmarks.locate(np.roll(view, (3, -5), axis=(0, 1)), np.zeros(2)).shift == pytest.approx([-5, 3], abs=0.2)
    assert landmarks.locate(texture(240, 320, 10, 3), np.zeros(2)) is None


def test_landmarks_follow_a_mount_that_creeps_beyond_the_reach_of_one_search():
    view = texture(240, 320, 10, 2)
    landmarks, shift = Landmarks(view), np.zeros(2)
    for crept in range(0, 31, 2):
        shift = landmarks.locate(np.roll(view, crept, axis=1), shift).shift
    assert shift == pytest.approx([30, 0], abs=0.2)


@given(st.sampled_from([(320, 240), (1920, 1080), (200, 900)]), st.sampled_from([1.0, 12.0]), st.integers(0, 9))
def test_however_much_is_wanted_the_detector_keeps_to_its_budget_and_the_picture(size_px, cost, seed):
    attention, random, shown = Attention(size_px, cost, Settings()), np.random.default_rng(seed), []
    for frame in range(100):
        corners = random.uniform(-20, size_px, (8, 2))
        boxes = np.hstack([corners, corners + random.uniform(5, 80, (8, 1))])
        shown += attention.plan(frame / 10, boxes, boxes)
    assert 0 < sum(look.pixels for look in shown) <= 15 * Settings().detector_pixels_s / cost**0.7
    for look in shown:
        left, top, right, bottom = look.region
        assert 0 <= left < right <= size_px[0]
        assert 0 <= top < bottom <= size_px[1]
        assert look.size_px[0] % 32 == look.size_px[1] % 32 == 0


def test_a_camera_that_rolls_slowly_has_left_its_view_by_three_degrees():
    picture = texture(240, 320, 10, 2)
    view = SteadyView(Pyramid(picture), 0.0)
    turns = (cv2.getRotationMatrix2D((160, 120), degrees / 2, 1) for degrees in range(7))
    held = [view.hold(Pyramid(cv2.warpAffine(picture, turn, (320, 240))), step) for step, turn in enumerate(turns)]
    assert (held[:4], held[-1]) == ([True] * 4, False)
