"""Classes that a model knows but doesn't serve."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from leafcheck.confidence.params import CalibrationParams, LinearScore, ScopeScores
from leafcheck.confidence.scaling import softmax
from leafcheck.confidence.weighing import calibrate
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import InputError, PhotoTooLargeError
from tests.models import COLOURS, colour_model, coloured
from tests.pictures import saved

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
    own = softmax(logits)
    assert belief.chances[:, :6] == pytest.approx(own[:, :6])
    assert belief.not_a_leaf == pytest.approx(own[:, 6])
    assert belief.out_of_scope == pytest.approx(own[:, 2:].sum(axis=1), abs=1e-9)


def test_a_calibration_may_weigh_one_kind(pipeline):
    scores = ScopeScores(not_a_leaf=LinearScore(bias=np.log(3), weights={"notALeaf": 1}))
    belief = calibrate(np.zeros(8), {}, CalibrationParams(scope_scores=scores), pipeline.classes)
    assert (belief.not_a_leaf, belief.out_of_scope) == pytest.approx((0.3, 0.8))


@pytest.mark.parametrize(("plant_id", "resembles"), [("other", None), ("RICE", "Rice___Blast")])
def test_a_plant_that_isnt_covered_can_be_named(pipeline, plant_id, resembles):
    plant = pipeline.classes.plant_index(plant_id)
    for index, key in ((0, "diseased"), (4, "diseased"), (1, "no_symptoms")):
        answer = pipeline.diagnose([pipeline.observe("", coloured(index))], plant)
        assert (answer.reasons, answer.confidence.label) == (["unfamiliar_plant"], "low")
        assert answer.message_key == f"uncovered_plant_{key}"
        assert "greening" not in answer.message
        named = answer.outside_class and answer.outside_class.class_name
        assert named == (resembles if index == 0 else None)


def test_an_unknown_plant_is_told_the_nearest_and_other(pipeline):
    with pytest.raises(InputError, match=r"nearest is 'tomato'\. Use 'other'"):
        pipeline.classes.plant_index("tomatoe")


@pytest.mark.parametrize("turn", [None, Image.Transpose.ROTATE_90])
def test_a_long_photo_is_seen_whole_and_its_sick_end_speaks(pipeline, turn):
    picture = Image.new("RGB", (900, 100), COLOURS[1])
    picture.paste(COLOURS[6], (0, 0, 225, 100))  # no leaf at one end
    picture.paste(COLOURS[4], (675, 0, 900, 100))
    seen = pipeline.observe("", saved(picture.transpose(turn) if turn else picture, "PNG"))
    assert pipeline.diagnose([seen]).predictions[0].class_name == LABELS[4]
    cells = np.rot90(seen.output.symptoms, -1) if turn else seen.output.symptoms
    assert (seen.box, cells.shape) == ((0, 0, 1, 1), (32, 128))
    assert cells[16, 16::32] == pytest.approx([1, 1 / 3, 1 / 3, 2 / 3])


def test_a_photo_that_is_longer_still_is_refused(pipeline):
    with pytest.raises(PhotoTooLargeError, match="at most 9 times as long"):
        pipeline.observe("", coloured(1, (901, 100)))
