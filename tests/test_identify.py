"""The shipped model's answers, over HTTP."""

import csv
import math

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from tests.pictures import PICTURE, saved


@pytest.fixture
def sick(photos):
    return photos("plantvillage", "Grape___Black_rot")


@pytest.fixture
def healthy(photos):
    return photos("plantvillage", "Grape___healthy")


def test_a_known_disease_is_high(server, sick):
    answer = server.identify(sick[0])
    top = answer["predictions"][0]
    assert (answer["verdict"], answer["confidence"]["label"]) == ("diseased", "high")
    assert (top["className"], top["plantId"], top["diseaseId"]) == (
        "Grape___Black_rot",
        "grape",
        "black-rot",
    )
    assert answer["message"].startswith("Black rot on grape. This assumes that the plant is grape")
    assert len(answer["predictions"]) == 5


def test_a_healthy_leaf(server, healthy):
    answer = server.identify(healthy[0])
    assert (answer["verdict"], answer["predictions"][0]["diseaseId"]) == ("healthy", None)


def test_every_figure_comes_from_one_distribution(server, photos):
    answer = server.identify(photos("plantdoc", "Tomato___Late_blight")[0], topK="38")
    p = np.array([prediction["probability"] for prediction in answer["predictions"]])
    entropy = -(p * np.log(p)).sum()
    assert p.tolist() == sorted(answer["probabilities"], reverse=True)
    assert (p.sum(), answer["confidence"]["raw"]) == pytest.approx((1, p[0]))
    assert (
        answer["confidence"]["entropy"]
        == answer["calibration"]["entropy"]
        == pytest.approx(entropy)
    )
    assert answer["confidence"]["adjusted"] == pytest.approx(
        0.7 * p[0] + 0.3 * (1 - entropy / math.log(38))
    )
    assert p[-1] >= answer["outOfScopeProbability"] / 38


@pytest.mark.parametrize(
    "picture",
    [
        PICTURE,
        *(saved(Image.new("RGB", (300, 300), colour)) for colour in ("white", "black", "green")),
        saved(Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8))),
        saved(Image.new("RGB", (1, 1), "green"), "PNG"),
    ],
    ids=["colours", "white", "black", "green", "noise", "one pixel"],
)
def test_an_unrelated_picture_is_low(server, picture):
    for hint in ("", "blueberry"):
        answer = server.identify(picture, plantId=hint)
        assert (answer["verdict"], answer["confidence"]["label"]) == ("uncertain", "low")
        assert {"not_a_leaf", "poor_photo"} & set(answer["reasons"])


def test_a_hopeless_photo_gets_advice(server, sick):
    leaf = Image.open(sick[0])
    for spoilt in (
        leaf.filter(ImageFilter.GaussianBlur(9)),
        ImageEnhance.Brightness(leaf).enhance(0.02),
    ):
        assert "poor_photo" in server.identify(saved(spoilt))["reasons"]


@pytest.mark.parametrize(
    "file_format", ["JPEG", "PNG", "WEBP", "HEIC", "AVIF", "TIFF", "BMP", "GIF"]
)
def test_the_same_leaf_however_it_was_saved(server, sick, file_format):
    answer = server.identify(("wrong.txt", saved(Image.open(sick[0]), file_format), "text/plain"))
    assert answer["message"].startswith("Black rot on grape.")


def test_the_same_photo_six_times_is_no_surer(server, photos):
    photo = photos("plantdoc", "Tomato___Late_blight")[0]
    assert server.identify(*[photo] * 6)["probabilities"] == pytest.approx(
        server.identify(photo)["probabilities"]
    )


def test_a_non_leaf_is_set_aside_and_named(server, sick, photos):
    answer = server.identify(
        ("<cat> ü.jpg", photos("everyday", "not_a_leaf")[0].read_bytes()), sick[0]
    )
    assert [photo["used"] for photo in answer["photos"]] == [False, True]
    assert answer["verdict"] == "diseased"
    assert "<cat> ü.jpg" in answer["message"]


def test_different_plants_disagree(server, sick, photos):
    answer = server.identify(*sick[:3], photos("plantvillage", "Corn_(maize)___Common_rust_")[0])
    assert answer["reasons"] == ["photos_disagree"]
    assert answer["confidence"]["label"] != "high"


def test_one_sick_leaf_among_healthy_ones(server, sick, healthy):
    assert server.identify(*healthy[:5], sick[0])["message"].startswith("Black rot on grape.")


