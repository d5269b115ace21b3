import csv
import json
import shutil

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe

from leafcheck.fitting.evaluation import Evaluation, Group
from leafcheck.fitting.statistics import rate
from leafcheck.fitting.summary import summary
from tests.models import colour_model, coloured
from tests.running import leafcheck


@pytest.fixture(scope="module")
def farm(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    for label in (
        "Tomato___Early_blight",
        "Tomato___Bacterial_spot",
        "Potato___Late_blight",
        "Tomato___healthy",
    ):
        shutil.copytree(
            photos("plantdoc", label)[0].parent,
            folder / label.replace("_", " "),
            copy_function=shutil.copyfile,
        )
        (folder / label.replace("_", " ")).chmod(0o755)
    shutil.copyfile(
        photos("plantvillage", "Grape___Black_rot")[0],
        folder / "Tomato   healthy" / "<img src=x>.jpg",
    )
    return folder


def test_evaluate_and_its_report(farm, tmp_path, page):
    result = leafcheck("evaluate", farm, "--format", "json", "--report", tmp_path / "report.html")
    top1 = json.loads(result.stdout)["groups"][0]["figures"]["top1"]
    assert (top1["n"], top1["low"] < top1["value"] < top1["high"]) == (37, True)

    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    assert "<img src=x>.jpg" in page.locator(".mistakes").inner_text()
    assert page.evaluate(
        "document.images.length > 4 && [...document.images].every(i => i.naturalWidth)"
    )


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Each row is a source, a label, and the output that the model gives to the photo."""
    folder = tmp_path_factory.mktemp("mixed")
    outputs = [
        "Tomato___healthy",
        "Tomato___Spider_mites Two-spotted_spider_mite",
        "Rice___Blast",
        "not_a_leaf",
    ]
    colour_model(folder / "model", outputs, outside=["Rice___Blast"])
    rows = [
        ("plantvillage", outputs[0], 0),
        ("farm", outputs[1], 1),
        ("farm", outputs[1], 2),
        ("farm", "Rice___Blast", 2),
        ("farm", "rice blast", 1),
        ("farm", "not_a_leaf", 3),
        ("farm", "", 3),
    ]
    for index, (_, _, colour) in enumerate(rows):
        (folder / f"{index}.png").write_bytes(coloured(colour))
    lines = (f"{index}.png,{source},{label}" for index, (source, label, _) in enumerate(rows))
    (folder / "labels.csv").write_text("\n".join(["path,source,label", *lines]))
    arguments = ["--model", "model", "--format", "json", "--report", "report.html"]
    result = leafcheck("evaluate", "labels.csv", *arguments, cwd=folder)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), folder / "report.html"


def test_outside_classes_count_as_out_of_scope(mixed):
    field = next(group for group in mixed[0]["groups"] if group["name"] == "field")["figures"]
    names = ("highRight", "leavesHighRight", "leavesRefused", "otherPlantsHigh")
    assert [(field[name]["value"], field[name]["n"]) for name in names] == [
        (1, 1),
        (0.5, 2),
        (0.5, 2),
        (0.5, 2),
    ]


def test_the_report_on_a_phone(mixed, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(mixed[1].as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert "50% (1 of 2) are right. Don't rely on them" in page.locator(".summary").inner_text()
    assert "Skipped 1 row with no label" in page.locator("main").inner_text()
    assert "Tomato___healthy" in page.locator("details", has_text="on lab photos").inner_text()
    (mistake,) = page.locator(".mistakes figcaption").all_inner_texts()
    assert mistake.endswith("4.png")
    assert mistake.startswith("99% ")
    assert "Verdict: diseased, high confidence" in mistake
    assert page.locator(".covers").first.inner_text() == "Field photos of covered leaves: 2."
    assert Axe().run(page).violations_count == 0


def test_the_weakest_classes_are_named_in_words():
    right = {
        "Tomato___Late_blight": (1, 9),
        "Apple___healthy": (9, 10),
        "Olive___Leaf_mite": (0, 1),
    }
    per_class = {name: rate(np.arange(count) < hits) for name, (hits, count) in right.items()}
    groups = [Group(name="all", figures={}, with_defaults={})]
    *_, last = summary(Evaluation.model_construct(groups=groups, per_class=per_class))
    assert last.endswith("Late blight on tomato, 11% (1 of 9); Leaf mite on olive, 0% (0 of 1).")


def test_lab_photos_alone_get_a_warning(mixed):
    folder = mixed[1].parent
    (folder / "lab.csv").write_text("path,source,label\n0.png,plantvillage,Tomato___healthy")
    result = leafcheck("evaluate", "lab.csv", "--model", "model", cwd=folder)
    assert "Every photo is from the lab" in result.stderr
    assert not mixed[0]["warnings"]


def test_a_checked_table_from_identify_goes_straight_in(tmp_path):
    colour_model(tmp_path / "model", ["Tomato___healthy", "Pepper,_bell___healthy"])
    for folder in ("photos", "tables"):
        (tmp_path / folder).mkdir()
    for name, content in (("a.png", coloured(0)), ("b.png", coloured(1)), ("c.png", b"text")):
        (tmp_path / "photos" / name).write_bytes(content)

    def run(*arguments):
        return leafcheck(*arguments, "--model", "model", cwd=tmp_path)

    table = tmp_path / "tables" / "answers.csv"
    table.write_text(run("identify", "photos", "--format", "csv").stdout)
    assert "--label-column className" in run("evaluate", table).stderr
    as_it_is = run("evaluate", table, "--label-column", "className", "--format", "json")
    assert json.loads(as_it_is.stdout)["groups"][0]["figures"]["top1"]["value"] == 1

    header, *rows = csv.reader(table.read_text().splitlines())
    for row in rows[:2]:
        row[header.index("label")] = "tomato healthy"
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    checked = json.loads(run("evaluate", table, "--format", "json").stdout)
    assert checked["groups"][0]["figures"]["top1"]["value"] == 0.5
