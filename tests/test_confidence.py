import math

import numpy as np
import pytest
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from leafcheck.confidence.entropy import (
    adjusted_confidence,
    confidence_label,
    entropy,
    entropy_confidence,
)
from leafcheck.confidence.params import CalibrationParams, LinearScore, ScopeScores
from leafcheck.confidence.pooling import pool
from leafcheck.confidence.scaling import logits_of, softmax
from leafcheck.confidence.verdict import decide
from leafcheck.confidence.weighing import calibrate
from tests.models import CLASSES

DEFAULTS = CalibrationParams()
WITH_SIGNALS = CalibrationParams(
    disease_score=LinearScore(weights={"sick": 1}),
    scope_scores=ScopeScores(
        not_a_leaf=LinearScore(weights={"object": 1}),
        other_plant=LinearScore(weights={"plant": 1}),
        other_disease=LinearScore(weights={"disease": 1}),
    ),
)
ORDINARY = {"sick": 5, "object": -20, "plant": -20, "disease": -20, "damage": 0}
UNIFORM, ONE_HOT = np.full(38, 1 / 38), np.eye(38)[30]
any_logits = arrays(np.float64, 38, elements=st.floats(-30, 30))


def peaked(label, height=15):
    return np.eye(38)[CLASSES.index_of(CLASSES.find(label))] * height


def belief(logits, **signals):
    rows = np.shape(logits)[:-1]
    values = {name: np.zeros(rows) + value for name, value in (ORDINARY | signals).items()}
    return calibrate(np.array(logits), values, WITH_SIGNALS, CLASSES)


def test_defaults_are_the_contracts():
    assert (DEFAULTS.temperature, DEFAULTS.confidence_high, DEFAULTS.confidence_medium) == (
        1.5,
        0.65,
        0.35,
    )
    assert np.flatnonzero(CLASSES.is_healthy).tolist() == [
        3,
        4,
        6,
        10,
        14,
        17,
        19,
        22,
        23,
        24,
        27,
        37,
    ]


@given(any_logits)
def test_temperature_one_is_softmax_and_two_is_flatter(logits):
    assert softmax(logits, 1) == pytest.approx(scipy.special.softmax(logits))
    assert entropy(softmax(logits, 2)) >= entropy(softmax(logits, 1)) - 1e-9
    if np.ptp(logits) > 0.1:
        assert softmax(logits, 2).min() > softmax(logits, 1).min()


def test_entropy_and_its_confidence_at_the_ends():
    assert (entropy(UNIFORM), entropy(ONE_HOT)) == pytest.approx((math.log(38), 0))
    assert (entropy_confidence(UNIFORM), entropy_confidence(ONE_HOT)) == pytest.approx((0, 1))


@given(any_logits)
def test_adjusted_is_the_blend(logits):
    p = softmax(logits)
    expected = 0.7 * p.max() + 0.3 * (1 - scipy.special.entr(p).sum() / math.log(38))
    assert adjusted_confidence(p, DEFAULTS) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("adjusted", "label"), [(0.7, "high"), (0.65, "high"), (0.4, "medium"), (0.2, "low")]
)
def test_labels(adjusted, label):
    assert confidence_label(adjusted, False, DEFAULTS) == label


def test_each_kind_of_answer_has_its_own_threshold():
    strict = CalibrationParams(confidence_high=0.9)
    assert confidence_label(0.7, True, DEFAULTS) == "medium"
    assert (confidence_label(0.8, True, strict), confidence_label(0.8, False, strict)) == (
        "high",
        "medium",
    )


def test_peaked_is_high_and_flat_is_low():
    assert (
        decide(calibrate(peaked("tomato late blight"), {}, DEFAULTS, CLASSES), DEFAULTS).label
        == "high"
    )
    assert decide(calibrate(np.zeros(38), {}, DEFAULTS, CLASSES), DEFAULTS).label == "low"


@given(any_logits)
def test_logits_and_their_softmax_agree(logits):
    direct, recovered = (
        calibrate(values, {}, DEFAULTS, CLASSES) for values in (logits, logits_of(softmax(logits)))
    )
    assert recovered.probabilities == pytest.approx(direct.probabilities)
    assert direct.disease == pytest.approx(direct.probabilities[~CLASSES.is_healthy].sum())


@given(any_logits, st.floats(-8, 8), st.floats(0, 1))
def test_with_no_disease_score_the_served_classes_keep_their_shares(logits, no_leaf, damage):
    params = WITH_SIGNALS.model_copy(update={"disease_score": None})
    signals = ORDINARY | {"object": no_leaf, "damage": damage}
    believed = calibrate(logits, {k: np.array(v) for k, v in signals.items()}, params, CLASSES)
    q = believed.out_of_scope
    assert believed.probabilities == pytest.approx((1 - q) * softmax(logits, 1.5) + q / 38)


@given(any_logits, st.floats(0, 1))
def test_scaling_to_a_chance_of_disease_leaves_the_plant_alone(logits, disease):
    before = calibrate(logits, {}, DEFAULTS, CLASSES)
    after, totals = before.with_disease(disease), CLASSES.outcomes.totals
    assert after.disease == pytest.approx(disease)
    assert totals(after.leaf).sum(axis=1) == pytest.approx(totals(before.leaf).sum(axis=1))
    assert before.with_disease(before.disease).leaf == pytest.approx(before.leaf)


