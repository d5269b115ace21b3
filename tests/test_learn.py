import csv
import json
import shutil
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from leafcheck.cli.learning import learn_into
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import InputError, ModelError
from leafcheck.fitting import learnt_folder
from leafcheck.fitting.examples import Examples, write_examples
from leafcheck.fitting.labels import Reading, checksum
from leafcheck.model import SHIPPED_MODEL
from leafcheck.model.farm import unit
from leafcheck.model.session import ModelOutput
from leafcheck.settings import Settings
from tests.models import colour_model, coloured
from tests.pictures import saved
from tests.running import leafcheck
from tests.test_messages import assert_one_distribution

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
    assert "With each problem left out in turn" in result.stdout
    assert "Other photos are hardly changed" in result.stdout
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


def teach(olive, name, leave_out):
    rows = (olive / "taught.csv").read_text().splitlines()
    kept = (row for row in rows if not row.endswith(leave_out))
    (olive / f"{name}.csv").write_text("\n".join(kept))
    leafcheck("learn", f"{name}.csv", "--out", name, cwd=olive)
    return figures(olive / "rest.csv", "--model", olive / name)


@pytest.mark.parametrize("untaught", [("mite",), ("mite", "spot")], ids=["one", "all"])
def test_a_problem_that_nobody_taught_is_unfamiliar(olive, untaught):
    found = teach(olive, f"without-{len(untaught)}", untaught)
    assert found["otherDiseasesHigh"] <= 0.1
    assert found["otherDiseasesHealthy"] <= 0.04
    assert found["labelledHigh"] >= 0.6


def test_taught_photos_and_their_resized_copies_judge_nothing(olive, tmp_path):
    taught, rest = ((olive / f"{name}.csv").read_text().splitlines() for name in ("taught", "rest"))
    path, label = taught[1].split(",")
    Image.open(path).resize((120, 90)).save(tmp_path / "small.jpg", quality=70)
    table, model = tmp_path / "labels.csv", ("--model", olive / "farm")
    table.write_text("\n".join([*taught[:4], f"small.jpg,{label}"]))
    refused = leafcheck("calibrate", table, *model, "--out", tmp_path / "farm.json")
    assert (refused.returncode, "taught all of these" in refused.stderr) == (2, True)
    table.write_text("\n".join([*taught[:4], f"small.jpg,{label}", *rest[1:3]]))
    found = json.loads(leafcheck("evaluate", table, *model, "--format", "json").stdout)
    assert found["photos"] == 2
    assert found["skipped"] == ["Photos left out because the model was taught them: 4."]


def test_an_ordinary_export_of_varied_photos_harms_no_others(data, tmp_path):
    plantdoc = data / "calibration" / "plantdoc"
    halves = [[], []]
    for count, folder in enumerate(sorted(plantdoc.iterdir())):
        for at, photo in enumerate(sorted(folder.iterdir())[:9]):
            halves[at > count % 7].append(f'"{photo}","{folder.name}"')
    for name, rows in zip(("export", "others"), halves, strict=True):
        (tmp_path / f"{name}.csv").write_text("\n".join(["path,label", *rows]))
    result = leafcheck("learn", "export.csv", "--out", "farm", cwd=tmp_path)
    assert "Left out, as they made their own photos no better" in result.stderr
    before = figures(tmp_path / "others.csv")
    after = figures(tmp_path / "others.csv", "--model", tmp_path / "farm")
    assert after["labelledHigh"] >= before["labelledHigh"] - 0.03


def test_the_old_classes_are_not_forgotten(olive, data):
    plantdoc, model = data / "calibration" / "plantdoc", ("--model", olive / "farm")
    before, after = figures(plantdoc), figures(plantdoc, *model)
    for name in ("top1", "highRight", "healthyCalledHealthy"):
        assert after[name] >= before[name] - 0.03
    assert figures(data / "calibration" / "things", *model)["nonLeavesRefused"] >= 0.95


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


@pytest.mark.parametrize("name", ["learnt-1", "learnt-2"])
def test_a_learnt_model_has_one_distribution_too(name):
    pipeline, rng = Pipeline(STORED.with_name(name)), np.random.default_rng(0)
    colours = (np.array(list(FARM.values()) * 15) + rng.normal(0, 30, (30, 3))).clip(0, 255)
    pictures = (Image.new("RGB", (32, 32), tuple(colour)) for colour in colours.astype(int))
    seen = [pipeline.observe("", saved(picture, "PNG")) for picture in pictures]
    for start, plant_id in product(range(24), ("", "olive", "tomato", "other")):
        photos = seen[start : start + 1 + start % 6]
        assert_one_distribution(pipeline.diagnose(photos, pipeline.classes.plant_index(plant_id)))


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


def test_a_new_crop_keeps_the_indices_of_the_others(tmp_path, learn):
    photos = paint(tmp_path / "photos", FARM)
    learn(photos)
    before = Pipeline(tmp_path / "farm").classes.served
    more = {"Almond___Rust": (40, 230, 230), "Apple___Apple_scab": (240, 240, 240)}
    learn(paint(tmp_path / "more", more), "continued", tmp_path / "farm")
    learn(paint(photos, more))
    for folder in ("continued", "farm"):
        after = Pipeline(tmp_path / folder).classes.served
        assert (after[: len(before)], len(after)) == (before, len(before) + 2)


