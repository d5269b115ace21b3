"""What `leafcheck learn` gains on a farm, and what it costs elsewhere. Choose on `calibration`."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import typer

from benchmarks.inputs import data_folder, photo_rows
from leafcheck.cli.labelled import print_table
from leafcheck.cli.learning import learn_into
from leafcheck.confidence.verdict import Reason
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.diagnosis.workers import Workers
from leafcheck.errors import PhotoError
from leafcheck.fitting.dataset import Answers
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.labels import Reading
from leafcheck.fitting.learning import Lesson, learn, outputs
from leafcheck.fitting.learnt_folder import stored_examples
from leafcheck.model import SHIPPED_MODEL
from leafcheck.settings import Settings
from leafcheck.taxonomy.classes import class_named

# Source, photos a label, the split that they are drawn from, and the one whose rest is scored.
_FARMS = {
    "test": [
        ("olive", 20, "calibration", "calibration"),
        ("mango", 20, "test", "test"),
        ("sylhet", 10, "calibration", "test"),
    ],
    "calibration": [
        (source, count, "calibration", "calibration")
        for source, count in {"olive": 20, "eggplant": 12, "clove": 7, "sylhet": 6}.items()
    ],
}
_COLUMNS = ("Taught", "Top-1", "High", "High right", "Healthy", "Refused")
_ELSEWHERE = ("PlantDoc top-1", "High", "High right", "Non-leaves refused", "Other plants high")

Observe = Callable[[str, str], Examples]  # the photos of a source in a split


def measure(split: str = "test", model: Path = SHIPPED_MODEL, draws: int = 5) -> None:
    workers = Workers(Settings(model=model))

    @cache
    def observe(source: str, split: str) -> Examples:
        rows = _rows(source, split)
        results = workers.observe_files(data_folder() / row["path"] for row in rows)
        seen = [one for _, one in results if not isinstance(one, PhotoError)]
        photos = Examples.of_files([row["detail"] or row["label"] for row in rows], seen)
        return replace(photos, groups=np.array([row["group"] for row in rows]))

    examples = stored_examples(model, workers.pipeline.model, print)
    accuracy(workers.pipeline, examples, observe, split, draws)
    untaught(workers.pipeline, examples, observe, split, draws)
    _serving_time(model)


def untaught(
    base: Pipeline, examples: Examples | None, observe: Observe, split: str, draws: int
) -> None:
    """Each problem is left out in turn, and then all of them, and its photos are diagnosed."""
    rows = []
    for source, count, drawn_from, _ in _FARMS[split]:
        pool = observe(source, drawn_from)
        names = np.unique(pool.labels).tolist()
        sick = [name for name in names if not class_named(name, base.classes).is_healthy]
        for title, rounds in (("one", [[name] for name in sick]), ("all", [sick])):
            figures = []
            for seed, left_out in product(range(draws), rounds):
                unseen = np.isin(pool.labels, left_out)
                taught = _draw(pool, count, np.random.default_rng(seed)) & ~unseen
                if taught.any():
                    lesson = learn(base.classes, base.params, pool[taught], examples)
                    found = _answers(lesson, pool[unseen])
                    wrongly_high = found.high & ~found.right
                    figures.append([wrongly_high.mean(), (found.verdicts == "healthy").mean()])
            if figures:
                rows.append([source, title, *_percent(np.mean(figures, axis=0).tolist())])
    print_table("Untaught problems", ["Farm", "Left out", "Wrongly high", "Healthy"], rows)


def _answers(lesson: Lesson, photos: Examples) -> Answers:
    return outputs(lesson.learnt, photos).answers(lesson.params)


def accuracy(
    base: Pipeline, examples: Examples | None, observe: Observe, split: str, draws: int
) -> None:
    others = [observe(source, split) for source in ("plantdoc", "everyday", "medicinal")]
    before = [photos.dataset(base.classes).answers(base.params) for photos in others]
    on_farm, elsewhere = [], [["nothing", *_percent(_elsewhere(*before))]]
    for source, count, drawn_from, scored_on in _FARMS[split]:
        pool, figures = observe(source, drawn_from), []
        for seed in range(draws):
            taught = _draw(pool, count, np.random.default_rng(seed))
            rest = pool[~taught] if scored_on == drawn_from else observe(source, scored_on)
            lesson = learn(base.classes, base.params, pool[taught], examples)
            own, *after = (_answers(lesson, photos) for photos in (rest, *others))
            figures.append([*_on_farm(own), *_elsewhere(*after)])
        cells = _percent(np.mean(figures, axis=0).tolist())
        on_farm.append([f"{source}, {count} a label", *cells[:5]])
        elsewhere.append([source, *cells[5:]])
    print_table(f"The farm's other photos, mean of {draws} draws", _COLUMNS, on_farm)
    print_table("Other photos afterwards", ["Taught", *_ELSEWHERE], elsewhere)


def _draw(photos: Examples, count: int, rng: np.random.Generator) -> np.ndarray:
    """Whole groups, until each label has its count."""
    _, group = np.unique(photos.groups, return_inverse=True)
    order = np.argsort(rng.permutation(len(photos))[group], kind="stable")
    chosen = [order[photos.labels[order] == label][:count] for label in np.unique(photos.labels)]
    return np.isin(group, group[np.concatenate(chosen)])


def _on_farm(answers: Answers) -> list[float]:
    return [
        *_naming(answers),
        (answers.verdicts[answers.healthy] == "healthy").sum() / max(answers.healthy.sum(), 1),
        answers.gave(Reason.NOT_A_LEAF, Reason.UNFAMILIAR_PLANT, Reason.UNFAMILIAR_SYMPTOMS).mean(),
    ]


def _elsewhere(plantdoc: Answers, non_leaves: Answers, other_plants: Answers) -> list[float]:
    refused = (non_leaves.confidence_labels == "low") & (non_leaves.verdicts == "uncertain")
    return [*_naming(plantdoc), refused.mean(), other_plants.high.mean()]


def _naming(answers: Answers) -> list[float]:
    high = answers.high
    return [answers.right.mean(), high.mean(), answers.right[high].mean() if high.any() else np.nan]


def _percent(shares: list[float]) -> list[str]:
    return [f"{share:.1%}" for share in shares]


def _rows(source: str, split: str) -> list[dict[str, str]]:
    return [row for row in photo_rows() if (row["source"], row["split"]) == (source, split)]


def _serving_time(model: Path) -> None:
    """With as many photos as a folder ever compares with; the two models take turns."""
    rows = [*_rows("tom2024", "train"), *_rows("chilli", "train")]
    with tempfile.TemporaryDirectory() as scratch:
        table, out = Path(scratch, "labels.tsv"), Path(scratch, "farm")
        folder = data_folder().resolve()
        lines = (f"{folder / row['path']}\t{row['detail'] or row['label']}" for row in rows)
        table.write_text("\n".join(["path\tlabel", *lines]), encoding="utf-8")
        learn_into(out, table, Reading(takes_new_labels=True), Settings(model=model))
        pipelines = [Pipeline(model), Pipeline(out)]
    photos = [(folder / row["path"]).read_bytes() for row in _rows("plantdoc", "calibration")]
    spent_s = np.zeros((len(photos), 2))
    for row, photo in enumerate(photos):
        for column, pipeline in enumerate(pipelines):
            started = time.perf_counter()
            pipeline.diagnose([pipeline.observe("", photo)])
            spent_s[row, column] = time.perf_counter() - started
    before, after = 1000 * np.median(spent_s, axis=0)
    print(f"Milliseconds a photo: {before:.2f}, and {after:.2f} after learning {len(rows)} photos")


if __name__ == "__main__":
    typer.run(measure)