@given(any_logits, st.floats(-8, 8), st.floats(-8, 8), st.floats(0, 1))
def test_every_answer_keeps_the_contract(logits, sick, no_leaf, damage):
    believed = belief(logits, sick=sick, object=no_leaf, damage=damage)
    decision, q = decide(believed, WITH_SIGNALS), believed.out_of_scope
    assert believed.probabilities.sum() == pytest.approx(1)
    assert believed.probabilities.min() >= q / 38
    assert believed.disease == pytest.approx(scipy.special.expit(sick))
    assert decision.reasons or decision.verdict != "uncertain"
    assert decision.label == "low" or "not_a_leaf" not in decision.reasons
    assert decision.label != "high" or "poor_photo" not in decision.reasons
    assert decision.verdict != "healthy" or (decision.label == "high" and believed.disease < 0.2)


@pytest.mark.parametrize(
    ("label", "height", "signals", "verdict", "reasons"),
    [
        ("tomato late blight", 15, {}, "diseased", []),
        ("tomato late blight", 5, {}, "diseased", []),
        ("tomato late blight", 15, {"sick": 0.5}, "uncertain", ["low_confidence"]),
        ("tomato healthy", 15, {"sick": -5}, "healthy", []),
        ("tomato healthy", 5, {"sick": -5}, "uncertain", ["low_confidence"]),
        ("tomato healthy", 15, {"sick": -1.3}, "uncertain", ["possible_early_symptoms"]),
        (
            "tomato healthy",
            15,
            {"sick": 0},
            "uncertain",
            ["possible_early_symptoms", "low_confidence"],
        ),
        ("blueberry healthy", 15, {}, "diseased", ["unfamiliar_symptoms"]),
        ("apple scab", 15, {"disease": 3}, "diseased", ["unfamiliar_symptoms"]),
        ("orange citrus greening", 15, {"sick": 1.5}, "uncertain", ["low_confidence"]),
        ("apple scab", 15, {"object": 1}, "uncertain", ["not_a_leaf"]),
        ("apple scab", 15, {"plant": 1}, "uncertain", ["unfamiliar_plant"]),
        ("apple scab", 15, {"damage": 0.9}, "uncertain", ["poor_photo"]),
    ],
)
def test_verdicts(label, height, signals, verdict, reasons):
    believed = belief(peaked(label, height), **signals)
    decision = decide(believed, WITH_SIGNALS)
    assert (decision.verdict, decision.reasons) == (verdict, reasons)


@given(any_logits, st.sampled_from([*CLASSES.plant_ids, "other"]))
def test_a_name_narrows_without_touching_health(logits, plant_id):
    before = belief(logits)
    after = before.naming(CLASSES.plant_index(plant_id), WITH_SIGNALS)
    others = [leaf.plant_id != plant_id for leaf in CLASSES.served]
    assert not after.served[others].any()
    assert (after.leaf.sum(), after.disease) == pytest.approx((1, before.disease))


def test_a_name_makes_no_confidence_from_nothing():
    named = belief(np.zeros(38)).naming(CLASSES.plant_index("blueberry"), WITH_SIGNALS)
    assert named.probabilities.max() < 0.5


def test_another_plants_disease_is_an_unfamiliar_problem_of_the_named_one():
    logits = peaked("tomato yellow leaf curl virus") + peaked("pepper bacterial spot", 12)
    decision = decide(belief(logits).naming(CLASSES.plant_index("pepper"), DEFAULTS), DEFAULTS)
    assert (decision.verdict, decision.reasons) == ("diseased", ["unfamiliar_symptoms"])
    assert decision.label != "high"


@given(any_logits, st.integers(2, 6))
def test_copies_of_a_photo_count_once(logits, copies):
    pooled = pool(belief([logits] * copies), np.ones((copies, 4)), WITH_SIGNALS)
    assert pooled.probabilities == pytest.approx(belief(logits).probabilities)


def test_different_photos_add_evidence_but_less_than_independent_ones():
    logits = peaked("tomato late blight", 5)
    pooled = pool(belief([logits] * 3), np.eye(3), WITH_SIGNALS).probabilities.max()
    assert belief(logits).probabilities.max() < pooled < belief(3 * logits).probabilities.max()


@pytest.mark.parametrize(
    ("tomatoes", "height", "disagree"), [(1, 9, True), (5, 9, False), (5, 15, True)]
)
def test_a_photo_must_be_surer_to_contradict_more_others(tomatoes, height, disagree):
    photos = belief([peaked("tomato late blight")] * tomatoes + [peaked("apple scab", height)])
    decision = decide(pool(photos, np.eye(tomatoes + 1), WITH_SIGNALS), WITH_SIGNALS)
    assert ("photos_disagree" in decision.reasons) == disagree


def test_one_sick_leaf_outweighs_healthy_ones():
    photos = belief(
        [peaked("tomato healthy")] * 5 + [peaked("tomato late blight")], sick=[-6] * 5 + [4]
    )
    decision = decide(pool(photos, np.eye(6), WITH_SIGNALS), WITH_SIGNALS)
    assert (decision.verdict, decision.class_index) == ("diseased", 30)
