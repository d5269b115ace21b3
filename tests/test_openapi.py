import subprocess
from pathlib import Path

import jsonschema
from playwright.sync_api import expect

from tests.pictures import PICTURE
from tests.running import LEAFCHECK


def test_examples_fit_their_schemas(server):
    spec = server.client.get("/openapi.json").json()
    for route in ("/identify", "/series", "/series/score"):
        reply = spec["paths"][route]["post"]["responses"]["200"]["content"]["application/json"]
        jsonschema.validate(reply["example"], reply["schema"] | {"components": spec["components"]})
    request = spec["paths"]["/series/score"]["post"]["requestBody"]["content"]["application/json"]
    assert server.client.post("/series/score", json=request["example"]).is_success
    for name in ("Verdict", "Label", "Reason", "Code"):
        assert spec["components"]["schemas"][name]["enum"]


def test_schemathesis_finds_no_fault(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    checks += ",response_schema_conformance"
    options = ["--checks", checks, "--max-examples", "25", "--seed", "1"]
    command = [
        Path(LEAFCHECK).with_name("schemathesis"),
        "run",
        f"{server.url}/openapi.json",
        *options,
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_several_files_upload_from_the_docs_page_offline(server, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/docs")
    page.get_by_text("Diagnose one plant").click()
    page.get_by_role("button", name="Try it out").click()
    inputs = page.locator("input[type=file]")
    expect(inputs).to_have_count(1)
    page.get_by_role("button", name="Add string item").click()
    for index in range(2):
        inputs.nth(index).set_input_files(
            {"name": f"{index}.jpg", "mimeType": "image/jpeg", "buffer": PICTURE}
        )
    with page.expect_response("**/identify") as reply:
        page.get_by_role("button", name="Execute").click()
    assert [photo["filename"] for photo in reply.value.json()["photos"]] == ["0.jpg", "1.jpg"]
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requested)
