"""Files in every released format must keep opening whole. Never edit those in stored/."""

import json
import shutil
from pathlib import Path

from app.diagnosis.pipeline import Pipeline
from app.fitting.labels import read_labels
from tests.models import CLASSES

FORMAT_1 = Path(__file__).parent / "stored" / "format-1"


def test_a_model_folder_and_its_calibration():
    pipeline = Pipeline(FORMAT_1)
    for name, loaded in (("manifest", pipeline.model.manifest), ("calibration", pipeline.params)):
        stored = json.loads((FORMAT_1 / f"{name}.json").read_text())
        assert stored.items() <= loaded.model_dump(mode="json").items()


def test_a_labels_table(tmp_path):
    (tmp_path / "farm").mkdir()
    (tmp_path / "farm" / "a.jpg").touch()
    photos, unchecked = read_labels(
        shutil.copy(FORMAT_1 / "labels.tsv", tmp_path / "labels.tsv"), CLASSES
    )
    assert ([photo.label for photo in photos], unchecked) == ([19], 1)
