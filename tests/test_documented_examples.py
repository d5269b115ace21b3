"""The examples in the docs, run as written but for the server's address."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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


def test_python(server, leaf):
    command = [sys.executable, "-c", example("docs/api.md", "python", server)]
    printed = subprocess.check_output(command, cwd=leaf.parent, text=True)
    assert printed.startswith("diseased Black rot on grape.")


def test_fetch_from_another_origin(server, start_server, leaf, page):
    api = start_server(cors_origins=server.url)
    page.goto(f"{server.url}/docs")
    script = example("docs/api.md", "js", api)
    call = f"async bytes => {{ {script}; return diagnose([new Blob([Uint8Array.from(bytes)])]); }}"
    assert page.evaluate(call, list(leaf.read_bytes()))["verdict"] == "diseased"
