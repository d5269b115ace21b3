import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("transformers", reason="needs the train extra: make .venv/.train")

import torch

from leafcheck.errors import InputError
from leafcheck.model.session import Model
from tests.running import leafcheck
from training.batches import Batches
from training.compose import tile
from training.network import Network
from training.photos import Photo, prepared_photos
from training.published import plantdoc_photos, plantvillage_photos
from training.recipe import SHIPPED_RECIPE, Recipe
from training.run_folder import RunFolder
from training.samples import Sampler
from training.symptoms import discolour
from training.taxonomy import Taxonomy

RECIPE = Recipe.read(SHIPPED_RECIPE)
AFTER_TRAINING = ("published_share", "symptom_offset", "neighbours_weight")
SMALLER = {
    "batch = 24": "batch = 8",
    "size_px = 182": "size_px = 70",
    "problem_scale = ": "problem_scale = 1 # ",
    **{f"{key} = ": f"{key} = 0 # " for key in AFTER_TRAINING},
}


@pytest.fixture(scope="module")
def few(data, tmp_path_factory):
    """A data folder with a photo or two of each apple and corn label, and of a few others."""
    folder, kinds = tmp_path_factory.mktemp("few"), defaultdict(list)
    with (data / "photos.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            if row["label"].startswith(("Apple", "Corn")) or row["source"] in ("rice", "everyday"):
                kinds[row["split"], row["source"], row["label"]].append(row)
    rows = [row | {"path": data / row["path"]} for own in kinds.values() for row in own[:2]]
    with (folder / "photos.csv").open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    recipe = SHIPPED_RECIPE.read_text(encoding="utf-8")
    for old, new in SMALLER.items():
        recipe = recipe.replace(old, new)
    (folder / "recipe.toml").write_text(recipe, encoding="utf-8")
    return folder


def train(few, steps=2):
    options = ["--data", few, "--recipe", few / "recipe.toml", "--run", few / "trial"]
    command = [sys.executable, "-m", "training", *options, "--steps", str(steps)]
    return subprocess.run(command, capture_output=True, text=True, cwd=SHIPPED_RECIPE.parents[1])


@pytest.fixture(scope="module")
def run(few):
    result = train(few)
    assert result.returncode == 0, result.stderr
    return few / "trial"


def training_photos(folder):
    return [photo for photo in prepared_photos(folder) if photo.split == "train"]


def test_the_command_writes_a_folder_that_can_be_evaluated(run):
    result = leafcheck("evaluate", run / "test.tsv", "--model", run / "model", "--format", "json")
    assert json.loads(result.stdout)["model"]["version"] == "trial"
    assert "Rice___Bacterial_blight" in Model(run / "model").manifest.outside
    assert (run / "model" / "examples.npz").exists()


def test_the_graph_agrees_with_the_network(few, run):
    photos, model = training_photos(few), Model(run / "model")
    network = Network(RECIPE.backbone, Taxonomy(photos)).eval()
    network.load_state_dict(torch.load(run / "checkpoint.pt")["weights"])
    network.kept_share = RECIPE.export.kept_share
    pictures = np.array([photo.load(model.framing.width) for photo in photos[::5]])
    with torch.no_grad():
        expected = network(torch.tensor(pictures).permute(0, 3, 1, 2) / 255)
    outputs = [model.run(picture) for picture in pictures]
    maps = np.array([output.symptoms.ravel() for output in outputs])
    symptoms = np.take_along_axis(maps, expected.kept.numpy(), axis=1)
    # Rounding can swap two patches that the chooser ties, so the typical photo is judged.
    pairs = zip(symptoms, expected.symptoms.sigmoid(), strict=True)
    agreement = [np.corrcoef(*pair)[0, 1] for pair in pairs]
    assert np.median(agreement) > 0.95
    assert np.abs([output.logits for output in outputs] - expected.log_p.numpy()).mean() < 0.05


def test_the_chooser_learns_and_the_last_weights_are_averaged(run):
    saved = torch.load(run / "checkpoint.pt")
    assert saved["mean"]["n_averaged"] == 1
    assert saved["mean"]["module.chooser"].any()


def test_tiles_cover_the_scene_and_the_first_is_largest():
    tiles = [Image.new("RGB", (112, 112), (level, 200, 0)) for level in (255, 0, 0, 0)]
    scene = np.asarray(tile(tiles, np.random.default_rng(0)))
    assert (scene[..., 1] == 200).all()
    assert 0.2 < scene[..., 0].mean() / 255 < 0.45


def test_another_recipe_does_not_resume_or_overwrite_a_run(few, run):
    before = (run / "checkpoint.pt").stat().st_mtime_ns
    result = train(few, steps=1)
    assert result.returncode == 2
    assert "Choose another --run" in result.stderr
    assert (run / "checkpoint.pt").stat().st_mtime_ns == before


def test_other_photos_do_not_resume_a_run(few, tmp_path):
    photos = training_photos(few)
    RunFolder(tmp_path, RECIPE, photos)
    RunFolder(tmp_path, RECIPE, photos)
    with pytest.raises(InputError):
        RunFolder(tmp_path, RECIPE, photos[1:])


def test_a_batch_is_decided_by_its_number(few):
    photos = training_photos(few)
    batches = Batches(Sampler(photos, Taxonomy(photos), RECIPE), RECIPE, RECIPE.phases[-1:] * 2)
    first, second, again = batches[0], batches[1], batches[0]
    assert torch.equal(first.pixels, again.pixels)
    assert not torch.equal(first.pixels, second.pixels)
    assert first.allowed.any(dim=1).all()


def test_a_vague_label_allows_every_class_that_it_may_mean():
    rust, blast, rice, weed, unnamed = photos = [
        Photo(Path(), "train", source, label, detail=detail)
        for source, label, detail in (
            ("farm", "Bean___Rust", ""),
            ("paddy", "other_plant", "Rice___Blast"),
            ("paddy", "other_plant", ""),
            ("verge", "other_plant", ""),
            ("farm", "other_disease", ""),
        )
    ]
    taxonomy = Taxonomy(photos)

    def allowed(photo):
        return set(np.array(taxonomy.names)[taxonomy.allowed(photo)])

    assert taxonomy.served == ["Bean___Rust"]
    assert (allowed(rust), allowed(blast)) == ({"Bean___Rust"}, {"Rice___Blast"})
    assert allowed(rice) == {"Rice___Blast", "Rice___healthy", "Rice___other_disease"}
    assert (allowed(weed), allowed(unnamed)) == ({"other_plant"}, {"Bean___other_disease"})


def test_discolouring_turns_foliage_and_spares_the_rest():
    picture = Image.new("RGB", (64, 64), (120, 120, 125))
    picture.paste((60, 140, 50), (0, 0, 32, 64))
    turned = np.asarray(discolour(picture, np.random.default_rng(0))[0])
    assert (turned[:, :32, 0] >= turned[:, :32, 1]).all()
    assert (turned[:, 32:] == (120, 120, 125)).all()


def test_the_public_sets_as_published(tmp_path):
    for name in (
        "village/raw/color/Apple___healthy/1.JPG",
        "village/raw/grayscale/Apple___healthy/1.JPG",
        "doc/train/Tomato Septoria leaf spot/a.jpg",
        "doc/test/Bell_pepper leaf spot/b.jpg",
    ):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    photos = plantvillage_photos(tmp_path / "village") + plantdoc_photos(tmp_path / "doc")
    assert [photo.label for photo in photos] == [
        "Apple___healthy",
        "Tomato___Septoria_leaf_spot",
        "Pepper,_bell___Bacterial_spot",
    ]
    assert photos[-1].split == "test"
