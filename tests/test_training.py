import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

pytest.importorskip("transformers", reason="needs the train extra: make .venv/.train")

import torch
from torch.nn import functional

from leafcheck.errors import InputError
from leafcheck.model.session import Model
from tests.running import leafcheck
from training.batches import Batches
from training.compose import tile
from training.export import finish
from training.finetune import finetune
from training.neighbours import NARROWNESS
from training.photos import Photo, prepared_photos
from training.published import plantdoc_photos, plantvillage_photos
from training.recipe import SHIPPED_RECIPE, Recipe
from training.run_folder import RunFolder
from training.samples import Sampler
from training.symptoms import discolour
from training.taxonomy import Taxonomy
from training.withering import wither

RECIPE = Recipe.read(SHIPPED_RECIPE)
SEEN_FARMS = ("plantvillage", "orchard", "tom2024")
OTHERS = ("rice", "things", "everyday", "pld")


@pytest.fixture(scope="module")
def few(data, tmp_path_factory):
    """A data folder with a photo or two of each apple and corn label, and of a few others."""
    folder, kinds = tmp_path_factory.mktemp("few"), defaultdict(list)
    with (data / "photos.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            if row["label"].startswith(("Apple", "Corn")) or row["source"] in OTHERS:
                kinds[row["split"], row["source"], row["label"]].append(row)
    rows = [row | {"path": data / row["path"]} for own in kinds.values() for row in own[:2]]
    with (folder / "photos.csv").open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    recipe = SHIPPED_RECIPE.read_text(encoding="utf-8").replace("batch = 24", "batch = 8")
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
    photos = (photo for photo in prepared_photos(folder) if photo.split == "train")
    return [photo for photo in photos if photo.source not in ("everyday", "pld")]


def test_the_command_writes_a_folder_that_can_be_evaluated(run):
    result = leafcheck("evaluate", run / "test.tsv", "--model", run / "model", "--format", "json")
    assert json.loads(result.stdout)["model"]["version"] == "trial"
    assert "Rice___Bacterial_blight" in Model(run / "model").manifest.outside
    assert (run / "model" / "examples.npz").exists()


def test_only_fair_sources_calibrate_and_imagenet_decides_nothing(few, run):
    """The fingerprint shows which photos were trained on."""
    RunFolder(run, Recipe.read(few / "recipe.toml").cut_to(2), training_photos(few))
    fair = [
        photo
        for photo in prepared_photos(few)
        if (photo.split == "calibration" and photo.source not in ("everyday", *SEEN_FARMS))
        or (photo.split, photo.source) == ("train", "pld")
    ]
    (fit,) = json.loads((run / "model" / "calibration.json").read_text())["fittedOn"]
    assert fit["photos"] == len(fair)
    assert len(np.load(run / "model" / "examples.npz")["labels"]) == len(training_photos(few))


def with_kept_patches(path):
    """The exported graph, also giving the positions of the patches that it kept."""
    model = onnx.load(path)
    chooser = next(node for node in model.graph.node if node.op_type == "TopK")
    model.graph.output.add().name = chooser.output[1]
    return onnxruntime.InferenceSession(model.SerializeToString())


@torch.no_grad()
def test_the_graph_agrees_with_the_network_on_every_photo(few, run, monkeypatch):
    photos, recipe = training_photos(few), Recipe.read(few / "recipe.toml").cut_to(2)
    sampler, settings = Sampler(photos, Taxonomy(photos), recipe), recipe.export
    assert settings.model_copy(update={"samples": RECIPE.export.samples}) == RECIPE.export
    folder = RunFolder(run, recipe, photos)
    network = finetune(sampler, recipe, folder.checkpoint)
    near = finish(network, sampler, recipe, folder.neighbours)
    session = with_kept_patches(folder.model / "model.onnx")
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # full precision

    for photo in photos:
        picture = np.array(photo.load(settings.size_px))[None]
        logits, _, embedding, cells, kept = map(torch.tensor, session.run(None, {"image": picture}))

        def keep_the_graphs(patches, kept=kept):
            """Rounding may swap patches that tie, and no others."""
            promise = torch.layer_norm(patches[0], [network.width]) @ network.chooser
            dropped = np.setdiff1d(range(len(promise)), kept)
            assert promise[dropped].max() - promise[kept].min() < 0.3 * promise.std()
            return kept[None], promise[kept][None]

        monkeypatch.setattr(network, "_choose", keep_the_graphs)
        expected = network(torch.tensor(picture).permute(0, 3, 1, 2) / 255)
        features = (expected.pooled - near.mean) / near.spread
        assert functional.cosine_similarity(embedding, features) > 0.8
        cosines = functional.normalize(embedding @ near.axes) @ near.centres.T
        vote = settings.neighbours_weight * (NARROWNESS * (cosines - 1)).exp() @ near.weights
        assert (logits - vote - expected.log_p).abs().max() < 0.2
        symptoms = cells.ravel()[kept].logit()
        assert (symptoms - expected.symptoms[0]).abs().max() < 0.15
        assert np.corrcoef(symptoms, expected.symptoms[0])[0, 1] > 0.98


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


@pytest.mark.parametrize("seed", range(5))
def test_a_withered_leaf_is_brown_and_narrower(seed):
    leaf = np.zeros((64, 64, 4), np.uint8)
    leaf[8:56, 8:56] = 60, 140, 50, 255
    dry = np.asarray(wither(Image.fromarray(leaf), np.random.default_rng(seed)))
    red, green, blue = dry[dry[..., 3] == 255][:, :3].T
    assert ((red >= green) & (green >= blue)).all()
    assert 0.05 < (dry[..., 3] > 0).mean() < 0.95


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
