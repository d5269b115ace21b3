import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.confidence.onset import onset_curve, read_onset
from app.confidence.params import CalibrationParams, SeriesParams
from app.diagnosis.series import EarlierResult, score_series
from tests.models import CLASSES

HEALTHY, BLIGHT, MOLD = 37, 30, 31


def onset(curve, **params):
    return read_onset(np.array(curve), SeriesParams(**params))


def frame(class_index, probability=0.95, **fields):
    probabilities = np.full(38, (1 - probability) / 37)
    probabilities[class_index] = probability
    sick = class_index != HEALTHY
    usual = {
        "verdict": "diseased" if sick else "healthy",
        "disease_probability": 0.99 if sick else 0.01,
    }
    return EarlierResult(probabilities=probabilities.tolist(), **usual | fields)


def score(frames, **params):
    return score_series(frames, CalibrationParams(**params), CLASSES)


def test_a_sharp_bump_is_certain():
    found = onset([0, 0.05, 0.9, 0.05, 0])
    assert (found.index, found.peak, found.at_edge) == (2, 0.9, False)
    assert (found.focus, found.ratio, found.confidence) == pytest.approx((1, 1, 1))


def test_a_broad_bump_loses_focus_alone():
    found = onset([0.05, 0.1, 0.2, 0.3, 0.2, 0.1, 0.05])
    assert (found.focus, found.ratio) == pytest.approx((0.7, 1))
    assert onset(found.curve, window=2).focus == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("product", 0.24),
        ("ratio", 0.4),
        ("focus", 0.6),
        ("peak", 0.5),
        ("custom", 0.4 * (0.25 + 0.75 * 0.6)),
    ],
)
def test_a_rival_under_every_rule(rule, expected):
    found = onset([0, 0.05, 0.5, 0.05, 0.05, 0.3, 0.05], rule=rule, alpha=0.25)
    assert found.confidence == pytest.approx(expected)


def test_a_shoulder_is_no_rival():
    assert onset([0, 0.4, 0.2, 0.18, 0.18, 0.04]).ratio == 1


@pytest.mark.parametrize("rule", ["product", "ratio", "focus", "peak", "custom"])
@pytest.mark.parametrize(
    ("curve", "edge"), [([0.05, 0.15, 0.3, 0.5], 3), ([0.6, 0.05, 0.3, 0.05], 0), ([0.9], 0)]
)
def test_a_curve_highest_at_an_edge(curve, edge, rule):
    found = onset(curve, rule=rule)
    assert (found.index, found.at_edge, found.confidence, found.focus, found.ratio) == (
        edge,
        True,
        0,
        0,
        0,
    )


def test_no_event():
    assert onset([0.05, 0.3, 0.05]) is None
    series = score([frame(HEALTHY)] * 5)
    assert (series.onset, series.needs_review) == (None, False)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_the_curve_is_the_change_points_posterior(values):
    tempered = 0.02 + 0.96 * np.array(values)
    count = len(values)
    likelihoods = np.array(
        [(1 - tempered[:t]).prod() * tempered[t:].prod() for t in range(count + 1)]
    )
    posterior = likelihoods * ([1] * count + [count])
    assert onset_curve(np.array(values), 0.02) == pytest.approx(posterior[:-1] / posterior.sum())


def test_a_long_series_stays_finite():
    assert score([frame(HEALTHY)] * 1200 + [frame(BLIGHT)] * 800).onset.index == 1200


def test_a_non_leaf_is_no_evidence():
    blank = frame(BLIGHT, 0.03, verdict="uncertain", reasons=["not_a_leaf"])
    assert score([frame(HEALTHY)] * 2 + [blank] * 3).onset is None
    assert score([blank] * 3).onset is None
    assert score([frame(HEALTHY)] * 2 + [blank] + [frame(BLIGHT)] * 2).onset.index == 3


def test_short_runs_are_dropped_and_neighbours_joined():
    series = score(
        [frame(label) for label in (HEALTHY, HEALTHY, MOLD, HEALTHY, HEALTHY, BLIGHT, BLIGHT)]
    )
    spans = [(segment.start, segment.end, segment.class_index) for segment in series.segments]
    assert spans == [(0, 4, HEALTHY), (5, 6, BLIGHT)]
    assert series.segments[0].confidence == pytest.approx((4 * 0.95 + 0.05 / 37) / 5)
    assert (series.diseased_frames, series.needs_review) == ([2, 5, 6], True)


def test_each_threshold_asks_for_review():
    frames = [frame(HEALTHY)] * 6 + [frame(BLIGHT, 0.55)] * 2
    assert not score(frames).needs_review
    assert score(frames, segment_threshold=0.6).needs_review
    assert score(frames, series_threshold=0.9).needs_review
