"""A helper process that is lost is replaced, and a photo is blamed only for its own faults."""

import multiprocessing
import resource
import signal
import sys

import psutil
import pytest
from starlette.testclient import TestClient

from leafcheck import create_app
from leafcheck.errors import PhotoTooLargeError, UnavailableError
from leafcheck.images import limits
from leafcheck.images.isolation import isolated
from tests.jobs import killed_the_first_time, own_pid, signalled, spin
from tests.pictures import PICTURE, pattern, saved


def end_helpers():
    for child in psutil.Process().children():
        if "helper.serve()" in "".join(child.cmdline()):
            child.kill()
            child.wait()


@pytest.mark.parametrize(("work", "data"), [(spin, b"on"), (signalled, bytes([signal.SIGSEGV]))])
def test_a_file_that_ends_its_helper_fails_alone(work, data):
    before = isolated(own_pid, b"")
    assert isolated(own_pid, b"") == before
    with pytest.raises(PhotoTooLargeError):
        isolated(work, data)
    assert isolated(own_pid, b"") != before


def test_a_file_over_the_limit_never_reaches_a_helper():
    before = isolated(own_pid, b"")
    with pytest.raises(PhotoTooLargeError, match="64 MB"):
        isolated(own_pid, bytes(200 * 2**20))
    assert isolated(own_pid, b"") == before


def test_a_job_that_cannot_be_read_whole_is_never_read_further(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_PHOTO_BYTES", 2**30)
    planted = b"cos\nmkdir\n(V%s\ntR." % bytes(tmp_path / "ran")
    with pytest.raises(UnavailableError):
        isolated(own_pid, planted.ljust(200 * 2**20, b"\0"))
    assert not (tmp_path / "ran").exists()


def test_a_helper_that_is_killed_at_work_is_replaced(tmp_path):
    assert isolated(killed_the_first_time, bytes(tmp_path / "mark")) == "done"
    with pytest.raises(UnavailableError):
        isolated(signalled, bytes([signal.SIGKILL]))


@pytest.mark.parametrize("python", ["/bin/false", "/nowhere"])
def test_a_helper_that_cannot_start_is_the_services_fault(monkeypatch, python):
    client = TestClient(create_app())
    end_helpers()
    with monkeypatch.context() as broken:
        broken.setattr(sys, "executable", python)
        reply = client.post("/identify", files={"image": PICTURE})
    assert (reply.status_code, reply.json()["code"]) == (503, "busy")
    assert client.post("/identify", files={"image": PICTURE}).is_success


def test_a_large_stack_limit_spoils_no_photo(start_server):
    usual = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (2**29, usual[1]))
    try:
        server = start_server()
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, usual)
    reply = server.post("/identify", saved(pattern(), "AVIF"), saved(pattern(), "HEIC"))
    assert reply.is_success, reply.text


def test_a_forked_process_has_helpers_of_its_own():
    ours = isolated(own_pid, b"")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(isolated, (own_pid, b"")) != ours
    assert isolated(own_pid, b"") == ours
