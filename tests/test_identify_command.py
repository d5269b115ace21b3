"""`leafcheck identify`'s tables and marked copies."""

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from leafcheck.fitting.labels import checksum
from tests.models import colour_graph, colour_model, coloured
from tests.running import leafcheck
from tests.spots import SHAPES, assert_marks_the_spot, spotted
from tests.web.browsing import paint

LABELS = ["=Bean___Rust", "Bean___healthy"]


@pytest.fixture
def model(tmp_path):
    return colour_model(tmp_path / "model", LABELS)


@pytest.mark.parametrize(("kind", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_table_is_text_and_counts_only_once_it_is_checked(tmp_path, model, kind, delimiter):
    names = ["=1+1.png", 'é, "a";=b.png', "-c\td.png", "broken.png"]
    for name, content in zip(names, [coloured(0), coloured(1), coloured(0), b"x"], strict=True):
        (tmp_path / name).write_bytes(content)
    run = leafcheck("identify", ".", "--format", kind, "--model", model, cwd=tmp_path)
    assert (run.returncode, run.stdout.startswith("\ufeff")) == (1, kind == "csv")
    rows = list(csv.DictReader(io.StringIO(run.stdout.lstrip("\ufeff")), delimiter=delimiter))
    assert {row["path"].removeprefix("./") for row in rows} == set(names)
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())

    table = tmp_path / f"checked.{kind}"
    table.write_text(run.stdout)
    unchecked = leafcheck("evaluate", table, "--model", model)
    assert (unchecked.returncode, "className" in unchecked.stderr) == (2, True)

    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(row | {"label": row["className"]} for row in rows)
    checked = leafcheck("evaluate", table, "--model", model, "--format", "json")
    assert json.loads(checked.stdout)["photos"] == 3, checked.stderr


def test_a_field_walk_ends_with_totals_and_its_table_can_be_traced(tmp_path):
    model = colour_model(tmp_path / "model", ["Bean___Rust", "Bean___healthy"])
    colours = {"a/1.png": 0, "a/2.png": 1, "a/3.png": 0, "b/1.png": 1, "b/@eaDir/1.png/s.png": 0}
    walk = paint(tmp_path / "walk", colours, {"a/1.png": "2026:06:01 09:30:00"})
    (walk / "b" / "2.dng").touch()
    run = leafcheck("identify", ".", "--model", model, cwd=walk)
    assert [" ".join(block.split()) for block in run.stdout.split("\n\n")[1:]] == [
        "Total in a: 3 2 diseased Bean___Rust 1 healthy Bean___healthy",
        "Total in b: 1 1 healthy Bean___healthy",
        "Total in all folders: 4 2 diseased Bean___Rust 2 healthy Bean___healthy",
    ]
    assert run.stderr.count("raw camera files in b: 2.dng") == 1

    table = leafcheck("identify", ".", "--format", "tsv", "--model", model, cwd=walk).stdout
    row = next(csv.DictReader(io.StringIO(table), delimiter="\t"))
    assert (row["takenAt"], row["checksum"]) == (
        "2026-06-01 09:30:00",
        checksum(walk / row["path"]),
    )
    assert (row["message"].startswith("Rust on bean"), list(row)[-1]) == (True, "label")


def test_messages_in_another_language(tmp_path, model):
    (tmp_path / "leaf.png").write_bytes(coloured(1))
    arguments = "identify", tmp_path / "leaf.png", "--model", model, "--lang"
    assert "Nenhuma doença" in leafcheck(*arguments, "pt_BR").stdout
    assert "Use one of: en, es" in leafcheck(*arguments, "tlh").stderr


def test_marked_copies_line_up_and_share_no_name(tmp_path, model):
    for name, shape in SHAPES.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "leaf.jpg").write_bytes(spotted(*shape))
    for _ in range(2):  # the second run must not take the first one's copies for photos
        run = leafcheck("identify", ".", "--marked", "out", "--model", model, cwd=tmp_path)
        assert f"Total in all folders: {len(SHAPES)}\n" in run.stdout, run.stderr
    for name in SHAPES:
        copy = Image.open(tmp_path / "out" / name / "leaf.jpg.marked.jpg")
        assert_marks_the_spot(np.asarray(copy))


def test_marked_copies_need_a_symptom_map(tmp_path):
    graph = colour_graph(2)
    graph.graph.output.pop()
    (tmp_path / "leaf.png").write_bytes(coloured(1))
    model = colour_model(tmp_path / "model", LABELS, graph)
    run = leafcheck("identify", tmp_path, "--marked", tmp_path / "out", "--model", model)
    assert (run.returncode, run.stdout, "symptoms" in run.stderr) == (2, "", True)
