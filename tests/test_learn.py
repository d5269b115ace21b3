import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import ModelError
from leafcheck.fitting.examples import Examples, write_examples
from leafcheck.model.farm import unit
from leafcheck.model.session import ModelOutput
from tests.models import colour_model, coloured
from tests.running import leafcheck

STORED = Path(__file__).parent / "stored" / "learnt-1"
RED, GREEN, BLUE, YELLOW = range(4)
LABELS = ["Tomato___healthy", "Tomato___Late_blight", "Rice___Blast", "not_a_leaf"]
FARM = {"Olive___Peacock_spot": (230, 40, 230), "Olive___healthy": (250, 40, 140)}


def paint(folder, colours, count=10, seed=0):
    rng = np.random.default_rng(seed)
    for label, colour in colours.items():
        (folder / label).mkdir(parents=True, exist_ok=True)
        for index in range(count):
            shade = np.clip(colour + rng.integers(-15, 16, 3), 0, 255)
            Image.new("RGB", (32, 32), tuple(shade)).save(folder / label / f"{seed}-{index}.png")
    return folder


def answer(folder, photo):
    pipeline = Pipeline(folder)
    data = photo.read_bytes() if isinstance(photo, Path) else photo
    return pipeline.diagnose([pipeline.observe("", data)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def model(tmp_path):
    return colour_model(tmp_path / "model", LABELS, outside=["Rice___Blast"])


@pytest.fixture
def learn(tmp_path, model):
    def run(photos, out="farm", start=model):
        return leafcheck("learn", photos, "--out", out, "--model", start, cwd=tmp_path)

    return run


@pytest.fixture(scope="module")
def olive(data, tmp_path_factory):
    """The shipped model, taught 20 photos a label, and a table of the other olive photos."""
    folder = tmp_path_factory.mktemp("olive")
    with (data / "photos.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["source"] == "olive"]
    rows.sort(key=lambda row: row["detail"])
    taught = [row for index, row in enumerate(rows) if index % 9 < 4]
    for name, chosen in (("taught", taught), ("rest", [row for row in rows if row not in taught])):
        lines = (f"{data / row['path']},{row['detail']}" for row in chosen)
        (folder / f"{name}.csv").write_text("\n".join(["path,label", *lines]))
    result = leafcheck("learn", "taught.csv", "--out", "farm", cwd=folder)
    assert "Use it with: leafcheck serve --model farm" in result.stderr
    return folder


def figures(*arguments):
    result = leafcheck("evaluate", *arguments, "--format", "json")
    found = json.loads(result.stdout)["groups"][0]["figures"]
    return {name: figure["value"] for name, figure in found.items()}


def test_a_new_crop_is_named_and_judged(olive):
    found = figures(olive / "rest.csv", "--model", olive / "farm")
    assert min(found["top1"], found["highRight"], found["healthyRight"]) >= 0.85
    assert min(found["labelledHigh"], found["healthyCalledHealthy"]) >= 0.6
    assert max(found["leavesRefused"], found["sickCalledHealthy"]) <= 0.1


def test_the_old_classes_are_not_forgotten(olive, data):
    plantdoc, model = data / "calibration" / "plantdoc", ("--model", olive / "farm")
    before, after = figures(plantdoc), figures(plantdoc, *model)
    for name in ("top1", "highRight", "healthyCalledHealthy"):
        assert after[name] >= before[name] - 0.03
    assert figures(data / "calibration" / "everyday", *model)["nonLeavesRefused"] >= 0.95


def test_an_outside_class_becomes_served(tmp_path, model, learn):
    assert answer(model, coloured(BLUE)).reasons == ["unfamiliar_plant"]
    before = contents(model)
    result = learn(paint(tmp_path / "photos", {"rice blast": (20, 20, 235)}))
    assert "Now served: Rice___Blast." in result.stdout
    assert "No rice leaf can be called healthy" in result.stderr
    assert contents(model) == before

    shutil.rmtree(model)
    found = answer(tmp_path / "farm", coloured(BLUE))
    assert (found.predictions[0].class_name, found.verdict, found.reasons) == (
        "Rice___Blast",
        "diseased",
        [],
    )
    assert answer(tmp_path / "farm", coloured(YELLOW)).reasons == ["not_a_leaf"]


def test_the_verdict_follows_what_was_learnt(tmp_path, model, learn):
    colours = {"Tomato___healthy": (60, 240, 110), "Tomato___Late_blight": (240, 60, 110)}
    healthy, sick = (tmp_path / f"{label}.png" for label in colours)
    for path, colour in zip((healthy, sick), colours.values(), strict=True):
        Image.new("RGB", (32, 32), colour).save(path)
    assert [answer(model, photo).verdict for photo in (healthy, sick)] == ["diseased", "healthy"]
    learn(paint(tmp_path / "photos", colours, count=20))
    verdicts = [answer(tmp_path / "farm", photo).verdict for photo in (healthy, sick)]
    assert verdicts == ["healthy", "diseased"]


def test_photos_unlike_the_farms_get_the_answers_that_they_had(tmp_path, model, learn):
    learn(paint(tmp_path / "photos", FARM))
    for colour in (GREEN, YELLOW):
        before, after = (answer(at, coloured(colour)) for at in (model, tmp_path / "farm"))
        assert (after.verdict, after.reasons) == (before.verdict, before.reasons)
        assert (after.out_of_scope_probability, after.disease_probability) == pytest.approx(
            (before.out_of_scope_probability, before.disease_probability), abs=1e-3
        )


def test_too_few_photos_are_counted_and_kept_for_the_next_run(tmp_path, learn):
    mite = {"Olive___Leaf_mite": (40, 230, 230)}
    photos = paint(tmp_path / "photos", mite, count=3)
    for copy in range(4):
        shutil.copy(
            photos / "Olive___Leaf_mite" / "0-0.png", photos / "Olive___Leaf_mite" / f"{copy}.png"
        )
    refused = learn(photos)
    assert (refused.returncode, (tmp_path / "farm").exists()) == (2, False)
    for result in (refused, learn(paint(photos, FARM))):
        assert (
            "Olive___Leaf_mite has too few different photos to be learnt: 3, and 5" in result.stderr
        )
    assert "Olive___Leaf_mite" not in Pipeline(tmp_path / "farm").classes.labels

    more = paint(tmp_path / "more", mite, count=2, seed=1)
    assert "Now served: Olive___Leaf_mite." in learn(more, "farm-2", tmp_path / "farm").stdout
    assert {*FARM, *mite} <= set(Pipeline(tmp_path / "farm-2").classes.labels)


def test_a_second_run_replaces_the_first_but_loses_nothing(tmp_path, model, learn):
    photos, farm = paint(tmp_path / "photos", FARM), tmp_path / "farm"
    learn(photos)
    (farm / "notes.txt").write_text("mine")
    first = contents(farm)
    for result, cause in (
        (learn(paint(tmp_path / "others", FARM, seed=1)), "would forget them"),
        (learn(photos, "farm", farm), "the model to learn from"),
        (learn(photos, model), "the model to learn from"),
        (learn(photos, "photos"), "holds other files"),
    ):
        assert result.returncode == 2
        assert cause in result.stderr
    assert contents(farm) == first

    assert learn(paint(photos, FARM, seed=2)).returncode == 0
    assert contents(farm).keys() == first.keys()
    assert Pipeline(farm).params.fitted_on[-1].photos == 40


def test_it_says_when_nothing_was_gained(tmp_path, learn):
    result = learn(paint(tmp_path / "photos", {LABELS[0]: (235, 20, 20), LABELS[1]: (20, 235, 20)}))
    assert "Nothing was gained" in result.stderr
    assert "Use it with" not in result.stderr


def test_stored_examples_are_used_unless_they_are_another_models(tmp_path, model, learn):
    near = paint(tmp_path / "near", {LABELS[0]: (235, 20, 20)})
    wide = {f"Olive___Race_{index}": (235, 20, 90 + 70 * index) for index in range(3)}
    fingerprint = Pipeline(model).model.fingerprint
    write_examples(model, [(path, LABELS[0]) for path in near.glob("*/*")])
    assert Pipeline(model).model.fingerprint == fingerprint
    learn(paint(tmp_path / "photos", wide))
    assert len(Pipeline(tmp_path / "farm").model.farm.rivals) == 10
    assert answer(tmp_path / "farm", coloured(RED)).verdict == "healthy"

    colour_model(model, LABELS)
    assert "made with another model" in learn(tmp_path / "photos", "farm-2").stderr
    assert not len(Pipeline(tmp_path / "farm-2").model.farm.rivals)


def test_near_duplicates_and_given_groups_stay_together():
    rng = np.random.default_rng(0)
    embeddings = unit(rng.normal(size=(30, 128)))
    embeddings[1] = embeddings[0] + 0.1 * embeddings[1]
    photos = Examples.of(["a"] * 30, [ModelOutput(row, {}, row) for row in embeddings])
    photos = Examples(**vars(photos) | {"groups": np.array(["", "x", "x"] + [""] * 27)})
    assert photos.duplicate_groups().tolist() == [0, 0, 0, *range(3, 30)]


def test_format_1_opens_and_can_be_taught_more(tmp_path, learn):
    """Never edit the stored folder."""
    photo = next(paint(tmp_path / "photos", FARM, count=1, seed=5).glob("*Peacock*/*"))
    found = answer(STORED, photo)
    assert (found.predictions[0].class_name, found.verdict) == ("Olive___Peacock_spot", "diseased")
    assert found.probabilities == pytest.approx([4e-06, 8.7e-05, 0.999887, 2.2e-05], abs=1e-5)
    assert learn(tmp_path / "photos", "farm", STORED).returncode == 0
    taught = Pipeline(tmp_path / "farm")
    assert (taught.params.fitted_on[-1].photos, len(taught.model.farm.rivals)) == (22, 10)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "upgrade leafcheck"),
        ({"fingerprint": "0"}, "another model"),
        ({"weights": np.zeros((1, 1))}, "damaged"),
        (None, "damaged"),
    ],
)
def test_a_broken_folder_names_the_cause(tmp_path, change, cause):
    path = shutil.copytree(STORED, tmp_path / "farm") / "learnt.npz"
    if change:
        np.savez(path, **dict(np.load(STORED / path.name)) | change)
    else:
        path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ModelError, match=cause):
        Pipeline(path.parent)
