from datetime import datetime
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
from leafcheck.taxonomy.labels import describe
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


def folder(frames, names=None, days=None, labels=None):
    """Each of `days` and `labels` is by position."""
    names, days, labels = (
        names or [f"{n}.jpg" for n in range(len(frames))],
        days or {},
        labels or {},
    )
    times = {at: datetime.fromisoformat(f"2026-06-{day:02}") for at, day in days.items()}
    photos = [
        FolderPhoto(path=name, result=one, taken_at=times.get(at), label=labels.get(at))
        for at, (name, one) in enumerate(zip(names, frames, strict=True))
    ]
    meanings = {label: describe(label) for label in labels.values()}
    (series,) = score_folders(photos, CalibrationParams(), CLASSES, meanings)
    return series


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
            sick_next = 2 / 3 if was_sick else 1 / 3
            weight *= sick_next if is_sick else 1 - sick_next
        posterior[first] += weight
    assert onset_curve(np.array(values), 0.02, count) == pytest.approx(
        posterior[:-1] / posterior.sum()
    )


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
    assert (series.onset.index, series.recovery, series.needs_review) == (3, 6, False)
    assert series.relapse == (10 if "S" in afterwards else None)
    assert (series.plant, series.disease) == ("tomato", "Late blight")


def test_a_faint_first_spell_is_the_onset_of_a_proven_disease_only():
    faint = [frame(BLIGHT, verdict="uncertain", disease_probability=0.65)] * 2
    recovered = [frame(HEALTHY)] * 3 + faint + [frame(HEALTHY)] * 3
    assert score(recovered + [frame(BLIGHT)] * 4).onset.index == 3
    assert (score(recovered).onset, score(recovered).flags) == (None, ["stray_diseased_photo"])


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
def test_no_photo_that_is_likelier_sick_than_not_goes_unreported(runs, length):
    frames = [one for one, count in runs for _ in range(count)]
    series = score(frames, series_threshold=0, segment_threshold=0, min_segment_length=length)
    leaves = [(at, one) for at, one in enumerate(frames) if "not_a_leaf" not in one.reasons]
    sick = [at for at, one in leaves if one.disease_probability > 0.5]
    if sick and not series.needs_review:
        assert series.onset.index <= sick[0] + 1
    for segment in series.segments:
        for end in (frames[segment.start], frames[segment.end]):
            assert not end.reasons
            assert (end.disease_probability < 0.5) == (segment.class_index == HEALTHY)


@pytest.mark.parametrize("disease", [0.71, 0.99])
@pytest.mark.parametrize("count", [12, 40, 2000])
def test_a_diseased_last_photo_is_an_onset_and_needs_review(disease, count):
    series = score([frame(HEALTHY)] * (count - 1) + [frame(BLIGHT, disease_probability=disease)])
    assert (series.onset.index, series.disease, series.needs_review) == (
        count - 1,
        "Late blight",
        True,
    )


def test_a_probably_diseased_last_photo_needs_review():
    probable = frame(BLIGHT, verdict="uncertain", disease_probability=0.6)
    assert score([frame(HEALTHY)] * 9 + [probable]).flags == ["stray_diseased_photo"]


def test_a_healthy_leaf_outside_the_classes_makes_no_segment():
    orange = frame(HEALTHY, 0.1, verdict="uncertain", out_of_scope_probability=0.9)
    assert (score([orange] * 4).segments, score([orange] * 4).plant) == ([], None)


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
    ("label", "onset_index", "indices", "disease"),
    [
        ("Tomato___Leaf_Mold", 2, [MOLD], "Leaf mold"),
        ("Olive___Peacock_spot", 2, [None], "Peacock spot"),
        ("other_disease", 2, [None], "Other disease"),
        ("Olive___healthy", None, [None], None),
        ("not_a_leaf", None, [], None),
    ],
)
def test_a_persons_label_counts_in_full(label, onset_index, indices, disease):
    for answer in (HEALTHY, BLIGHT):
        frames = [frame(HEALTHY, 1)] * 2 + [frame(answer, 0.1)] * 3
        found = folder(frames, labels=dict.fromkeys([2, 3, 4], label)).findings
        assert (found.onset and found.onset.index, found.disease) == (onset_index, disease)
        assert [(run.class_index, run.class_name, run.confidence) for run in found.segments] == [
            (HEALTHY, "Tomato___healthy", 1),
            *((index, label, 1) for index in indices),
        ]
        assert (found.model_confidence, found.needs_review) == (pytest.approx(1), False)


def test_a_weed_that_a_person_named_is_no_onset_and_no_recovery():
    well, sick, weed = frame(HEALTHY), frame(BLIGHT), {4: "other_plant"}
    assert folder([well] * 4 + [sick], labels=weed).findings.onset is None
    found = folder([well, well, sick, sick, well, sick], labels=weed).findings
    assert (found.onset.index, found.recovery, found.relapse) == (2, None, None)


def test_one_photo_that_a_person_calls_diseased_is_an_onset():
    found = folder([frame(HEALTHY)] * 60, labels={20: "Tomato___Leaf_Mold"}).findings
    assert (found.onset.index, found.recovery) == (20, 21)


@pytest.mark.parametrize(
    "names",
    [
        ["day.jpg", "day_1.png", "Day-3.jpg", "day4.jpg", "day4-2.jpg", "day 10.jpg"],
        ["week1.jpg", "wk2.jpg", "visit3.jpg"],
        ["before_1.jpg", "before2.jpg", "before 10.jpg", "later1.jpg", "later2.jpg"],
    ],
)
def test_names_are_ordered_as_people_number_them(names):
    series = folder([frame(HEALTHY)] * len(names), sorted(names))
    assert [photo.path for photo in series.photos] == names


@pytest.mark.parametrize(
    ("days", "order", "undated"),
    [
        ({0: 9, 1: 8, 3: 7, 4: 6}, [4, 3, 1, 0], [2]),
        ({0: 1, 1: 2, 2: 3, 3: 4}, [0, 1, 2, 3], [4]),
        ({0: 9, 4: 1}, [4, 0], [1, 2, 3]),
        ({0: 1, 4: 9}, [0, 1, 2, 3, 4], []),
    ],
)
def test_no_capture_time_is_discarded(days, order, undated):
    series = folder([frame(HEALTHY)] * 5, days=days)
    assert [photo.path for photo in series.photos] == [f"{n}.jpg" for n in order]
    assert series.undated == [f"{n}.jpg" for n in undated]
    assert series.flags == ["undated_photo"] * bool(undated)
    assert all(name in series.warnings[0] for name in series.undated)