def test_hints(server, sick):
    assert server.identify(sick[0], plantId=" GRAPE")["message"] == (
        "Black rot on grape. A problem that this model doesn't cover can look the same."
    )
    wrong = server.identify(sick[0], plantId="soybean")
    assert (wrong["verdict"], wrong["reasons"]) == ("uncertain", ["plant_mismatch"])
    assert wrong["confidence"]["label"] == "low"


def test_a_series_and_its_rescoring(server, sick, healthy):
    series = server.post("/series", *healthy[:3], *sick[:3], rule="peak", window="").json()
    assert (series["onset"]["index"], series["diseasedFrames"], series["needsReview"]) == (
        3,
        [3, 4, 5],
        False,
    )
    assert series["onset"]["confidence"] == series["onset"]["peak"]
    assert (
        server.client.post(
            "/series/score", json={"frames": series["frames"], "rule": "peak"}
        ).json()
        == series
    )

    replies = [server.identify(photo) for photo in (healthy[0], sick[0], sick[1])]
    rescored = server.client.post(
        "/series/score", json={"frames": replies, "seriesThreshold": 1}
    ).json()
    assert (rescored["onset"]["index"], rescored["needsReview"]) == (1, True)


def tinted(photo, tint):
    """Its greens, in another colour."""
    pixels = np.asarray(Image.open(photo).convert("RGB"), float)
    green = pixels[..., 1:2]
    is_green = green > pixels[..., ::2].mean(2, keepdims=True) + 3
    return saved(
        Image.fromarray(np.where(is_green, green * tint, pixels).clip(0, 255).astype("u1"))
    )


@pytest.mark.parametrize("tint", [(1.3, 1.15, 0.35), (0.95, 0.65, 0.35)], ids=["yellow", "brown"])
def test_a_yellowed_or_dead_leaf_is_not_healthy(server, healthy, photos, tint):
    for photo in (*healthy[:3], *photos("challenger", "Corn_(maize)___healthy")[:5]):
        assert server.identify(tinted(photo, tint))["verdict"] != "healthy"


@pytest.mark.parametrize("tone", [(128, 128, 128), (160, 120, 80)], ids=["grey", "sepia"])
def test_a_photo_with_no_colour_is_poor(server, sick, healthy, photos, tone):
    for photo in (*sick[:3], *healthy[:3], *photos("plantdoc", "Apple___healthy")[:5]):
        answer = server.identify(
            saved(ImageOps.colorize(Image.open(photo).convert("L"), "black", "white", tone))
        )
        assert (answer["verdict"], answer["reasons"]) == ("uncertain", ["poor_photo"])
        assert "colour" in answer["message"]


def test_a_sepia_photo_with_clipped_highlights_is_never_healthy(server, photos):
    sepia = (0.393, 0.769, 0.189, 0, 0.349, 0.686, 0.168, 0, 0.272, 0.534, 0.131, 0)  # as in CSS
    labels = ("Apple___healthy", "Grape___healthy", "Peach___healthy", "Raspberry___healthy")
    for photo in (one for label in labels for one in photos("plantvillage", label)):
        toned = Image.open(photo).convert("RGB").convert("RGB", sepia)
        assert server.identify(saved(toned))["verdict"] != "healthy"


def test_a_dead_leaf_is_never_healthy_and_its_refusal_says_what_to_do(server, data):
    """Mango's dieback, on paper. The model card says how often it is refused."""
    with (data / "photos.csv").open() as file:
        dead = [row["path"] for row in csv.DictReader(file) if row["detail"] == "Mango___Dieback"]
    for answer in (server.identify(data / path) for path in dead):
        assert answer["verdict"] != "healthy"
        is_refused = answer["messageKey"] in ("not_a_leaf", "poor_photo")
        assert ("still partly green" in answer["message"]) == is_refused


def test_a_problem_outside_the_classes_is_named_as_a_resemblance(server, photos):
    answers = [server.identify(photo) for photo in photos("orchard", "other_disease")[:10]]
    named = [one["outsideClass"]["className"] for one in answers if one["outsideClass"]]
    assert named.count("Apple___Powdery_mildew") >= 7
    assert all(one["verdict"] != "healthy" for one in answers)


def test_the_symptom_map_is_hotter_on_the_sick_side(server, photos):
    spotted, clean = photos("strawberry", "other_disease"), photos("lemon", "other_plant")
    for pair in zip(spotted[:5], clean, strict=False):
        both = np.hstack([Image.open(photo).convert("RGB").resize((300, 300)) for photo in pair])
        (photo,) = server.identify(saved(Image.fromarray(both)), symptomMap="true")["photos"]
        left, right = np.array_split(np.array(photo["symptomMap"]["cells"]), 2, axis=1)
        assert left.mean() > right.mean()