def test_disputed_labels_are_listed_for_review(tmp_path, learn):
    photos = paint(tmp_path / "photos", FARM)
    spot, healthy = FARM
    wrong = (photos / spot / "0-0.png").rename(photos / healthy / "=wrong.png")
    assert "import farm/disputed.tsv on the review page" in learn(photos).stderr
    with (tmp_path / "farm" / "disputed.tsv").open() as file:
        table = csv.DictReader(file, dialect="excel-tab")
        rows = {(tmp_path / "farm" / row.pop("path")).resolve(): row for row in table}
    assert list(rows[wrong].values()) == [healthy, spot, "disputed", checksum(wrong)]
    assert len(rows) <= 3  # it also misleads the fits that judge its nearest neighbours


def learn_here(out, photos, model):
    learn_into(out, photos, Reading(takes_new_labels=True), Settings(model=model))


def test_of_two_runs_at_once_the_later_refuses_to_lose_a_lesson(tmp_path, model, monkeypatch):
    ours, theirs = (paint(tmp_path / f"photos-{seed}", FARM, seed=seed) for seed in (0, 1))
    write = learnt_folder.write

    def overtaken(*arguments):
        monkeypatch.undo()
        learn_here(tmp_path / "farm", theirs, model)
        write(*arguments)

    monkeypatch.setattr(learnt_folder, "write", overtaken)
    with pytest.raises(InputError, match="would forget them"):
        learn_here(tmp_path / "farm", ours, model)
    assert Pipeline(tmp_path / "farm").params.fitted_on[-1].source == theirs.name


def test_an_interruption_at_any_file_leaves_a_whole_model(tmp_path, model, monkeypatch):
    photos, farm, copy = paint(tmp_path / "photos", FARM), tmp_path / "farm", shutil.copyfile
    learn_here(farm, photos, model)
    paint(photos, FARM, seed=1)
    taught = set()
    for left in range(9):
        trial, allowed = shutil.copytree(farm, tmp_path / f"trial-{left}"), iter(range(left))

        def interrupted(source, target, allowed=allowed, **options):
            if next(allowed, None) is None:
                Path(target).write_bytes(b"half")
                raise KeyboardInterrupt
            return copy(source, target, **options)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(shutil, "copyfile", interrupted)
            learn_here(trial, photos, model)
        taught.add(Pipeline(trial).params.fitted_on[-1].photos)
    assert taught == {20, 40}
    learn_here(tmp_path / "trial-3", photos, model)
    assert not (tmp_path / "trial-3" / ".incoming").exists()


@pytest.mark.parametrize("name", ["calibration.json", "base/calibration.json"])
def test_a_missing_calibration_is_an_error(tmp_path, name):
    (shutil.copytree(STORED, tmp_path / "farm") / name).unlink()
    with pytest.raises(ModelError, match="is missing"):
        Pipeline(tmp_path / "farm")


def test_an_older_base_is_pointed_out(tmp_path, learn):
    name = json.loads((SHIPPED_MODEL / "manifest.json").read_text())["name"]
    old = colour_model(tmp_path / "old", LABELS, name=name, version="2")
    photos = paint(tmp_path / "photos", FARM)
    learn(photos, start=old)
    result = leafcheck("identify", next(photos.glob("*/*")), "--model", tmp_path / "farm")
    assert "was learnt on model 2" in result.stderr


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
    assert len(Pipeline(tmp_path / "farm").model.learnt.farm.rivals) == 10
    assert answer(tmp_path / "farm", coloured(RED)).verdict == "healthy"

    colour_model(model, LABELS)
    assert "made with another model" in learn(tmp_path / "photos", "farm-2").stderr
    assert not len(Pipeline(tmp_path / "farm-2").model.learnt.farm.rivals)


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
    chances = np.exp(Pipeline(STORED).observe("", photo.read_bytes()).output.logits)
    spread = chances[:4] + chances[4:].sum() / 4  # before the sick ones are scaled to their chance
    assert spread == pytest.approx([4e-06, 8.7e-05, 0.999887, 2.2e-05], abs=1e-5)
    assert found.disease_probability == pytest.approx(0.7511, abs=1e-3)
    assert learn(tmp_path / "photos", "farm", STORED).returncode == 0
    taught = Pipeline(tmp_path / "farm")
    assert (taught.params.fitted_on[-1].photos, len(taught.model.learnt.farm.rivals)) == (22, 10)


def test_format_2_opens_with_its_calibration():
    """Never edit the stored folder."""
    folder = STORED.with_name("learnt-2")
    written = json.loads((folder / "calibration.json").read_text())
    assert Pipeline(folder).params.model_dump(mode="json") == written | {"maxEntropy": np.log(4)}
    for colour, expected in json.loads((folder / "answers.json").read_text()):
        found = answer(folder, saved(Image.new("RGB", (32, 32), tuple(colour)), "PNG"))
        assert found.probabilities == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "upgrade leafcheck"),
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
