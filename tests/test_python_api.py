"""`import leafcheck`."""

import io
import subprocess
import sys

import pytest
from fastapi import FastAPI
from PIL import Image
from starlette.testclient import TestClient

import leafcheck
from tests.pictures import PICTURE, pattern, saved
from tests.spots import SHAPES, spotted

HEAVY = {"numpy", "onnxruntime", "PIL", "pydantic", "fastapi", "uvicorn", "matplotlib", "scipy"}


@pytest.fixture(scope="module")
def checker():
    return leafcheck.load(threads=1)


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip().partition(".")[0] for line in lines}


def test_libraries_load_only_when_needed():
    assert imported_by("-c", "import leafcheck") & HEAVY == set()
    assert imported_by("-m", "leafcheck", "--help") & HEAVY == set()
    loading = imported_by("-c", "from leafcheck import load")
    assert loading & {"onnxruntime", "fastapi", "uvicorn", "matplotlib"} == {"onnxruntime"}


def test_every_public_name_exists():
    assert [getattr(leafcheck, name).__name__ for name in dir(leafcheck)] == leafcheck.__all__
    assert not hasattr(leafcheck, "lood")


def test_the_answer_is_the_routes(checker, server, photos):
    leaves = photos("plantvillage", "Grape___Black_rot")[:2]
    own = checker.identify(leaves, plant_id="grape", lang="es", top_k=2, symptom_map=True)
    served = server.identify(*leaves, plantId="grape", lang="es", topK=2, symptomMap=True)
    assert own.model_dump().keys() == served.keys()
    assert (own.verdict, own.message, len(own.predictions)) == ("diseased", served["message"], 2)
    assert own.probabilities == pytest.approx(served["probabilities"], abs=1e-5)
    assert own.photos[1].symptom_map.cells


def test_every_form_of_a_photo_gives_one_answer(checker, tmp_path):
    path, turned = tmp_path / "leaf.png", Image.open(io.BytesIO(spotted(*SHAPES["turned"])))
    path.write_bytes(data := saved(turned, "PNG", exif=turned.getexif()))
    expected = checker.identify(path).probabilities
    with path.open("rb") as file:
        for photo in (str(path), data, bytearray(data), io.BytesIO(data), file, turned):
            assert checker.identify(photo).probabilities == pytest.approx(expected, abs=1e-5)
    assert turned.size == (600, 400)


@pytest.mark.parametrize("mode", ["CMYK", "YCbCr", "P", "RGBA"])
def test_a_pil_image_may_have_any_mode(checker, mode):
    assert checker.identify(pattern().convert(mode)).photos[0].filename == "photo 1"


@pytest.mark.parametrize(
    ("photos", "options", "kind", "mention"),
    [
        ("gone.jpg", {}, leafcheck.PhotoError, "gone.jpg"),
        ([PICTURE, b"text"], {}, leafcheck.PhotoError, "photo 2"),
        (Image.open(io.BytesIO(PICTURE[:-900])), {}, leafcheck.PhotoError, "truncated"),
        ([], {}, leafcheck.InputError, "1 to 6"),
        ([PICTURE] * 7, {}, leafcheck.InputError, "1 to 6"),
        (io.StringIO("text"), {}, leafcheck.InputError, "binary file"),
        (PICTURE, {"plant_id": "tomatoe"}, leafcheck.InputError, "tomato"),
        (PICTURE, {"top_k": 0}, leafcheck.InputError, "topK"),
    ],
    ids=range(8),
)
def test_bad_input_is_explained(checker, photos, options, kind, mention):
    with pytest.raises(kind, match=mention):
        checker.identify(photos, **options)


def test_a_missing_model_is_a_model_error(tmp_path):
    with pytest.raises(leafcheck.ModelError):
        leafcheck.load(tmp_path / "nowhere")


@pytest.mark.parametrize("outer", ["", "/api"], ids=["alone", "behind a proxy"])
def test_the_app_works_mounted_in_another(outer):
    app = FastAPI()
    app.mount("/leaf", leafcheck.create_app(api_key="sesame", threads=1))
    client, key = TestClient(app, root_path=outer), {"X-API-Key": "sesame"}
    assert client.post("/leaf/identify", files={"image": PICTURE}).status_code == 401
    assert client.post("/leaf/identify", files={"image": PICTURE}, headers=key).json()["verdict"]
    for path in ("review", "docs", "health/ready", "static/icon.svg", "swagger/swagger-ui.css"):
        assert client.get(f"/leaf/{path}").is_success, path
    assert f'<base href="{outer}/leaf/">' in client.get("/leaf/").text
    assert client.get("/leaf/openapi.json").json()["servers"] == [{"url": f"{outer}/leaf"}]
    assert client.get("/leaf/nowhere").json()["code"] == "not_found"
    assert client.get("/nowhere").json() == {"detail": "Not Found"}
