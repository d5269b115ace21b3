"""The classes that a model's labels make, and what the service does with them."""

import json
import math

import pytest

from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import ModelError
from leafcheck.model.session import Model
from leafcheck.taxonomy.labels import describe
from tests.models import CLASSES, colour_graph, colour_model, coloured
from tests.running import leafcheck

CASSAVA = ["cbb", "cbsd", "cgm", "cmd", "healthy"]
GUIDE = {"cause": "A bacterium.", "symptoms": "Angular spots.", "tellTale": "Gum on the stems."}


@pytest.mark.parametrize(
    ("spelling", "index"),
    [
        ("Apple Scab", 0),
        ("Apple with Black Rot", 1),
        ("Cedar Apple Rust", 2),
        ("Healthy Cherry Plant", 6),
        ("Corn (Maize) with Cercospora and Gray Leaf Spot", 7),
        ("Corn___Cercospora_leaf_spot Gray_leaf_spot", 7),
        ("Healthy Corn (Maize) Plant", 10),
        ("Grape with Esca (Black Measles)", 12),
        ("Grape with Isariopsis Leaf Spot", 13),
        ("Orange with Citrus Greening", 15),
        ("Bell Pepper with Bacterial Spot", 18),
        ("Late blight on potato", 21),
        ("Tomato with Spider Mites or Two-spotted Spider Mite", 33),
        ("Tomato Yellow Leaf Curl Virus", 35),
    ],
)
def test_familiar_spellings(spelling, index):
    assert describe(spelling).class_name == CLASSES[index].class_name


@pytest.mark.parametrize(
    ("label", "plant_id", "disease_id", "name"),
    [
        ("Sweet_potato___leaf_curl", "sweet-potato", "leaf-curl", "Leaf curl"),
        ("Maize___Streak", "corn", "streak", "Streak"),
        ("Pepper_(black)___Healthy_leaf", "pepper-black", None, "Healthy"),
        ("Tea___unhealthy", "tea", "unhealthy", "Unhealthy"),
        ("Cafe\u0301___Roña", "café", "roña", "Roña"),
        ("धान___झुलसा", "धान", "झुलसा", "झुलसा"),
    ],
)
def test_ids_come_from_the_class_name(label, plant_id, disease_id, name):
    info = describe(label)
    assert (info.plant_id, info.disease_id, info.name) == (plant_id, disease_id, name)
    assert info.is_healthy == (disease_id is None)


def test_plantvillage_with_its_background_class(tmp_path):
    names = [leaf.class_name for leaf in CLASSES.served]
    labels = sorted([*names, "Background_without_leaves"])
    classes = Model(colour_model(tmp_path, labels)).classes
    assert classes.served == CLASSES.served
    assert [info.class_name for info in classes.outside] == ["not_a_leaf"]


def test_a_flat_answer_is_low_among_three_classes(tmp_path):
    labels = ["tomato healthy", "tomato late blight", "tomato early blight"]
    pipeline = Pipeline(colour_model(tmp_path, labels, colour_graph(3, sharpness=0)))
    answer = pipeline.diagnose([pipeline.observe("", coloured(0))])
    assert (answer.confidence.label, len(answer.predictions)) == ("low", 3)
    assert answer.calibration.entropy_confidence == pytest.approx(0)
    assert pipeline.params.max_entropy == math.log(3)


def test_some_of_plantvillages_classes_keep_their_guide(tmp_path):
    guided = Model(colour_model(tmp_path, ["apple healthy", "apple scab"])).wordings[""].classes
    assert [leaf.name for leaf in guided] == ["Apple scab", "Healthy"]
    assert {other.class_name for other in guided[0].guide.look_alikes} == {None}


def test_a_folder_has_its_own_names_and_advice_in_any_language(tmp_path, start_server):
    folder = colour_model(tmp_path / "model", ["Cassava___cbb", "apple scab", "cassava___healthy"])
    files = {
        "guide.json": {"cassava cbb": {"name": "Blight", "firstSteps": ["Prune."]}},
        "guide.sw.json": {
            "cassava cbb": {"name": "Baka {bakteria}", "plantName": "muhogo", "cause": "Bakteria"},
            "apple scab": {"name": "Kigaga"},
        },
    }
    for name, entries in files.items():
        (folder / name).write_text(json.dumps(entries))
    server = start_server("--model", folder)
    assert server.identify(coloured(0), lang="sw")["message"].startswith(
        "Baka {bakteria} on muhogo"
    )
    assert server.identify(coloured(0), lang="es")["predictions"][0]["name"] == "Blight"
    reply = server.client.get("/classes", headers={"Accept-Language": "sw-KE"})
    scab, blight, healthy = reply.json()
    assert (reply.headers["Content-Language"], healthy["plantName"]) == ("sw", "muhogo")
    assert (scab["name"], bool(scab["guide"]["symptoms"])) == ("Kigaga", True)
    assert (blight["guide"]["cause"], blight["guide"]["firstSteps"]) == ("Bakteria", [])
    assert "Kiswahili" in server.client.get("/").text


