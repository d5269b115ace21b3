"""`calibrate` does no harm to a sound calibration, and reins in an overconfident one."""

import json
from dataclasses import replace

import numpy as np
import pytest

from leafcheck.cli.labelled import observe, read_labelled
from leafcheck.diagnosis.workers import Workers
from leafcheck.fitting.calibration import calibrated
from leafcheck.fitting.labels import Reading
from leafcheck.model import SHIPPED_MODEL
from leafcheck.settings import Settings
from tests.running import leafcheck


@pytest.fixture(scope="module")
def workers():
    return Workers(Settings())


@pytest.fixture(scope="module")
def plantdoc(data, workers):
    """Photos that the model wasn't trained on."""
    classes = workers.pipeline.classes
    first, second = (
        observe(read_labelled(data / split / "plantdoc", classes, Reading()), workers)[0]
        for split in ("calibration", "test")
    )
    return (first + second).dataset(classes)


def fit(start, data, error_rate=0.05):
    return calibrated(start, data, "", error_rate).params


def shares(data, params):
    answers = data.answers(params)
    high = answers.confidence_labels == "high"
    return (
        (answers.verdicts == "healthy").mean(),
        (answers.verdicts == "uncertain").mean(),
        1 - (high & ~answers.right).sum() / max(high.sum(), 1),
    )


@pytest.mark.parametrize("count", [30, 45, 70, 110, 200, 300])
@pytest.mark.parametrize("side", ["in_scope", "sick", "healthy"])
def test_correct_labels_do_no_harm(plantdoc, workers, count, side):
    start, rng = workers.pipeline.params, np.random.default_rng(count)
    pool = np.flatnonzero(getattr(plantdoc, side))
    for _ in range(5):
        chosen = rng.permutation(pool)[: min(count, 2 * len(pool) // 3)]
        others = plantdoc[np.setdiff1d(np.arange(len(plantdoc.labels)), chosen)]
        fitted = fit(start, plantdoc[chosen])
        before, after = shares(others, start), shares(others, fitted)
        assert after[0] >= 0.8 * before[0]
        assert after[1] <= before[1] + 0.1
        assert after[2] >= before[2] - 0.02


def test_healthy_leaves_leave_the_diseases_thresholds_alone(plantdoc, workers):
    start = workers.pipeline.params.model_copy(update={"confidence_high": 0.9})
    fitted = calibrated(start, plantdoc[plantdoc.healthy], "")
    assert (fitted.params.fitted_on[-1].fitted, fitted.params.fitted_on[-1].error_rate) == (
        [],
        None,
    )
    assert "With under 5 sick leaves" in fitted.notes[0]


def test_the_default_error_rate_is_no_special_case(plantdoc, workers):
    default, nearly = (calibrated(workers.pipeline.params, plantdoc, "", r) for r in (0.05, 0.0499))
    assert default.params.confidence_high == nearly.params.confidence_high
    names = default.names
    assert names.mistakes < 4 or names.mistakes <= 0.05 * names.answers
    assert default.params.fitted_on[-1].error_rate == names.bound > names.mistakes / names.answers


@pytest.mark.parametrize("side", ["in_scope", "sick"])
def test_an_overconfident_model_is_reined_in(plantdoc, workers, side):
    sound = workers.pipeline.params
    start = sound.model_copy(update={"temperature": sound.temperature / 4})
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(getattr(plantdoc, side)))[:120]
    others = plantdoc[np.setdiff1d(np.arange(len(plantdoc.labels)), chosen)]
    fitted = fit(start, plantdoc[chosen])
    assert fitted.temperature > 2 * start.temperature or side == "sick"
    assert shares(others, fitted)[2] >= shares(others, sound)[2] - 0.03


def test_a_model_that_is_mostly_wrong_loses_its_high_answers(plantdoc, workers):
    labels = np.random.default_rng(0).permutation(plantdoc.labels)
    strange = replace(plantdoc, labels=labels)
    fitted = fit(workers.pipeline.params, strange[np.arange(0, 400, 4)])
    assert (strange.answers(fitted).confidence_labels == "high").mean() < 0.02


def test_a_timid_calibration_gets_bolder(plantdoc, workers):
    sound = workers.pipeline.params
    start = sound.model_copy(update={"temperature": sound.temperature * 3})
    assert fit(start, plantdoc).temperature < start.temperature / 2


def sample(data, path, step):
    photos = sorted((data / "calibration" / "plantdoc").glob("*/*"))[::step]
    path.write_text("path\tlabel" + "".join(f"\n{photo}\t{photo.parent.name}" for photo in photos))
    return path


def test_the_after_figures_are_those_of_the_written_file(data, tmp_path, start_server):
    table, out = sample(data, tmp_path / "labels.tsv", 1), tmp_path / "farm.json"
    shipped = json.loads((SHIPPED_MODEL / "calibration.json").read_text())
    (tmp_path / "bold.json").write_text(json.dumps({"temperature": shipped["temperature"] / 4}))
    result = leafcheck("calibrate", table, "--out", out, "--calibration", tmp_path / "bold.json")
    assert "Every answer is less sure (temperature: " in result.stdout, result.stderr
    assert "error rate" in result.stdout

    def row(output):
        return next(line for line in output.splitlines() if "log-likelihood" in line).split()

    before, _, after = row(result.stdout)[2:5]
    assert before != after == row(leafcheck("evaluate", table, "--calibration", out).stdout)[2]
    written = json.loads(out.read_text())
    assert written["scopeScores"] == shipped["scopeScores"]
    assert start_server("--calibration", out).client.get("/calibration-params").json() == written


def test_copies_of_a_photo_are_evidence_once(photos, tmp_path):
    for label in ("Tomato___healthy", "Tomato___Late_blight"):
        (tmp_path / label).mkdir()
        for copy in range(20):
            (tmp_path / label / f"{copy}.jpg").symlink_to(photos("plantdoc", label)[0])
    result = leafcheck("calibrate", tmp_path, "--out", tmp_path / "farm.json")
    assert "Too few photos: 2 different" in result.stderr
    assert "Use it with" not in result.stderr


def test_a_label_that_the_model_lacks_is_out_of_scope(photos, tmp_path):
    leaves = photos("olive", "other_plant")[:2]
    rows = (f"{leaves[0]},Olive___Peacock_spot", f"{leaves[1]},Tomato___Sunscald")
    (tmp_path / "labels.csv").write_text("\n".join(["path,label", *rows]))
    result = leafcheck("calibrate", tmp_path / "labels.csv", "--out", tmp_path / "farm.json")
    assert result.returncode == 0
    assert "the model lacks them: Olive___Peacock_spot; Tomato___Sunscald." in result.stderr


def test_corrections_alone_are_refused(photos, tmp_path):
    first, *rest = photos("plantvillage", "Grape___healthy")[:6]
    rows = [f"{first},", *(f"{photo},apple scab" for photo in rest)]
    (tmp_path / "labels.csv").write_text("\n".join(["path,label", *rows]))
    result = leafcheck("calibrate", tmp_path / "labels.csv", "--out", tmp_path / "farm.json")
    assert (result.returncode, (tmp_path / "farm.json").exists()) == (2, False)
    assert "Mistakes alone" in result.stderr


def test_the_output_is_checked_first(tmp_path):
    result = leafcheck("calibrate", tmp_path, "--out", tmp_path / "nowhere" / "farm.json")
    assert result.returncode == 2
    assert "can't be written" in result.stderr
