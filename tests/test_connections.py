"""Clients that send too much, too slowly or nothing, and those that ask for more than HTTP/1.1."""

import contextlib
import http.client
import socket
import subprocess
import time

import pytest

from leafcheck.api.connection import MAX_CONNECTIONS
from tests.pictures import PICTURE
from tests.running import wait_until
from tests.test_errors import FORM, PART, begun, code_on

LIVE = b"GET /health/live HTTP/1.1\r\nHost: x\r\n"
STALLED = (
    b"POST /identify HTTP/1.1\r\nHost: x\r\nContent-Type: image/png\r\nContent-Length: 9\r\n\r\n"
)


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
    assert "WebSocket" not in server.log.read_text()


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (LIVE + b"Cookie: " + b"x" * 60_000 + b"\r\nConnection: close\r\n\r\n", b"200"),
        (LIVE + b"Cookie: " + b"x" * 66_000, b"400"),
        (b"GET /" + b"x" * 66_000, b"400"),
        (b"\x16\x03\x01 hello", b"400"),
    ],
    ids=["cookies", "endless", "url", "tls"],
)
def test_the_head_is_bounded(server, request_bytes, status):
    with having_sent(server, request_bytes) as connection:
        assert until_closed(connection).split()[1] == status


def test_pipelined_requests_are_all_answered(server):
    with having_sent(server, (LIVE + b"\r\n") * 99 + LIVE + b"Connection: close\r\n\r\n") as many:
        assert until_closed(many).count(b"200 OK") == 100


@pytest.mark.parametrize("sent", [b"", LIVE[:9], STALLED], ids=["nothing", "head", "body"])
def test_silent_connections_make_way(start_server, sent):
    server = start_server(upload_timeout_s=100)
    with contextlib.ExitStack() as stack:
        silent = [
            stack.enter_context(having_sent(server, sent)) for _ in range(MAX_CONNECTIONS + 60)
        ]
        assert server.post("/identify", PICTURE).is_success
        assert until_closed(silent[0]) == b""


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


def test_a_stop_lets_an_upload_finish(start_server):
    server = start_server(shutdown_delay_s=2)
    kept_alive = http.client.HTTPConnection("127.0.0.1", server.port)

    def ready():
        kept_alive.request("GET", "/health/ready")
        with kept_alive.getresponse() as reply:
            reply.read()
            return reply.status, reply.headers["Connection"]

    assert ready() == (200, None)
    with begun(server, FORM[:-9], len(FORM)) as slow:
        server.process.terminate()
        wait_until(lambda: ready() == (503, "close"))
        wait_until(lambda: "Waiting for connections" in server.log.read_text())
        slow.sendall(FORM[-9:])
        assert b'"inferenceTimeMs"' in until_closed(slow)
    assert server.process.wait(30) == 0
