"""Bad requests, limits and overload."""

import contextlib
import http.client
import json
import os
import socket
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import PICTURE, png_claiming
from tests.running import wait_until

PART = b'--b\r\nContent-Disposition: form-data; name="image"; filename="big.jpg"\r\n\r\n'
FORM = PART + PICTURE + b"\r\n--b--\r\n"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}


def problem(reply):
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == reply.status_code
    return reply.status_code, reply.json()["code"]


@contextlib.contextmanager
def begun(server, start, length=None, route="/identify"):
    """A connection that has sent `start` of its body; chunked when no length is given."""
    framing = f"Content-Length: {length}" if length else "Transfer-Encoding: chunked"
    head = f"POST {route} HTTP/1.1\r\nHost: x\r\n{framing}\r\n"
    head += f"Content-Type: {MULTIPART['Content-Type']}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(
            head.encode() + (start if length else b"%x\r\n%s\r\n" % (len(start), start))
        )
        yield connection


def code_on(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return json.load(reply).get("code")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", (422, "empty_image")),
        (b"just text", (415, "not_an_image")),
        (PICTURE[:100], (422, "damaged_image")),
        (PICTURE[:-900], (422, "damaged_image")),
        (png_claiming(9000, 9000), (413, "photo_too_large")),
    ],
    ids=["empty", "text", "header", "truncated", "pixels"],
)
def test_a_bad_file_is_named(server, content, expected):
    reply = server.post("/identify", PICTURE, ("bad.jpg", content))
    assert problem(reply) == expected
    assert "bad.jpg" in reply.json()["detail"]
    assert reply.json()["photoIndex"] == 1


def test_missing_and_malformed(server):
    post = server.client.post
    assert problem(post("/identify")) == (422, "missing_image")
    assert '"file"' in post("/identify", files={"file": PICTURE}).json()["detail"]
    assert problem(post("/identify", content=FORM[:-20], headers=MULTIPART)) == (
        422,
        "malformed_body",
    )
    assert problem(server.post("/identify", *[PICTURE] * 7)) == (422, "too_many_photos")
    assert problem(server.post("/series", *[PICTURE] * 65)) == (422, "too_many_photos")
    assert problem(server.post("/series", *[PICTURE] * 300)) == (422, "too_many_photos")
    assert problem(server.client.get("/identify")) == (405, "method_not_allowed")
    assert problem(server.client.get("/nowhere")) == (404, "not_found")


@pytest.mark.parametrize(
    ("route", "field", "value", "mention"),
    [
        ("/identify", "topK", "0", "topK"),
        ("/identify", "plantId", "tomatoe", "nearest is 'tomato'. Use 'other'"),
        ("/series", "alpha", "nan", "alpha"),
        ("/series", "rule", "best", "product"),
    ],
)
def test_a_bad_field_is_named(server, route, field, value, mention):
    reply = server.post(route, PICTURE, **{field: value})
    assert problem(reply) == (422, "invalid_field")
    assert mention in reply.json()["detail"]


@given(st.lists(st.tuples(st.integers(-12, 120), st.binary(max_size=3)), min_size=1, max_size=4))
def test_a_fuzzed_form_is_no_server_error(server, edits):
    body = bytearray(FORM)
    for position, replacement in edits:
        body[position : position + 1] = replacement
    assert server.client.post("/identify", content=bytes(body), headers=MULTIPART).status_code in (
        200,
        413,
        415,
        422,
    )


@pytest.mark.parametrize(
    ("start", "length", "code"),
    [
        (PART, 300 * 2**20, "request_too_large"),
        (PART + PICTURE + bytes(64 * 2**20), None, "photo_too_large"),
    ],
    ids=["declared", "bytes"],
)
def test_a_limit_is_refused_before_the_upload_ends(server, start, length, code):
    with begun(server, start, length) as connection:
        assert code_on(connection) == code


def test_a_photo_needs_no_file_name(server):
    reply = server.client.post("/identify", files={"image": (None, PICTURE)})
    assert reply.json()["probabilities"] == pytest.approx(server.identify(PICTURE)["probabilities"])


def test_a_large_upload_stays_in_memory(server):
    with begun(server, PART + PICTURE + bytes(20 * 2**20)):
        wait_until(lambda: server.metric("leafcheck_queue_bytes") > 20 * 2**20)
        opened = Path(f"/proc/{server.process.pid}/fd").iterdir()
        assert not [file for file in opened if "(deleted)" in os.path.realpath(file)]


def test_a_client_that_sends_everything_first_still_gets_the_error(server):
    request = urllib.request.Request(
        f"{server.url}/identify", PART + PICTURE + bytes(90 * 2**20), MULTIPART
    )
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(request)


def test_overload_is_refused_and_answers_stay_the_same(start_server):
    server = start_server(max_queued_photos=3)
    alone = server.identify(PICTURE)["probabilities"]
    with ThreadPoolExecutor(16) as clients:
        replies = list(clients.map(lambda _: server.post("/identify", PICTURE), range(32)))
    assert {reply.status_code for reply in replies} == {200, 503}
    for reply in replies:
        if reply.is_success:
            assert reply.json()["probabilities"] == pytest.approx(alone, abs=1e-5)
        else:
            assert (problem(reply), reply.headers["retry-after"]) == ((503, "busy"), "1")
    assert server.metric("leafcheck_queue_depth") == server.metric("leafcheck_queue_bytes") == 0


def test_stalled_uploads_hold_no_place_and_time_out(start_server):
    server = start_server(max_queued_photos=1, max_queued_mb=1, upload_timeout_s=3)
    with begun(server, PART + PICTURE + bytes(900_000)) as stalled:
        wait_until(lambda: server.metric("leafcheck_queue_bytes") > 900_000)
        wait_until(lambda: server.metric("leafcheck_queue_depth") == 0)
        assert server.post("/identify", PICTURE).is_success
        assert code_on(stalled) == "upload_timeout"
    assert server.post("/identify", PICTURE + bytes(300_000)).is_success


def test_the_work_of_a_client_that_left_is_dropped(server):
    inferences = 'leafcheck_stage_seconds_count{stage="inference"}'
    before, body = server.metric(inferences), (PART + PICTURE + b"\r\n") * 64 + b"--b--\r\n"
    with begun(server, body, len(body), "/series"):
        wait_until(lambda: server.metric("leafcheck_queue_depth") > 1)
    wait_until(lambda: server.metric("leafcheck_queue_depth") == 0)
    assert server.metric(inferences) - before < 64
    assert server.metric('leafcheck_requests_total{route="/series",status="499"}') == 1
