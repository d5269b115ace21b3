"""Accuracy with several photos, assembled from PlantDoc photos of one class."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import typer

from benchmarks.inputs import data_folder
from leafcheck.confidence.verdict import Reason
from leafcheck.diagnosis.pipeline import Observation, Pipeline
from leafcheck.diagnosis.replies import Diagnosis
from leafcheck.diagnosis.workers import Workers
from leafcheck.fitting.labels import read_labels
from leafcheck.fitting.statistics import calibration_error
from leafcheck.settings import Settings

_DRAWS = 20


def measure(split: str = "test") -> None:
    workers = Workers(Settings())
    photos, _ = read_labels(data_folder() / split / "plantdoc", workers.pipeline.classes)
    by_class = defaultdict(list)
    for photo, (_, seen) in zip(
        photos, workers.observe_files(photo.path for photo in photos), strict=True
    ):
        assert isinstance(seen, Observation)
        by_class[photo.label].append(seen)
    Trials(workers.pipeline, by_class).report()


class Trials:
    def __init__(self, pipeline: Pipeline, by_class: dict[int, list[Observation]]) -> None:
        self.pipeline, self.by_class, self.rng = pipeline, by_class, np.random.default_rng(0)
        self.classes = pipeline.classes
        self.labels = list(by_class) * _DRAWS
        self.pairs = [
            (healthy, sick)
            for healthy in by_class
            for sick in by_class
            if self.classes.is_healthy[healthy]
            and not self.classes.is_healthy[sick]
            and self.classes.plant_of_class[healthy] == self.classes.plant_of_class[sick]
        ] * _DRAWS

    def _draw(self, label: int, count: int) -> list[Observation]:
        return [
            self.by_class[label][row]
            for row in self.rng.permutation(len(self.by_class[label]))[:count]
        ]

    def report(self) -> None:
        diagnose = self.pipeline.diagnose
        for count in (3, 6):
            groups = [diagnose(self._draw(label, count)) for label in self.labels]
            _accuracy(f"Up to {count} photos", groups, self.labels)
            _share(
                "  wrongly photos_disagree",
                (Reason.PHOTOS_DISAGREE in one.reasons for one in groups),
            )
        mixed = [
            diagnose(self._draw(first, 1) + self._draw(second, 1))
            for first, second in zip(self.labels, self.rng.permutation(self.labels), strict=True)
            if self.classes.plant_of_class[first] != self.classes.plant_of_class[second]
        ]
        _share(
            "Two plants: photos_disagree", (Reason.PHOTOS_DISAGREE in one.reasons for one in mixed)
        )
        _share("Two plants: high", (one.confidence.label == "high" for one in mixed))
        one_sick = (
            diagnose(self._draw(healthy, 3) + self._draw(sick, 1)) for healthy, sick in self.pairs
        )
        _share(
            "One sick leaf among three healthy: healthy",
            (one.verdict == "healthy" for one in one_sick),
        )


def _share(name: str, hits: Iterable[bool]) -> None:
    values = list(hits)
    print(f"{name}: {np.mean(values):.1%} of {len(values)}")


def _accuracy(name: str, diagnoses: list[Diagnosis], labels: list[int]) -> None:
    right = np.array([one.confidence.class_index for one in diagnoses]) == labels
    error = calibration_error(np.array([one.confidence.raw for one in diagnoses]), right)
    _share(f"{name}: ECE {error:.3f}, top-1", right)


if __name__ == "__main__":
    typer.run(measure)
