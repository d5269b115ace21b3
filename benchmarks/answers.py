"""How far the answers that people act on can be trusted, with and without the plant's name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer

from benchmarks.inputs import data_folder, photo_rows
from leafcheck.cli.labelled import print_figures, print_table
from leafcheck.confidence.verdict import Reason
from leafcheck.diagnosis.pipeline import Observation, Pipeline
from leafcheck.diagnosis.replies import Diagnosis
from leafcheck.diagnosis.workers import Workers
from leafcheck.fitting.evaluation import figures, formatted
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.labels import LAB_SOURCE
from leafcheck.fitting.statistics import rate
from leafcheck.model import SHIPPED_MODEL
from leafcheck.settings import Settings
from leafcheck.taxonomy.classes import class_named
from leafcheck.taxonomy.labels import ClassInfo

_REFUSALS = {Reason.NOT_A_LEAF, Reason.UNFAMILIAR_PLANT, Reason.PLANT_MISMATCH}


@dataclass(frozen=True)
class Leaf:
    source: str
    shows: ClassInfo
    seen: Observation


def measure(split: str = "test", model: Path = SHIPPED_MODEL) -> None:
    workers = Workers(Settings(model=model))
    pipeline, classes = workers.pipeline, workers.pipeline.classes
    rows = [row for row in photo_rows() if row["split"] == split]
    results = workers.observe_files(data_folder() / row["path"] for row in rows)
    leaves = [
        Leaf(row["source"], class_named(row["detail"] or row["label"], classes), seen)
        for row, (_, seen) in zip(rows, results, strict=True)
        if isinstance(seen, Observation)
    ]
    report(pipeline, leaves)


def report(pipeline: Pipeline, leaves: Sequence[Leaf]) -> None:
    trained = {row["source"] for row in photo_rows() if row["split"] == "train"}
    sources = np.array([leaf.source for leaf in leaves])
    is_seen = np.isin(sources, list(trained))
    fair = [leaf for leaf in leaves if leaf.source == "plantdoc" or leaf.source not in trained]
    _headline(pipeline, [leaf for leaf in fair if leaf.shows.class_name != "not_a_leaf"])

    photos = Examples.of(
        [one.shows.class_name for one in leaves], [one.seen.output for one in leaves]
    )
    answers = photos.dataset(pipeline.classes).answers(pipeline.params)
    groups = {
        "Lab": sources == LAB_SOURCE,
        "PlantDoc": sources == "plantdoc",
        "Seen farms": is_seen & ~np.isin(sources, [LAB_SOURCE, "plantdoc"]),
        "Unseen sources": ~is_seen,
    }
    for name, rows in groups.items():
        print_figures(name, {"Value": figures(answers[rows])})
    each = (
        (name, answers[(sources == name) & answers.in_scope])
        for name in np.unique(sources[~is_seen])
    )
    print_table(
        "Covered leaves of each unseen source",
        ["Source", "Photos", "Top-1", "High"],
        (
            [name, str(len(own.labels)), f"{own.right.mean():.0%}", f"{own.high.mean():.0%}"]
            for name, own in each
            if len(own.labels)
        ),
    )


def _headline(pipeline: Pipeline, leaves: Sequence[Leaf]) -> None:
    """A grower who names the plant says `other` for one that isn't covered."""
    classes = pipeline.classes

    def named(leaf: Leaf, plant_id: str) -> Diagnosis:
        return pipeline.diagnose([leaf.seen], classes.plant_index(plant_id))

    def own_plant(leaf: Leaf) -> str:
        return leaf.shows.plant_id if leaf.shows.plant_id in classes.plant_ids else "other"

    columns = [
        _shares(pipeline, leaves, [named(leaf, "") for leaf in leaves]),
        _shares(pipeline, leaves, [named(leaf, own_plant(leaf)) for leaf in leaves]),
    ]
    print_table(
        "PlantDoc, and the sources with no training photos",
        ["Figure", "No plant named", "Plant named"],
        ([name, *(column[name] for column in columns)] for name in columns[0]),
    )
    misled = [
        named(leaf, plant_id)
        for leaf in leaves
        if own_plant(leaf) != "other"
        for plant_id in classes.plant_ids
        if plant_id != own_plant(leaf)
    ]
    print("With a wrong name: high", _share(one.confidence.label == "high" for one in misled))
    print("  plant_mismatch", _share(Reason.PLANT_MISMATCH in one.reasons for one in misled))


def _shares(
    pipeline: Pipeline, leaves: Sequence[Leaf], said: Sequence[Diagnosis]
) -> dict[str, str]:
    classes, pairs = (
        pipeline.classes,
        [(leaf.shows, one) for leaf, one in zip(leaves, said, strict=True)],
    )
    of_covered = [(shows, one) for shows, one in pairs if shows.plant_id in classes.plant_ids]
    served = [(shows, one) for shows, one in of_covered if shows.class_name in classes.labels]

    def is_high(one: Diagnosis) -> bool:
        return one.confidence.label == "high"

    return {
        "High disease names that are right": _share(
            one.predictions[0].class_name == shows.class_name
            for shows, one in pairs
            if is_high(one) and not one.predictions[0].is_healthy
        ),
        "Covered diseases labelled high": _share(
            is_high(one) for shows, one in served if not shows.is_healthy
        ),
        "Healthy leaves called healthy": _share(
            one.verdict == "healthy" for shows, one in served if shows.is_healthy
        ),
        "Sick leaves called healthy": _share(
            one.verdict == "healthy" for shows, one in of_covered if not shows.is_healthy
        ),
        "Covered plants refused": _share(
            bool(_REFUSALS & set(one.reasons)) for _, one in of_covered
        ),
        "Replies that contradict themselves": _share(map(_contradicts_itself, said)),
        "Top-1": _share(one.predictions[0].class_name == shows.class_name for shows, one in served),
    }


def _contradicts_itself(said: Diagnosis) -> bool:
    top, sick = said.predictions[0], said.disease_probability
    own = top.probability - said.out_of_scope_probability / len(said.probabilities)
    return (
        own > (1 - sick if top.is_healthy else sick) + 1e-9
        or (said.confidence.label == "high" and said.verdict == "uncertain")
        or (said.verdict == "diseased" and top.is_healthy and not said.reasons)
    )


def _share(hits: Iterable[bool]) -> str:
    figure = rate(np.array(list(hits)))
    return f"{formatted('share', figure)} of {figure.n if figure else 0}"


if __name__ == "__main__":
    typer.run(measure)
