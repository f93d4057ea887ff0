"""Section 4.2 of the paper, against numbers worked out on paper."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.kinematics.history import Steps
from inference.kinematics.motion import frenet, measure_moves, neighbours
from inference.kinematics.posterior import Reference, Source, posterior, summarise
from inference.kinematics.surprise import (
    Pattern,
    coefficients,
    correlated_variance,
    independent_variance,
    project,
    strongest,
    surprise,
)


def source(count, mean, variance):
    return Source(*(np.array([float(value)]) for value in (count, mean, variance)))


def paper_weights(tracks, moves, interval_s):
    recent = np.ones((tracks, moves), bool)
    later = recent & (np.arange(moves) >= moves // 2)
    return coefficients(recent, recent, ~later, later, np.full((tracks, moves), interval_s))


def reference(means, variances, tracks=1):
    mean, variance = (np.repeat(np.array(values, float)[:, None], tracks, axis=1) for values in (means, variances))
    return Reference(mean, variance, np.zeros_like(mean), np.ones_like(mean))


def test_velocity_is_the_ground_points_move_over_the_interval_and_the_mean_scale():
    # Scales 20 and 30, ground points (110, 120) and (125, 140), half a second apart with a frame missed between.
    boxes = np.array([[[100, 100, 120, 120], [0, 0, 0, 0], [102.5, 120, 147.5, 140]]])
    steps = Steps(
        frames=np.array([[1, 0, 1]]),
        detections=np.array([[1, 0, 1]]),
        times_s=np.array([[2.0, 0, 2.5]]),
        boxes=boxes,
        paths=np.array([[0, 0, 15 + 20j]]),
        usual_px_s=np.zeros((1, 3), complex),
    )
    moves = measure_moves(steps, None, (640, 480))
    assert moves.valid.tolist() == [[False, True]]
    assert moves.velocities[0, 1] == pytest.approx(1.2 + 1.6j)


def test_the_frenet_state_is_along_across_and_speed():
    assert frenet(np.array([5 + 0j]), np.array([0.6 + 0.8j])).ravel() == pytest.approx([3, -4, 5])


@given(st.complex_numbers(max_magnitude=50), st.floats(-4, 4), st.floats(-4, 4))
def test_turning_the_camera_changes_no_frenet_state(velocity, heading, turn):
    states = [frenet(np.array([velocity * np.exp(1j * a)]), np.exp(1j * np.array([heading + a]))) for a in (0, turn)]
    assert states[0] == pytest.approx(states[1], abs=1e-9)


def test_neighbours_are_near_and_moving_and_for_direction_also_go_the_same_way():
    points, headings = np.array([0, 30, 40, 50, 900], complex), np.array([1, 1, -1, 1, 1], complex)
    along, _, speed = neighbours(points, np.full(5, 20.0), headings, np.array([1, 1, 1, 0, 1], bool), 6)
    assert np.flatnonzero(along[0]).tolist() == [1]
    assert np.flatnonzero(speed[0]).tolist() == [1, 2]


def test_equation_5_is_the_sample_mean_and_variance():
    summary = summarise(np.array([[1.0, 2, 6, 99]]), np.array([[True, True, True, False]]))
    assert (summary.count, summary.mean, summary.variance) == pytest.approx((3, 3, 14 / 3))


def test_equations_6_and_7_weigh_sources_by_precision():
    # Precisions 10 / 0.5 = 20 and 5 / 1 = 5. Squares: 10 (0.5 + 0.16) + 5 (1 + 2.56) = 24.4, over 15 observations.
    result = posterior([source(10, 2, 0.5), source(5, 4, 1)], 1e-9)
    assert (result.mean_variance, result.mean, result.variance) == pytest.approx((0.04, 2.4, 24.4 / 15))


@given(st.lists(st.tuples(st.integers(1, 50), st.floats(-9, 9), st.floats(0, 9)), min_size=1, max_size=3))
def test_the_posterior_mean_lies_among_its_sources_and_an_empty_source_changes_nothing(triples):
    sources = [source(*triple) for triple in triples]
    result, means = posterior(sources, 1e-3), [mean for _, mean, _ in triples]
    assert min(means) - 1e-6 <= result.mean[0] <= max(means) + 1e-6
    assert posterior([*sources, source(0, 0, 0)], 1e-3).mean == pytest.approx(result.mean)


def test_equations_10_to_14_on_a_vehicle_that_slows_and_drifts():
    states = np.array([[[4.0, 4, 2, 2]], [[1.0, 1, 1, 1]], [[4.0, 4, 2, 2]]])
    weights, normal = paper_weights(1, 4, 0.5), reference([5, 0, 5], [1, 0.25, 4])
    statistics, variances = project(weights, states, normal), independent_variance(weights, normal)
    assert statistics.ravel() == pytest.approx([1, 2, -2, 2, 2])
    assert variances.ravel() == pytest.approx([1 / 16, 1 / 4, 1 / 4, 1, 1])
    scores = surprise(statistics, variances, 0.05)
    assert scores.ravel() == pytest.approx([4 / 1.95996, 4 / 1.95996, -4 / 1.64485, 2 / 1.64485, 2 / 1.64485], rel=1e-4)
    score, pattern = strongest(scores)
    assert (score[0], pattern[0]) == (scores[0, 0], Pattern.LATERAL_VELOCITY)


@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_on_independent_gaussian_motion_each_statistic_rejects_at_about_alpha(alpha):
    tracks, means, sigmas = 40_000, np.array([3, 0, 3.0]), np.array([0.4, 0.1, 0.4])
    states = np.random.default_rng(0).normal(means[:, None, None], sigmas[:, None, None], (3, tracks, 110))
    learned = posterior([summarise(states[..., :100], np.ones((3, tracks, 100), bool))], 1e-9)
    weights = paper_weights(tracks, 10, 0.1)
    for normal, tolerance in ((reference(means, sigmas**2, tracks), 0.15), (learned, 0.7)):
        scores = surprise(project(weights, states[..., 100:], normal), independent_variance(weights, normal), alpha)
        assert (scores > 1).mean(axis=1) == pytest.approx(alpha, rel=tolerance)


def test_where_drivers_keep_their_speed_only_the_correlated_variance_holds_alpha():
    random, tracks, jitter = np.random.default_rng(1), 40_000, 0.03
    kept = random.normal(1, 0.15, (3, tracks, 1))
    states = kept + np.diff(random.normal(0, jitter, (3, tracks, 7))) / 0.3
    weights, normal = paper_weights(tracks, 6, 0.3), reference([1, 1, 1], [0.15**2] * 3, tracks)
    statistics = project(weights, states, normal)
    variances = correlated_variance(weights, normal, np.full((tracks, 6), 0.3), np.full(states.shape, jitter))
    assert (surprise(statistics, variances, 0.05) > 1).mean(axis=1) == pytest.approx(0.05, rel=0.1)
    assert (surprise(statistics, independent_variance(weights, normal), 0.05) > 1)[Pattern.OVERSPEED].mean() > 0.2