@pytest.mark.parametrize(
    ("name", "entry", "cause"),
    [("guide.json", {"firstStep": []}, "firstStep: Extra"), ("guide.old.json", {}, "a language")],
)
def test_a_guide_that_would_be_passed_over_is_an_error(tmp_path, name, entry, cause):
    folder = colour_model(tmp_path, ["apple healthy", "apple scab"])
    (folder / name).write_text(json.dumps({"apple scab": entry}))
    with pytest.raises(ModelError, match=cause):
        Pipeline(folder)


def test_health_and_labels_in_another_language(tmp_path):
    folder = colour_model(tmp_path, ["karat", "sehat"], plant="Jagung", healthy=["sehat"])
    classes = Model(folder).classes
    assert classes.is_healthy.tolist() == [False, True]
    assert [classes.index_of(classes.find(label)) for label in ("Karat", "jagung sehat")] == [0, 1]
    assert "nearest are: Jagung___karat" in classes.unknown_label("karrat")


@pytest.mark.parametrize(
    ("labels", "manifest", "cause"),
    [
        (CASSAVA, {}, "'cbb' names no plant"),
        (["Tea___Rust", "tea___rust"], {}, "more than once"),
        (["Tea___Rust", "Tea___"], {}, "a problem after"),
        (["Tea___Rust", "not_a_leaf"], {}, "At least two"),
        (CASSAVA, {"plant": "Cassava", "outside": ["cbd"]}, "'cbd' is not one of the labels"),
    ],
)
def test_wrong_labels_are_refused(tmp_path, labels, manifest, cause):
    with pytest.raises(ModelError, match=cause):
        Model(colour_model(tmp_path, labels, **manifest))


@pytest.fixture
def cassava(tmp_path):
    names = {"cbb": "Bacterial blight"}
    folder = colour_model(tmp_path / "model", CASSAVA, plant="Cassava", names=names)
    (folder / "guide.json").write_text(json.dumps({"cbb": GUIDE}))
    return folder


def test_the_service_follows_the_model(cassava, start_server):
    server = start_server("--model", cassava)
    classes = server.client.get("/classes").json()
    assert [leaf["diseaseId"] for leaf in classes] == [*CASSAVA[:4], None]
    assert GUIDE.items() <= classes[0]["guide"].items()
    assert classes[1]["guide"] is None

    sick = server.identify(coloured(0), plantId="cassava", topK="38")
    assert (sick["verdict"], len(sick["predictions"])) == ("diseased", 5)
    assert "bacterial blight" in sick["message"].lower()
    assert server.identify(coloured(4))["verdict"] == "healthy"
    assert "one of: cassava." in server.post("/identify", coloured(0), plantId="corn").text

    frames = server.post("/series", *map(coloured, (4, 4, 4, 3, 3, 3))).json()["frames"]
    scored = server.client.post("/series/score", json={"frames": frames}).json()
    assert scored["onset"]["index"] == 3
    frames[0]["probabilities"] = [1 / 38] * 38
    assert "there must be 5" in server.client.post("/series/score", json={"frames": frames}).text

    paths = server.client.get("/openapi.json").json()["paths"]
    for route in ("/identify", "/series"):
        assert "isn't covered, or cassava." in json.dumps(paths[route])


def test_evaluate_follows_the_model(cassava, tmp_path):
    for index, label in enumerate(CASSAVA):
        (tmp_path / "photos" / label).mkdir(parents=True)
        for copy in range(3):
            shown = 0 if copy == 0 else index
            (tmp_path / "photos" / label / f"{copy}.png").write_bytes(coloured(shown))
    result = leafcheck("evaluate", tmp_path / "photos", "--model", cassava, "--format", "json")
    evaluation = json.loads(result.stdout)
    assert evaluation["groups"][0]["figures"]["top1"]["value"] == pytest.approx(11 / 15)
    assert list(evaluation["perClass"]) == [f"Cassava___{label}" for label in CASSAVA]
    assert "near chance" not in result.stderr
