"""No message may contradict the reply that carries it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafcheck.confidence.params import LinearScore
from leafcheck.diagnosis.pipeline import Observation, Pipeline
from leafcheck.model.session import ModelOutput
from leafcheck.text.languages import CODES, language
from leafcheck.text.messages import SENTENCES
from leafcheck.text.situations import MessageKey
from tests.models import colour_model

SERVED = [
    *("Tomato___Late_blight", "Tomato___Early_blight", "Tomato___healthy"),
    *("Apple___Apple_scab", "Apple___healthy", "Blueberry___healthy", "Orange___Citrus_greening"),
    "Squash___Powdery_mildew",
]
OUTSIDE = ["Orange___healthy", "Tomato___Leaf_miner", "Rice___Blast", "Banana___healthy"]
UNNAMED = ["Tomato___other_disease", "Blueberry___other_disease", "Rice___other_disease"]
LABELS = [*SERVED, *OUTSIDE, *UNNAMED, "other_plant", "not_a_leaf"]
SICK, UNSURE, WELL = 5, -0.5, -5  # log-odds of disease


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    """Each photo is its logits by label, its log-odds of disease and, optionally, its damage."""
    pipeline = Pipeline(colour_model(tmp_path_factory.mktemp("model"), LABELS, outside=OUTSIDE))
    score = LinearScore(weights={"sick": 1})
    pipeline.params = pipeline.params.model_copy(update={"disease_score": score})
    classes = pipeline.classes

    def observed(row, name, heights, sick, damage=0):
        logits = np.zeros(len(LABELS))
        for label, height in heights.items():
            logits[classes.scored.index(classes.find(label))] = height
        output = ModelOutput(logits, {"sick": sick, "damage": damage}, np.eye(6)[row])
        return Observation(name or f"{row}.jpg", output, (0, 0, 1, 1), 0, 0)

    def answer(*photos, plant="", code="en", name=None):
        seen = [observed(row, name, *photo) for row, photo in enumerate(photos)]
        return pipeline.diagnose(seen, classes.plant_index(plant), language=language(code))

    return answer


BLIGHT, TOMATO, ORANGE = {SERVED[0]: 15}, {SERVED[2]: 15}, {SERVED[6]: 15}
BLIGHTS, OTHER = {SERVED[0]: 15, SERVED[1]: 15, SERVED[3]: 14}, {"other_plant": 15}
CASES = {
    "not_a_leaf": ([({"not_a_leaf": 15}, SICK)], ""),
    "poor_photo": ([(TOMATO, WELL, 1)], ""),
    "photos_disagree": ([(BLIGHT, SICK), (ORANGE, SICK)], ""),
    "uncovered_plant_diseased": ([(BLIGHT, SICK)], "other"),
    "uncovered_plant_no_symptoms": ([(TOMATO, WELL)], "rice"),
    "uncovered_plant": ([(TOMATO, UNSURE)], "other"),
    "no_symptoms_outside_class": ([({"Orange___healthy": 15}, WELL)], ""),
    "outside_plant_diseased": ([({"Rice___Blast": 15}, SICK)], ""),
    "outside_plant": ([({"Banana___healthy": 15}, WELL)], ""),
    "unfamiliar_plant_diseased": ([(OTHER, SICK)], ""),
    "unfamiliar_plant": ([(OTHER, WELL)], ""),
    "plant_mismatch_diseased": ([(BLIGHT, SICK)], "blueberry"),
    "plant_mismatch": ([(TOMATO, WELL)], "apple"),
    "healthy": ([(TOMATO, WELL)], "tomato"),
    "healthy_plant_assumed": ([(TOMATO, WELL)], ""),
    "outside_problem": ([({"Tomato___Leaf_miner": 15}, SICK)], ""),
    "unfamiliar_symptoms": ([({"Tomato___other_disease": 15}, SICK)], ""),
    "disease": ([(BLIGHT, SICK)], "tomato"),
    "disease_plant_assumed": ([(ORANGE, SICK)], ""),
    "disease_unsure": ([(BLIGHTS, SICK)], "tomato"),
    "disease_unsure_plant_assumed": ([(BLIGHTS, SICK)], ""),
    "possible_outside_problem": ([({"Tomato___Leaf_miner": 15}, 0.5)], ""),
    "possible_unfamiliar_symptoms": ([({"Tomato___other_disease": 15}, 0.5)], ""),
    "possible_early_symptoms": ([(TOMATO, UNSURE)], ""),
    "no_symptoms": ([({SERVED[2]: 15, SERVED[4]: 15}, WELL)], ""),
    "no_symptoms_no_healthy_class": ([({"Squash___Powdery_mildew": 15}, WELL)], "squash"),
    "probable_disease": ([(ORANGE, 1.5)], "orange"),
    "probable_disease_plant_assumed": ([(ORANGE, 1.5)], ""),
    "possible_disease": ([(ORANGE | {SERVED[0]: 14}, -0.1)], "orange"),
    "possible_disease_plant_assumed": (
        [({SERVED[0]: 15, SERVED[5]: 14.5, SERVED[4]: 14.5}, -0.1)],
        "",
    ),
}


def assert_one_distribution(reply):
    """Beyond the even share of out-of-scope, no class outweighs its state of health."""
    sick, even = (
        reply.disease_probability,
        reply.out_of_scope_probability / len(reply.probabilities),
    )
    for is_healthy, state in ((False, sick), (True, 1 - sick)):
        own = (one for one in reply.predictions if one.is_healthy == is_healthy)
        assert sum(one.probability - even for one in own) <= state + 1e-9
        if reply.outside_class and reply.outside_class.is_healthy == is_healthy:
            assert reply.outside_class.probability <= state + 1e-9
    assert sum(reply.probabilities) == pytest.approx(1)


def assert_true_to_its_numbers(reply, plant):
    """Reads the English, not the key, as a grower would."""
    said, sick, top = reply.message.lower(), reply.disease_probability, reply.predictions[0]
    refused = {"not_a_leaf", "poor_photo", "photos_disagree"} & set(reply.reasons)
    wrong_plant = {"unfamiliar_plant", "plant_mismatch"} & set(reply.reasons)
    assert_one_distribution(reply)
    assert ("no disease detected" in said) == (reply.verdict == "healthy")
    assert "no sign of disease" not in said or sick < 0.2
    assert "early symptoms" not in said or sick >= 0.2
    assert "possible_early_symptoms" not in reply.reasons or sick >= 0.2
    assert "could be healthy" not in said or sick < 0.5
    assert "probably diseased" not in said or sick >= 0.5
    assert "looks diseased" not in said or sick >= 0.7
    assert not (wrong_plant and sick >= 0.7 and not refused) or "looks diseased" in said
    assert reply.verdict != "diseased" or "uncertain" not in said
    assert "other disease" not in said
    if (outside := reply.outside_class) and outside.plant_id in ("orange", "tomato"):
        assert "covered plant" not in said
    assert "plant you named" not in said or plant
    assert not plant or not ("name it" in said or "assumes" in said or "looks like" in said)

    diagnosis = f"{top.name} on {top.plant_name}".lower()
    if said.startswith(diagnosis):
        assert (reply.verdict, reply.confidence.label) == ("diseased", "high")
        assert plant or f"assumes that the plant is {top.plant_name}" in said
    if "likeliest" in said or "or have" in said:
        assert diagnosis in said
        assert not refused | wrong_plant
        assert said.count(" on ") == said.count(f" on {plant}")
        assert plant or "the plant is a guess" in said
    if "resemblance" in said:
        assert reply.outside_class.plant_name in said.partition("not a diagnosis: ")[2]
        assert not ("diagnosis: healthy" in said and "diseased" in said)
    set_aside = [photo.filename for photo in reply.photos if not photo.used]
    if len(set_aside) < len(reply.photos):
        assert set_aside == [photo.filename for photo in reply.photos if photo.filename in said]


@pytest.mark.parametrize("key", MessageKey)
def test_each_message_has_its_situation_and_its_translations(answer, key):
    photos, plant = CASES[key]
    reply = answer(*photos, plant=plant)
    assert reply.message_key == key
    assert_true_to_its_numbers(reply, plant)
    assert len({answer(*photos, plant=plant, code=code).message for code in CODES}) == len(CODES)


def test_each_key_has_words_of_its_own():
    assert len(set(SENTENCES.values())) == len(MessageKey)


any_photo = st.tuples(
    st.dictionaries(st.sampled_from(LABELS), st.floats(2, 15), min_size=1, max_size=3),
    st.floats(-6, 6),
    st.sampled_from([0, 0, 0, 0.65, 1]),
)


@settings(max_examples=600)
@given(
    st.lists(any_photo, min_size=1, max_size=6),
    st.sampled_from(["", "", "tomato", "orange", "other", "rice"]),
)
def test_no_message_contradicts_its_reply(answer, photos, plant):
    assert_true_to_its_numbers(answer(*photos, plant=plant), plant)


@pytest.mark.parametrize(
    ("photos", "plant", "used", "verdict"),
    [
        ([(BLIGHT, SICK), (OTHER, SICK), (BLIGHT, SICK)], "", [1, 0, 1], "diseased"),
        ([(BLIGHT, SICK), (ORANGE, SICK)], "tomato", [1, 0], "diseased"),
        ([(TOMATO, WELL), (TOMATO, WELL), (OTHER, WELL)], "", [1, 1, 0], "healthy"),
        # One lucky photo of an uncovered plant is no diagnosis.
        ([(BLIGHT, SICK), (OTHER, SICK)], "", [1, 1], "uncertain"),
        ([(BLIGHT, SICK), (OTHER, SICK), (OTHER, SICK)], "tomato", [1, 1, 1], "uncertain"),
        # Nor is a plant healthy because its only sick leaf looks unfamiliar.
        ([(TOMATO, WELL), (TOMATO, WELL), (OTHER, SICK)], "tomato", [1, 1, 1], "uncertain"),
    ],
)
def test_a_doubtful_photo_is_set_aside_only_where_that_is_safe(
    answer, photos, plant, used, verdict
):
    reply = answer(*photos, plant=plant)
    assert ([photo.used for photo in reply.photos], reply.verdict) == (used, verdict)
    assert_true_to_its_numbers(reply, plant)


@pytest.mark.parametrize("plant", ["", "orange"])
def test_a_healthy_orange_leaf_is_no_other_plant(answer, plant):
    healthy = {"Orange___healthy": 15, SERVED[6]: 10}
    assert answer((healthy, UNSURE), plant=plant).reasons == ["low_confidence"]
    assert answer((healthy, WELL), plant=plant).message.startswith("No sign of disease.")
    both = answer((healthy, WELL), (ORANGE, SICK), plant=plant)
    assert ([photo.used for photo in both.photos], both.verdict) == ([True, True], "diseased")


@pytest.mark.parametrize("label", UNNAMED)
def test_an_unnamed_problem_gets_no_name(answer, label):
    reply = answer(({label: 15}, SICK))
    assert reply.outside_class is None
    assert reply.message_key in ("unfamiliar_symptoms", "unfamiliar_plant_diseased")


def test_photos_of_one_name_are_told_apart_by_number(answer):
    photos = (BLIGHT, SICK), (OTHER, SICK), (BLIGHT, SICK, 1)
    assert answer(*photos, plant="tomato", name="image.jpg").message == (
        "Late blight on tomato. A problem that this model doesn't cover can look the same. "
        "Set aside, as the plant is in doubt: #2 image.jpg. "
        "Set aside, as no clear leaf is shown: #3 image.jpg."
    )
