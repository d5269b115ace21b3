"""Clients that send too much, too slowly or nothing, and those that ask for more than HTTP/1.1."""

import contextlib
import http.client
import socket
import subprocess
import time

import pytest

from tests.pictures import PICTURE
from tests.running import wait_until
from tests.test_errors import PART, begun, code_on

LIVE = b"GET /health/live HTTP/1.1\r\nHost: x\r\n"
CHUNKED = b"POST /series/score HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"


@contextlib.contextmanager
def having_sent(server, data):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(data)
        yield connection


def until_closed(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while chunk := connection.recv(2**16):
            received += chunk
    return received


def test_an_offer_of_http_2_is_declined(server, program, tmp_path):
    (tmp_path / "leaf.jpg").write_bytes(PICTURE + bytes(2_000_000))
    twice = [f"{server.url}/identify"] * 2
    for framing in ([], ["-H", "Transfer-Encoding: chunked", "-H", "Expect:"]):
        command = [program("curl"), "-sS", "--noproxy", "*", "--http2", "-F", "image=@leaf.jpg"]
        result = subprocess.run([*command, *framing, *twice], cwd=tmp_path, capture_output=True)
        assert result.stdout.count(b'"inferenceTimeMs"') == 2


@pytest.mark.parametrize(
    ("request_bytes", "code"),
    [
        (LIVE + b"Cookie: " + b"x" * 60_000 + b"\r\n\r\n", None),
        (LIVE + b"Cookie: " + b"x" * 70_000 + b"\r\n\r\n", "headers_too_large"),
        (LIVE + b"Cookie: " + b"x" * 8_000_000, "headers_too_large"),
        (LIVE + b"A: b\r\n" * 300 + b"\r\n", "headers_too_large"),
        (b"GET /" + b"x" * 70_000, "headers_too_large"),
        (CHUNKED + b"1\r\nx\r\n" * 5000, "malformed_request"),
        (b"CONNECT x:1 HTTP/1.1\r\n\r\n", "malformed_request"),
        (b"\x16\x03\x01 hello", "malformed_request"),
    ],
    ids=["cookies", "large", "endless", "many", "url", "crumbs", "connect", "tls"],
)
def test_the_head_is_bounded(server, request_bytes, code):
    with having_sent(server, request_bytes) as connection:
        assert code_on(connection) == code


def test_a_few_requests_may_be_pipelined(server):
    with having_sent(server, (LIVE + b"\r\n") * 3 + LIVE + b"Connection: close\r\n\r\n") as few:
        assert until_closed(few).count(b"200 OK") == 4
    with having_sent(server, (LIVE + b"\r\n") * 1000) as flood:
        assert until_closed(flood).count(b"200 OK") < 20
    assert server.client.get("/health/live").is_success


def test_silent_connections_make_way_and_are_closed(start_server):
    server = start_server(upload_timeout_s=2)
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(having_sent(server, LIVE[:at])) for at in [0, 9] * 460]
        assert server.post("/identify", PICTURE).is_success
        assert {until_closed(connection) for connection in silent} == {b""}


def test_lagging_uploads_make_way(start_server):
    server = start_server(max_queued_mb=4, upload_timeout_s=60)
    with contextlib.ExitStack() as stack:
        hoarders = [
            stack.enter_context(begun(server, PART + PICTURE + bytes(size)))
            for size in (1_000_000, 2_000_000, 1_000_000)
        ]
        wait_until(lambda: server.metric("leafcheck_queue_bytes") > 4_000_000)
        for _ in range(6):
            time.sleep(0.25)
            for hoarder in hoarders:
                hoarder.sendall(b"400\r\n" + bytes(1024) + b"\r\n")
        assert server.post("/identify", PICTURE + bytes(1_000_000)).is_success
        assert code_on(hoarders[1]) == "busy"
        assert server.metric("leafcheck_queue_bytes") > 2_000_000


def test_a_stop_ends_connections_cleanly(start_server):
    server = start_server(upload_timeout_s=1, shutdown_delay_s=2)
    kept_alive = http.client.HTTPConnection("127.0.0.1", server.port)

    def ready():
        kept_alive.request("GET", "/health/ready")
        with kept_alive.getresponse() as reply:
            reply.read()
            return reply.status, reply.headers["Connection"]

    assert ready() == (200, None)
    with begun(server, PART + PICTURE) as endless:
        server.process.terminate()
        wait_until(lambda: ready() == (503, "close"))
        with contextlib.suppress(ConnectionError):
            for _ in range(300):
                endless.sendall(b"400\r\n" + bytes(1024) + b"\r\n")
                time.sleep(0.1)
        assert code_on(endless) == "shutting_down"
    assert server.process.wait(30) == 0
