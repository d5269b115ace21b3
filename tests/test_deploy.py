import os
import signal
import socket
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import requires
from pathlib import Path

import httpx
import kubernetes_validate
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.pictures import PICTURE
from tests.running import wait_until

ROOT = Path(__file__).parent.parent
DEPLOY = ROOT / "deploy"
ORIGIN = "https://farm.example"


def applying(lines, extras=()):
    return [
        wanted
        for wanted in map(Requirement, lines)
        if not wanted.marker or any(wanted.marker.evaluate({"extra": x}) for x in ("", *extras))
    ]


def test_the_lock_pins_all_that_the_image_needs():
    pins = {}
    for pin in applying((ROOT / "requirements.lock").read_text().splitlines()):
        (exact,) = pin.specifier
        assert (exact.operator, pin.url) == ("==", None)
        pins[pin.name] = exact.version
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = applying(project["dependencies"])
    while needed:
        wanted = needed.pop()
        assert pins[canonicalize_name(wanted.name)] in wanted.specifier, wanted
        needed += applying(requires(wanted.name) or [], wanted.extras)


def test_kubernetes_manifests_fit_their_schemas():
    manifests = list(yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text()))
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.34", strict=True)
    kinds = [manifest["kind"] for manifest in manifests]
    assert kinds == ["Deployment", "Service", "HorizontalPodAutoscaler"]


def test_no_pod_starts_without_its_key():
    deployment = next(yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text()))
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    (key,) = (entry for entry in container["env"] if entry["name"] == "LEAFCHECK_API_KEY")
    assert not key["valueFrom"]["secretKeyRef"].get("optional")


@pytest.fixture
def behind_nginx(program, start_server, tmp_path):
    """The shipped configuration, with only its addresses and folder changed."""
    replicas = [start_server(threads=1, shutdown_delay_s=0, cors_origins=ORIGIN) for _ in range(2)]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    lines = (DEPLOY / "nginx.conf").read_text().replace("/tmp/", f"{tmp_path}/").splitlines()
    (upstream,) = (line for line in lines if "server replica:8000" in line)
    at = lines.index(upstream)
    lines[at : at + 1] = [
        upstream.replace("replica:8000", f"127.0.0.1:{replica.port}") for replica in replicas
    ]
    (tmp_path / "nginx.conf").write_text(
        "\n".join(lines).replace("listen 8080", f"listen 127.0.0.1:{port}")
    )
    # As root, nginx's workers would become nobody, who can't enter pytest's folders.
    directives = "daemon off;" + ("user root;" if os.geteuid() == 0 else "")
    nginx = subprocess.Popen(
        [program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf", "-g", directives]
    )
    wait_until((tmp_path / "nginx.pid").exists)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client:
        yield client, replicas
    nginx.terminate()
    nginx.wait()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_request_is_lost_with_a_replica(behind_nginx, ending):
    client, (doomed, _) = behind_nginx
    with ThreadPoolExecutor(8) as clients:
        replies = clients.map(
            lambda _: client.post("/identify", files={"image": PICTURE}), range(50)
        )
        wait_until(lambda: doomed.metric("leafcheck_queue_depth") > 1)
        doomed.process.send_signal(ending)
        assert [reply.status_code for reply in replies] == [200] * 50
    assert doomed.process.wait(30) in (0, -signal.SIGKILL)


def test_the_largest_photo_passes_nginx(behind_nginx):
    client, _ = behind_nginx
    assert client.post("/identify", files={"image": PICTURE.ljust(64 * 2**20, b"\0")}).is_success


@pytest.mark.parametrize(
    "framing", [{"Content-Length": str(257 * 2**20)}, {}], ids=["declared", "chunked"]
)
def test_a_browser_can_read_why_nginx_refused_a_request(behind_nginx, framing):
    client, _ = behind_nginx
    headers = {"Origin": ORIGIN, "Content-Type": "image/jpeg", **framing}
    reply = client.post("/identify", content=iter([bytes(2**20)] * 257), headers=headers)
    assert (reply.status_code, reply.json()["code"]) == (413, "request_too_large")
    assert reply.headers["access-control-allow-origin"] == ORIGIN
    assert client.get("/metrics").json()["code"] == "not_found"
