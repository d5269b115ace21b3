"""The examples in the docs, run as written but for the server's address."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from starlette.testclient import TestClient

ROOT = Path(__file__).parent.parent


def example(document, language, server, mention=""):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / document).read_text("utf-8"), re.S)
    return next(block for block in blocks if mention in block).replace(
        "http://127.0.0.1:8000", server.url
    )


@pytest.fixture
def leaf(photos, tmp_path):
    return shutil.copyfile(photos("plantvillage", "Grape___Black_rot")[0], tmp_path / "leaf.jpg")


@pytest.mark.parametrize("document", ["README.md", "docs/api.md"])
def test_curl(server, leaf, program, document):
    _, *arguments = shlex.split(example(document, "sh", server, "curl"))
    output = subprocess.check_output([program("curl"), *arguments], cwd=leaf.parent)
    assert json.loads(output)["verdict"] == "diseased"


def run(command, folder, **options):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_python(server, leaf):
    printed = run([sys.executable, "-c", example("docs/api.md", "python", server)], leaf.parent)
    assert printed.startswith("diseased Black rot on grape.")


@pytest.mark.parametrize(
    ("mention", "start"),
    [
        ("checker = ", "diseased high Black rot on grape."),
        ("Image.open", "diseased vid"),
        ("PhotoError", '"photo 1" is '),
    ],
)
def test_the_package(server, leaf, monkeypatch, capsys, mention, start):
    monkeypatch.chdir(leaf.parent)
    exec(example("docs/python.md", "python", server, mention), {})
    assert capsys.readouterr().out.startswith(start)


def test_mounting(server, leaf):
    exec(example("docs/python.md", "python", server, "app.mount"), names := {})
    reply = TestClient(names["app"]).post("/leaf/identify", files={"image": leaf.read_bytes()})
    assert reply.json()["verdict"] == "diseased"


def test_feedback(start_server, leaf, program):
    server = start_server(feedback_dir=leaf.with_name("feedback"))
    _, *arguments = shlex.split(example("docs/feedback.md", "sh", server, "curl"))
    kept = json.loads(run([program("curl"), *arguments], leaf.parent))
    assert (leaf.parent / "feedback" / kept["label"] / f"{kept['id']}.jpg").exists()


def test_a_generated_typescript_client(server, leaf, program):
    folder = leaf.parent
    (folder / "upload.mts").write_text(
        example("docs/api.md", "ts", server)
        + f"const bytes = new Uint8Array({list(leaf.read_bytes())});"
        + 'const answer = await diagnose(new File([bytes], "leaf.jpg"));'
        + "console.log(answer.verdict, answer.predictions.length, answer.photos[0].filename);"
    )
    shutil.copy(Path(__file__).with_name("client.ts"), folder)
    for command in (
        "npm install --prefix . --no-audit typescript@5 openapi-typescript@7 openapi-fetch@0",
        example("docs/api.md", "sh", server, "openapi-typescript"),
        "npx tsc --strict --target es2022 --module preserve client.ts upload.mts",
    ):
        name, *arguments = command.split()
        run([program(name), *arguments], folder)
    assert run([program("node"), "upload.mjs"], folder) == "diseased 3 leaf.jpg\n"


def test_a_generated_python_client(server, leaf):
    # In a folder of its own, as the generator needs an older Typer than leafcheck's.
    folder, tools = leaf.parent, leaf.with_name("tools")
    install = ["pip", "install", "--no-compile", "--target", tools, "openapi-python-client==0.29.*"]
    run([sys.executable, "-m", *install], folder)
    env = {
        "PATH": os.pathsep.join([str(tools / "bin"), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(tools), "leafcheck-client"]),
    }
    generate = example("docs/api.md", "sh", server, "openapi-python-client").split()
    run([*generate, "--fail-on-warning"], folder, env=env)
    script = example("docs/api.md", "python", server, "leafcheck_client")
    assert run([sys.executable, "-c", script], folder, env=env) == "diseased 3\n"


def test_fetch_from_another_origin(server, start_server, leaf, page):
    api = start_server(cors_origins=server.url)
    page.goto(f"{server.url}/docs")
    script = example("docs/api.md", "js", api)
    call = f"async bytes => {{ {script}; return diagnose([new Blob([Uint8Array.from(bytes)])]); }}"
    assert page.evaluate(call, list(leaf.read_bytes()))["verdict"] == "diseased"
