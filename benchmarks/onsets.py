"""How well onsets are found, in series assembled from PlantDoc photos of one plant."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np
import typer

from benchmarks.inputs import data_folder
from leafcheck.confidence.onset import Onset
from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.verdict import Verdict
from leafcheck.diagnosis.frames import EarlierResult
from leafcheck.diagnosis.pipeline import Observation
from leafcheck.diagnosis.series import findings_of
from leafcheck.diagnosis.sightings import sightings_of
from leafcheck.diagnosis.workers import Workers
from leafcheck.fitting.labels import read_labels
from leafcheck.settings import Settings
from leafcheck.taxonomy.classes import Classes

_DRAWS = 40
Judge = Callable[[Onset | None, str], bool]


def _is_missing(onset: Onset | None, _: str) -> bool:
    return onset is None


def _is_misplaced(onset: Onset | None, course: str) -> bool:
    return onset is None or abs(onset.index - course.index("S")) > 1


def _is_at_relapse(onset: Onset | None, course: str) -> bool:
    return onset is not None and onset.index >= course.rindex("H")


def _is_confident(onset: Onset | None, _: str) -> bool:
    return onset is not None and onset.confidence >= 0.5


# In a course, H is a healthy leaf, S a sick one, and D a sick one whose verdict is `diseased`.
_TRIALS: list[tuple[str, str, Judge]] = [
    ("4 healthy, 4 sick: onset not within one photo", "HHHHSSSS", _is_misplaced),
    ("30 healthy, 10 sick: onset not within one photo", "H" * 30 + "S" * 10, _is_misplaced),
    ("Only the last of 12 is diseased: no onset", "H" * 11 + "D", _is_missing),
    ("Only the last of 40 is diseased: no onset", "H" * 39 + "D", _is_missing),
    ("3 sick, a recovery and a relapse: onset at the relapse", "HHSSSHHHHSSS", _is_at_relapse),
    ("2 sick, a recovery and a relapse: onset at the relapse", "HHHSSHHHSSSS", _is_at_relapse),
    ("1 sick, a recovery and a relapse: onset at the relapse", "HHHSHHHHSSSS", _is_at_relapse),
    ("12 healthy: onset of confidence ≥ 0.5", "H" * 12, _is_confident),
    ("40 healthy: onset of confidence ≥ 0.5", "H" * 40, _is_confident),
]


def measure(split: str = "test") -> None:
    workers = Workers(Settings())
    pipeline, by_class = workers.pipeline, defaultdict(list)
    photos, _ = read_labels(data_folder() / split / "plantdoc", pipeline.classes)
    observed = workers.observe_files(photo.path for photo in photos)
    for photo, (_, seen) in zip(photos, observed, strict=True):
        assert isinstance(seen, Observation)
        by_class[photo.label].append(EarlierResult.of(pipeline.diagnose([seen])))
    report(by_class, pipeline.params, pipeline.classes)


def report(
    by_class: dict[int, list[EarlierResult]], params: CalibrationParams, classes: Classes
) -> None:
    rng = np.random.default_rng(0)

    def shuffled(results: list[EarlierResult]) -> Iterator[EarlierResult]:
        """A class has about ten photos, so a long series repeats them."""
        return cycle([results[row] for row in rng.permutation(len(results))])

    healthy = [label for label in by_class if classes.is_healthy[label]]
    pairs = [
        (well, sick)
        for well in healthy
        for sick in by_class
        if sick not in healthy and classes[sick].plant_id == classes[well].plant_id
    ]
    for name, course, is_wrong in _TRIALS:
        plants = [(well, well) for well in healthy] if set(course) == {"H"} else pairs
        wrong = []
        for well, sick in plants * _DRAWS:
            plain = [one for one in by_class[sick] if one.verdict is Verdict.DISEASED]
            pools = {"H": by_class[well], "S": by_class[sick], "D": plain}
            draws = {letter: shuffled(pool) for letter, pool in pools.items()}
            sightings = sightings_of([next(draws[letter]) for letter in course], classes)
            wrong.append(is_wrong(findings_of(sightings, params, classes).onset, course))
        print(f"| {name} | {len(wrong)} | {np.mean(wrong):.1%} |")


if __name__ == "__main__":
    typer.run(measure)
