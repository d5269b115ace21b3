"""Settings, logs, metrics and shutdown."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest
from starlette.testclient import TestClient

from leafcheck import InputError, create_app
from leafcheck.cpus import usable_cpus
from leafcheck.memory import MemoryBudget
from leafcheck.settings import Settings, settings_with
from tests.pictures import PICTURE, pattern, saved, tiff
from tests.running import leafcheck, wait_until

ORIGIN = {"Origin": "https://farm.example"}


def test_classes_carry_their_guide(server):
    classes = server.client.get("/classes").json()
    names = [leaf["className"] for leaf in classes]
    assert names == sorted(names)
    assert [leaf["classIndex"] for leaf in classes] == list(range(38))
    for leaf in classes:
        assert leaf["isHealthy"] or leaf["guide"]["sources"]
    early, late = (
        [other["className"] for other in classes[at]["guide"]["lookAlikes"]] for at in (29, 30)
    )
    assert early.count(names[30]) == late.count(names[29]) == 1


def test_no_origin_is_allowed_by_default(server):
    assert (
        "access-control-allow-origin" not in server.client.get("/classes", headers=ORIGIN).headers
    )


def test_cors_and_the_key_under_a_prefix(start_server):
    server = start_server(
        cors_origins="http://a.example, https://farm.example/",
        api_key="sesame, next",
        root_path="/leaf/",
    )
    asking = ORIGIN | {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "x-api-key",
    }
    assert server.client.options("/identify", headers=asking).is_success
    for key, status in (
        ({}, 401),
        ({"X-API-Key": "wrong"}, 401),
        ({"X-API-Key": "sesame, next"}, 401),
        ({"X-API-Key": "sesame"}, 200),
        ({"X-API-Key": "next"}, 200),
        ({"Authorization": "Bearer sesame"}, 200),
    ):
        reply = server.post("/identify", PICTURE, headers=ORIGIN | key)
        assert reply.status_code == status
        assert reply.headers["access-control-allow-origin"] == ORIGIN["Origin"]
        assert ("Accept-Language" in reply.headers["vary"]) == (status == 200)
        assert "Retry-After" in reply.headers["access-control-expose-headers"]
    assert server.client.get("/metrics").status_code == 401
    for path in ("/health/ready", "/docs", "/swagger/swagger-ui.css"):
        assert server.client.get(path).is_success
        assert server.client.get(f"/leaf{path}").is_success
    for sent, found in (("/leaf?lang=es", "/leaf/?lang=es"), ("/leaf/review/", "/leaf/review")):
        reply = server.client.get(sent, follow_redirects=True)
        assert (reply.status_code, str(reply.url)) == (200, server.url + found)
    assert server.client.get("/openapi.json").json()["servers"] == [{"url": "/leaf"}]
    assert "sesame" not in server.log.read_text()


def test_a_failure_is_a_problem_with_cors_headers():
    app = create_app(cors_origins=ORIGIN["Origin"])
    app.add_api_route("/fail", lambda: 1 / 0)
    reply = TestClient(app).get("/fail", headers=ORIGIN)
    assert (reply.status_code, reply.json()["code"]) == (500, "internal_error")
    assert reply.headers["access-control-allow-origin"] == ORIGIN["Origin"]


def test_logs_and_metrics(server):
    name = 'leafcheck_verdicts_total{verdict="uncertain"}'
    before = server.metric(name)
    reply = server.post(
        "/identify", ("private-name.jpg", PICTURE), headers={"X-Request-ID": "trace-1"}
    )
    server.post("/identify", ("private-name.jpg", b"text"))
    assert (reply.headers["x-request-id"], server.metric(name)) == ("trace-1", before + 1)
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    (line,) = (line for line in lines if line.get("requestId") == "trace-1")
    assert (line["verdict"], line["status"]) == ("uncertain", 200)
    assert line["entropy"] == pytest.approx(reply.json()["confidence"]["entropy"], abs=1e-3)
    assert "private-name" not in server.log.read_text()


def test_diagnoses_are_counted_by_the_class_that_they_name(server, photos):
    names = [
        f'leafcheck_diagnoses_total{{class="{name}"}}' for name in ("Grape___Black_rot", "none")
    ]
    before = [server.metric(name) for name in names]
    server.identify(photos("plantvillage", "Grape___Black_rot")[0])
    server.identify(PICTURE)
    assert [server.metric(name) for name in names] == [count + 1 for count in before]


def test_the_version_and_the_model_are_told(server):
    own, (model, release) = version("leafcheck"), server.identify(PICTURE)["model"].values()
    assert leafcheck("--version").stdout == f"leafcheck {own}\nmodel {model} {release}\n"
    first = json.loads(server.log.read_text().splitlines()[0])
    assert (first["version"], first["model"], first["modelVersion"]) == (own, model, release)
    labels = f'model="{model}",model_version="{release}",version="{own}"'
    assert server.metric(f"leafcheck_build_info{{{labels}}}") == 1


def test_sigterm_fails_readiness_and_finishes_accepted_work(start_server):
    server = start_server(threads=1)
    with ThreadPoolExecutor() as client:
        accepted = client.submit(server.post, "/series", *[PICTURE] * 30)
        wait_until(lambda: server.metric("leafcheck_queue_depth") > 1)
        server.process.terminate()
        wait_until(lambda: server.client.get("/health/ready").status_code == 503)
        assert len(accepted.result().json()["frames"]) == 30
    assert server.process.wait(30) == 0


def test_a_run_leaves_nothing_at_home_or_in_the_log(start_server, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in [name for name in os.environ if name.startswith(("XDG_", "ORT_", "CI"))]:
        monkeypatch.delenv(name)
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(home))
    server = start_server(shutdown_delay_s=0)
    server.identify(PICTURE, saved(pattern(), "WEBP"), saved(pattern(), "HEIC"))
    # libtiff complains of this one on standard error.
    assert server.post("/identify", tiff(b"no deflate stream", Compression=8)).status_code == 422
    server.process.terminate()
    assert server.process.wait(30) == 0
    assert list(home.iterdir()) == []
    assert all(json.loads(line) for line in server.log.read_text().splitlines())


def test_the_platforms_port_is_below_our_own(monkeypatch):
    monkeypatch.setenv("PORT", "5001")
    assert Settings().port == 5001
    monkeypatch.setenv("LEAFCHECK_PORT", "5002")
    assert (Settings().port, Settings(port=5003).port) == (5002, 5003)


def test_a_bad_setting_is_named():
    result = leafcheck("serve", threads="many")
    assert result.returncode == 2
    assert "threads" in result.stderr


def test_an_unknown_variable_is_reported_with_the_nearest_name(monkeypatch, caplog):
    for name in ("LEAFCHECK_TREADS", "LEAFCHECK_API_URL", "OTHER_API_KEY"):
        monkeypatch.setenv(name, "private")
    settings_with()
    _, misspelt = caplog.messages
    assert ("LEAFCHECK_TREADS" in misspelt, "LEAFCHECK_THREADS" in misspelt) == (True, True)
    assert "private" not in caplog.text


@pytest.mark.parametrize(
    "name",
    [
        "LEAFCHECK_APIKEY",
        "LEAFCHECK_API_KEYS",
        "LEAFCHECK_KEY",
        "LEAFCHECK_API_TOKEN",
        "LEAFCHECK_API_KEY_FILE",
        "LEAFCHEK_API_KEY",
    ],
)
def test_a_near_miss_of_the_key_stops_the_start(monkeypatch, name):
    monkeypatch.setenv(name, "sesame")
    with pytest.raises(InputError, match=f"{name} .* LEAFCHECK_API_KEY"):
        create_app()


@pytest.mark.parametrize("keys", [" , ", "", [""]])
def test_a_blank_key_stops_the_start(keys):
    with pytest.raises(InputError, match="api_key"):
        create_app(api_key=keys)


@pytest.mark.parametrize(
    ("own", "files", "limited"),
    [
        ("0::/pod/box", {"pod/cpu.max": "50000 100000", "pod/box/cpu.max": "max 100000"}, True),
        ("0::/", {"cpu.max": "max 100000"}, False),
        (
            "3:cpu,cpuacct:/docker/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "100000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            True,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, False),
    ],
)
def test_cgroup_quotas(tmp_path, own, files, limited):
    unlimited = usable_cpus(tmp_path, tmp_path / "own")
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path, tmp_path / "own") == (1 if limited else unlimited)


def test_large_decodes_take_turns():
    budget, inside, peaks = MemoryBudget(100), [], []

    def decode(size):
        with budget.reserve(size):
            inside.append(min(size, 100))
            wait_until(iter([False, True]).__next__)
            peaks.append(sum(inside))
            inside.remove(min(size, 100))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(decode, [60, 30, 500, 60, 40, 70]))
    assert max(peaks) == 100
