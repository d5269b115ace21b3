"""The parts of training that need no torch."""

import numpy as np
import pytest
from app.classes import LABELS
from PIL import Image, ImageDraw

from training.photos import plantdoc_photos, plantvillage_photos, prepared_photos
from training.recipe import Mix
from training.samples import Sampler
from training.symptoms import heal


def test_the_public_sets_as_published(tmp_path):
    for name in (
        "village/raw/color/Apple___healthy/1.JPG",
        "village/raw/grayscale/Apple___healthy/1.JPG",
        "doc/train/Tomato Septoria leaf spot/a.jpg",
        "doc/train/Corn Gray leaf spot/a.jpg",
        "doc/test/Bell_pepper leaf spot/b.jpg",
    ):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    photos = plantvillage_photos(tmp_path / "village") + plantdoc_photos(tmp_path / "doc")
    assert [photo.label for photo in photos] == [3, 7, 32, 18]
    assert photos[-1].split == "test"


def test_samples_are_seeded_and_varied(data):
    sampler = Sampler([photo for photo in prepared_photos(data) if photo.split == "train"], Mix())
    samples = [sampler.draw(56, np.random.default_rng(seed)) for seed in [*range(60), 0]]
    assert samples[0].picture.tobytes() == samples[-1].picture.tobytes()
    assert {sample.picture.size for sample in samples} == {(56, 56)}
    assert len({LABELS[sample.labels[0]] for sample in samples}) > 15


def spotted_leaf():
    leaf = Image.new("RGB", (224, 224), (60, 140, 50))
    for x in range(20, 200, 45):
        for y in range(20, 200, 45):
            ImageDraw.Draw(leaf).ellipse((x, y, x + 16, y + 16), (130, 80, 40))
    return leaf


def brown_share(picture):
    red, green, _ = np.moveaxis(np.asarray(picture), 2, 0)
    return (red > green).mean()


def test_a_healed_leaf_is_green_all_over():
    healed = heal(spotted_leaf(), True, np.random.default_rng(0))
    assert np.abs(np.asarray(healed, int) - (60, 140, 50)).max() < 8


def test_a_thinned_leaf_keeps_some_lesions():
    sick = spotted_leaf()
    thinned = [heal(sick, False, np.random.default_rng(seed)) for seed in range(20)]
    shares = [brown_share(picture) for picture in thinned if picture]
    assert len(shares) > 5
    assert 0 < min(shares) <= max(shares) < brown_share(sick)


@pytest.mark.parametrize("dead_part", [(0, 0, 224, 224), (0, 0, 60, 224)])
def test_a_leaf_that_would_stay_brown_is_not_called_healed(dead_part):
    leaf = spotted_leaf()
    leaf.paste((130, 80, 40), dead_part)
    assert heal(leaf, True, np.random.default_rng(0)) is None
