"""Classes that a model knows but doesn't serve."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from leafcheck.confidence.belief import calibrate
from leafcheck.confidence.params import CalibrationParams, LinearScore, ScopeScores
from leafcheck.confidence.scaling import softmax
from leafcheck.diagnosis.pipeline import Pipeline
from tests.models import colour_model, coloured

LABELS = [
    "Rice___Blast",
    "Tomato___healthy",
    "Tomato___Leaf_miner",
    "Orange___healthy",
    "Orange___Haunglongbing_(Citrus_greening)",
    "Tomato___other_disease",
    "Background_without_leaves",
    "other_plant",
]


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    outside = [LABELS[0], LABELS[2], LABELS[3]]
    return Pipeline(colour_model(tmp_path_factory.mktemp("model"), LABELS, outside=outside))


def diagnose(pipeline, *indices):
    return pipeline.diagnose([pipeline.observe("", coloured(index)) for index in indices])


@pytest.mark.parametrize(
    ("index", "verdict", "reason", "is_named"),
    [
        (0, "uncertain", "unfamiliar_plant", True),
        (2, "diseased", "unfamiliar_symptoms", True),
        (3, "uncertain", "low_confidence", True),
        (5, "diseased", "unfamiliar_symptoms", False),
        (6, "uncertain", "not_a_leaf", False),
        (7, "uncertain", "unfamiliar_plant", False),
    ],
)
def test_each_kind_is_told_apart(pipeline, index, verdict, reason, is_named):
    for answer in (diagnose(pipeline, index), diagnose(pipeline, index, index)):
        assert (answer.verdict, answer.reasons) == (verdict, [reason])
        assert answer.out_of_scope_probability > 0.99
        assert len(answer.probabilities) == 2
        named = answer.outside_class and answer.outside_class.class_name
        assert named == (LABELS[index] if is_named else None)


def test_a_served_class_is_answered(pipeline):
    answer = diagnose(pipeline, 1)
    assert (answer.verdict, answer.outside_class) == ("healthy", None)
    assert answer.predictions[0].class_name == LABELS[1]


def test_a_labelled_outside_class_counts_as_its_kind(pipeline):
    classes = pipeline.classes
    labels = ("rice blast", "tomato leaf miner", "apple scab", "tomato late blight")
    kinds = [classes.labels[classes.index_of(classes.find(label))] for label in labels]
    assert kinds == ["other_plant", "other_disease"] * 2


@given(arrays(np.float64, (2, 8), elements=st.floats(-20, 20)))
def test_unfitted_chances_are_the_models_own(pipeline, logits):
    belief = calibrate(logits, {}, CalibrationParams(temperature=1), pipeline.classes)
    assert belief.outside == pytest.approx(softmax(logits)[:, 2:])
    assert belief.out_of_scope == pytest.approx(belief.outside.sum(axis=1), abs=1e-9)


def test_a_calibration_may_weigh_one_kind(pipeline):
    scores = ScopeScores(not_a_leaf=LinearScore(bias=np.log(3), weights={"notALeaf": 1}))
    belief = calibrate(np.zeros(8), {}, CalibrationParams(scope_scores=scores), pipeline.classes)
    assert (belief.not_a_leaf, belief.other_plant) == pytest.approx((0.3, 0.3))


def test_the_symptom_map_and_its_box(pipeline):
    seen = pipeline.observe("", coloured(6, (900, 100)))
    assert seen.output.symptoms == pytest.approx(np.ones((32, 32)))
    assert seen.box == pytest.approx((0.375, 0, 0.625, 1))
