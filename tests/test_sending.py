"""Every way to send photos and fields gives the same answer."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafcheck.api.json_upload import read_json
from leafcheck.api.uploads import Submission
from tests.pictures import PICTURE, png_claiming
from tests.test_errors import MULTIPART, PART, problem

BASE64 = base64.b64encode(PICTURE).decode()
SPELLINGS = {
    "plain": BASE64,
    "data url": f"data:image/jpeg;base64,{BASE64}",
    "escaped slashes": f"data:image/jpeg;base64,{BASE64}".replace("/", r"\/"),
    "percent-encoded base64": f"data:image/jpeg;base64,{quote(BASE64, safe='')}",
    "percent-encoded bytes": f"data:image/jpeg,{quote(PICTURE)}",
    "escaped signs": BASE64.replace("+", r"\u002B").replace("=", r"\u003d"),
    "lines": base64.encodebytes(PICTURE).decode().replace("\n", r"\r\n"),
    "url-safe": base64.urlsafe_b64encode(PICTURE).decode().rstrip("="),
}
JPEG = {"Content-Type": "image/jpeg"}


def answer(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["predictions"]


def test_a_form_json_and_a_raw_body_agree(server):
    post, fields = server.client.post, {"plantId": "corn", "topK": 2}
    expected = answer(server.post("/identify", PICTURE, **fields))
    assert [prediction["plantId"] for prediction in expected] == ["corn", "corn"]
    for reply in (
        post("/identify", json={"images": [BASE64], "lang": None, **fields}),
        post("/identify", json={"images": [BASE64], "topK": 2}, params=fields),
        post("/identify", content=PICTURE, headers=JPEG, params=fields),
        post("/identify/", files={"image": PICTURE}, params=fields),
    ):
        assert answer(reply) == [pytest.approx(prediction, abs=1e-5) for prediction in expected]
    assert len(post("/series", json={"images": [BASE64] * 3}).json()["frames"]) == 3


@given(st.sampled_from(sorted(SPELLINGS)), st.integers(3, 3000))
def test_json_may_be_spelt_and_split_in_any_way(spelling, chunk_bytes):
    text = SPELLINGS[spelling]
    body = (
        f'\ufeff{{"lang": "\\"images\\"", "images" : [ "{text}",\n"{text}"], "topK": 1}}'.encode()
    )

    async def chunks():
        for start in range(0, len(body), chunk_bytes):
            yield body[start : start + chunk_bytes]

    sent = Submission(2)
    with pytest.raises(StopIteration):
        read_json(chunks(), sent).send(None)
    assert [upload.take() for upload in sent.uploads] == [PICTURE] * 2
    assert sent.fields == {"lang": '"images"', "topK": 1}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({}, "missing_image"),
        ({"images": []}, "missing_image"),
        ({"images": [""]}, "empty_image"),
        ({"images": BASE64}, "invalid_field"),
        ({"images": [BASE64, 7]}, "invalid_field"),
        ({"images": ["https://farm.example/leaf.jpg"]}, "invalid_field"),
        ({"images": [BASE64], "plantId": "\ud800"}, "invalid_field"),
        ({"images": [BASE64], "topK": [[0]] * 9999}, "invalid_field"),
        ({"images": [BASE64] * 7}, "too_many_photos"),
        ({"images": [base64.b64encode(png_claiming(9000, 9000)).decode()]}, "photo_too_large"),
        ([BASE64[:8]], "invalid_field"),
        (f'{{"images": ["{BASE64}', "malformed_body"),
        ("[" * 5000, "malformed_body"),
    ],
    ids=range(13),
)
def test_bad_json_is_explained(server, body, code):
    text = body if isinstance(body, str) else json.dumps(body)
    reply = server.client.post(
        "/identify", content=text, headers={"Content-Type": "application/json"}
    )
    assert problem(reply)[1] == code


def test_an_unknown_or_conflicting_field_is_named(server):
    for reply, name in (
        (server.post("/identify", PICTURE, plant="corn"), '"plant"'),
        (server.post("/series?plant=corn", PICTURE), '"plant"'),
        (server.post("/identify?plantId=apple", PICTURE, plantId="corn"), '"plantId"'),
        (server.client.post("/identify", files={"image": PICTURE, "image2": PICTURE}), '"image2"'),
        (server.client.post("/series/score?rule=sum", json={}), "query string"),
    ):
        assert problem(reply) == (422, "invalid_field")
        assert name in reply.json()["detail"]


@pytest.mark.parametrize("photo", [BASE64, [BASE64], "AAAA"], ids=range(3))
def test_image_is_pointed_to_images(server, photo):
    reply = server.client.post("/identify", json={"image": photo})
    assert problem(reply) == (422, "invalid_field")
    assert 'a list named "images", not in "image"' in reply.json()["detail"]


def test_an_unfilled_file_input_is_no_photo(server):
    unfilled = PART.replace(b"big.jpg", b"") + b"\r\n"
    body = unfilled + PART + PICTURE + b"\r\n" + unfilled + b"--b--\r\n"
    reply = server.client.post("/identify", content=body, headers=MULTIPART)
    assert [photo["filename"] for photo in reply.json()["photos"]] == ["big.jpg"]
