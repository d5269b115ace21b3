from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafcheck.confidence.onset import onset_curve, read_onset
from leafcheck.confidence.params import CalibrationParams, SeriesParams
from leafcheck.diagnosis.folders import FolderPhoto, score_folders
from leafcheck.diagnosis.frames import EarlierResult
from leafcheck.diagnosis.series import score_series
from leafcheck.model.labels import describe
from tests.models import CLASSES

HEALTHY, BLIGHT, MOLD, SQUASH_MILDEW = 37, 30, 31, 25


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
    series = score([frame(HEALTHY)] * 5)
    assert (series.onset, series.needs_review) == (None, False)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=7))
def test_the_curve_is_the_posterior_over_every_course_of_the_disease(values):
    tempered, count = 0.02 + 0.96 * np.array(values), len(values)
    posterior = np.zeros(count + 1)
    for course in product((False, True), repeat=count):
        first = (*course, True).index(True)
        weight = np.where(course, tempered, 1 - tempered).prod() * (1 if any(course) else count)
        for was_sick, is_sick in pairwise(course[first:]):
            sick_next = 0.9 if was_sick else 1 / (2 * count)
            weight *= sick_next if is_sick else 1 - sick_next
        posterior[first] += weight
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


@pytest.mark.parametrize("afterwards", ["HHHH", "H" * 500, "HHHHSSSS"])
@pytest.mark.parametrize("disease", [0.75, 0.99])
def test_a_treated_plant_has_its_onset(afterwards, disease):
    kinds = {"H": frame(HEALTHY), "S": frame(BLIGHT, disease_probability=disease)}
    series = score([kinds[letter] for letter in "HHHSSS" + afterwards])
    if "S" in afterwards and disease < 0.9:  # faint, and outweighed by the relapse
        assert series.needs_review
    else:
        assert (series.onset.index, series.needs_review) == (3, False)


FRAMES = st.sampled_from(
    [
        frame(HEALTHY),
        frame(HEALTHY, verdict="uncertain", disease_probability=0.6),
        frame(HEALTHY, verdict="uncertain", reasons=["unfamiliar_plant"]),
        frame(
            HEALTHY, verdict="diseased", reasons=["unfamiliar_symptoms"], disease_probability=0.9
        ),
        frame(BLIGHT),
        frame(BLIGHT, disease_probability=0.71),
        frame(MOLD, verdict="uncertain", reasons=["not_a_leaf"]),
    ]
)
RUNS = st.lists(st.tuples(FRAMES, st.integers(1, 12)), min_size=1, max_size=5)


@given(RUNS, st.integers(1, 3))
def test_no_diseased_photo_goes_unreported(runs, length):
    frames = [one for one, count in runs for _ in range(count)]
    series = score(frames, series_threshold=0, segment_threshold=0, min_segment_length=length)
    if series.diseased_frames and not series.needs_review:
        assert series.onset.index <= series.diseased_frames[0] + 1
    for segment in series.segments:
        for end in (frames[segment.start], frames[segment.end]):
            assert not end.reasons
            assert (end.disease_probability < 0.5) == (segment.class_index == HEALTHY)


@pytest.mark.parametrize("disease", [0.71, 0.99])
def test_a_sick_last_photo_needs_review(disease):
    assert score([frame(HEALTHY)] * 11 + [frame(BLIGHT, disease_probability=disease)]).needs_review


@pytest.mark.parametrize("reason", ["not_a_leaf", "poor_photo", "unfamiliar_plant"])
def test_a_plot_label_before_sick_leaves_is_no_healthy_start(reason):
    series = score([frame(HEALTHY, verdict="uncertain", reasons=[reason])] + [frame(BLIGHT)] * 4)
    assert (series.onset.index, series.onset.at_edge, series.onset.confidence) == (1, True, 0)
    assert "onset_at_edge" in series.flags


def test_photos_with_no_class_make_no_segment_and_miss_the_segment_threshold():
    refused = frame(HEALTHY, verdict="uncertain", reasons=["unfamiliar_plant"])
    alternating = [frame(3, verdict="healthy", disease_probability=0.01), frame(HEALTHY)] * 2
    for frames in ([refused] * 4, alternating):
        series = score(frames)
        assert (series.segments, series.flags) == ([], ["segment_threshold"])
    series = score([frame(HEALTHY)] * 2 + [refused] * 2 + [frame(HEALTHY)] * 2)
    assert [(run.start, run.end) for run in series.segments] == [(0, 1), (4, 5)]
    assert series.flags == ["segment_threshold"]


def test_a_plant_with_no_healthy_class_has_no_disease_before_its_onset():
    well = frame(SQUASH_MILDEW, verdict="uncertain", disease_probability=0.01)
    series = score([well] * 3 + [frame(SQUASH_MILDEW)] * 3)
    assert [(run.start, run.end) for run in series.segments] == [(3, 5)]
    assert (series.onset.index, series.onset.at_edge) == (3, False)


@pytest.mark.parametrize(
    ("label", "onset_index", "segments"),
    [
        ("Tomato___Leaf_Mold", 2, [HEALTHY, MOLD]),
        ("Olive___Peacock_spot", 2, [HEALTHY]),
        ("other_disease", 2, [HEALTHY]),
        ("Olive___healthy", None, [HEALTHY]),
        ("not_a_leaf", None, [HEALTHY]),
    ],
)
def test_a_persons_label_replaces_the_answer(label, onset_index, segments):
    for answer in (HEALTHY, BLIGHT):
        corrected = frame(answer).corrected(describe(label), CLASSES)
        series = score([frame(HEALTHY)] * 2 + [corrected] * 3)
        assert (series.onset and series.onset.index) == onset_index
        assert [run.class_index for run in series.segments] == segments


def test_names_are_ordered_as_people_number_them():
    names = ["day.jpg", "day_1.png", "Day-3.jpg", "day4.jpg", "day4-2.jpg", "day 10.jpg"]
    photos = [FolderPhoto(path=f"plot/{name}", result=frame(HEALTHY)) for name in sorted(names)]
    (series,) = score_folders(photos, CalibrationParams(), CLASSES)
    assert [photo.path for photo in series.photos] == [f"plot/{name}" for name in names]
