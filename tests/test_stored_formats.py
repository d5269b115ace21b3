"""Files in every released format must keep opening whole. Never edit those in stored/."""

import json
import shutil
from pathlib import Path

import pytest

from leafcheck.confidence.params import CalibrationParams
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.fitting.labels import read_labels
from tests.models import CLASSES, coloured

STORED = Path(__file__).parent / "stored"
FORMAT_1 = STORED / "format-1"


def test_a_model_folder_and_its_calibration():
    pipeline = Pipeline(FORMAT_1)
    manifest, stored = (
        json.loads((FORMAT_1 / f"{name}.json").read_text()) for name in ("manifest", "calibration")
    )
    assert manifest.items() <= pipeline.model.manifest.model_dump(mode="json").items()
    migrated = {
        "formatVersion": 2,
        "confidenceHighHealthy": max(stored["confidenceHigh"], stored["confidenceHighHealthy"]),
        "fittedOn": [
            fit | {"askedErrorRate": fit["errorRate"], "errorRate": None}
            for fit in stored["fittedOn"]
        ],
    }
    assert (stored | migrated).items() <= pipeline.params.model_dump(mode="json").items()


@pytest.mark.parametrize(
    ("keys", "healthy"),
    [
        ({"confidenceHigh": 0.9}, 0.9),
        ({"confidenceHighHealthy": 0.7}, 0.85),
        ({"rule": "focus"}, 0.75),
        ({"formatVersion": 2, "confidenceHigh": 0.9}, 0.75),
    ],
)
def test_in_format_1_the_diseases_threshold_also_bound_healthy_classes(keys, healthy):
    assert CalibrationParams(confidence_high=0.85).overlaid(keys).confidence_high_healthy == healthy


def answer(folder, colour):
    pipeline = Pipeline(STORED / folder)
    return pipeline.diagnose([pipeline.observe("", coloured(colour))])


def test_format_1s_values_keep_their_meaning():
    pipeline = Pipeline(FORMAT_1)
    seen = [pipeline.observe("", coloured(1))]
    assert pipeline.diagnose(seen).disease_probability == pytest.approx(0.9036808)
    # The sick classes are scaled to that chance. Before that, the numbers are those of 0.1.0.
    pipeline.params = pipeline.params.model_copy(update={"disease_score": None})
    found = pipeline.diagnose(seen)
    sure = found.confidence
    assert (sure.class_index, sure.raw, sure.adjusted) == pytest.approx((8, 0.090551, 0.0845976))
    assert found.out_of_scope_probability == pytest.approx(0.2009315)


def test_a_release_1_folder_with_three_classes_and_separate_weights():
    found = answer("format-1-subset", 1)
    assert found.predictions[0].class_name == "Tomato___Late_blight"
    assert found.probabilities == pytest.approx([0.0376896, 0.9246208, 0.0376896], abs=1e-6)


def test_a_folder_with_classes_of_its_own():
    found = answer("format-1-classes", 2)
    assert [leaf.name for leaf in found.predictions] == ["Bacterial blight", "Healthy"]
    assert found.probabilities == pytest.approx([0.973222, 0.026778], abs=1e-6)
    assert found.out_of_scope_probability == pytest.approx(0.0310624, abs=1e-6)


def test_a_labels_table(tmp_path):
    (tmp_path / "farm").mkdir()
    (tmp_path / "farm" / "a.jpg").touch()
    photos, unchecked = read_labels(
        shutil.copy(FORMAT_1 / "labels.tsv", tmp_path / "labels.tsv"), CLASSES
    )
    assert ([photo.label for photo in photos], unchecked) == ([19], 1)
