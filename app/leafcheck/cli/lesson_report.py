"""What `leafcheck learn` says about the lesson."""

from collections.abc import Iterator

import numpy as np

from leafcheck.cli.labelled import print_table
from leafcheck.cli.terminal import note, plain
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.fitting.advice import ADVISED_PHOTOS_A_LABEL
from leafcheck.fitting.dataset import Answers, Mask
from leafcheck.fitting.evaluation import percent
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.explanation import what_changed
from leafcheck.fitting.learning import Lesson, outputs, too_few_message
from leafcheck.model.learnt import LearntModel, as_learnt

_NOTABLE_LOSS = 0.01


def print_lesson(
    lesson: Lesson, start: Pipeline, photos: Examples, given: int, examples: Examples | None
) -> None:
    """The first `given` photos are this run's; `start` is the model that it began from."""
    new = np.arange(given)
    _print_accuracy(photos[new], _answers(photos[new], start), lesson.held_out[new])
    for text in _outcome(lesson, start, examples):
        print(plain(text))
    for text in _advice(lesson, photos):
        note(text)


def _answers(photos: Examples, pipeline: Pipeline) -> Answers:
    """`photos` holds the outputs of the base model."""
    model = pipeline.model
    if isinstance(model, LearntModel):
        return outputs(model.learnt, photos).answers(pipeline.params)
    return photos.dataset(model.classes).answers(pipeline.params)


def _print_accuracy(photos: Examples, before: Answers, after: Answers) -> None:
    if not (served := after.in_scope).any():
        return
    subsets = {name: photos.labels == name for name in np.unique(photos.labels[served]).tolist()}
    columns = (before.right, after.right, before.high, after.high)
    print_table(
        "Cross-validated on your photos",
        ["Label", "Photos", "Right before", "Right after", "High before", "High after"],
        (
            [name, str(rows.sum()), *(_share(column[rows]) for column in columns)]
            for name, rows in (subsets | {"All": served}).items()
        ),
    )
    if after.high.any():
        print(f"For these labels, {_share(after.right[after.high])} of the high answers are right.")


def _outcome(lesson: Lesson, start: Pipeline, examples: Examples | None) -> Iterator[str]:
    classes, untaught = lesson.learnt.baseline.classes, lesson.untaught
    if len(untaught.labels):
        yield (
            "With each problem left out in turn, as if nobody had taught it, "
            f"{_share(untaught.high & ~untaught.right)} of its photos got a wrong high answer, and "
            f"{_share(untaught.verdicts == 'healthy')} were called healthy."
        )
    elif lesson.learnt.farm:
        yield "With no problem to leave out, how it treats untaught problems can't be tested."
    if new := [name for name in classes.labels if name not in start.classes.labels]:
        yield f"Now served: {'; '.join(new)}."
    yield from what_changed(as_learnt(start.params), lesson.params)
    if examples and lesson.examples:
        yield _other_photos(_answers(examples, start), lesson.examples)
    elif lesson.learnt.farm:
        yield "The model has no example photos, so check other plants with `leafcheck evaluate`."


def _other_photos(before: Answers, after: Answers) -> str:
    covered = before.in_scope
    pairs = {
        "right": (before.right[covered], after.right[covered]),
        "high": (before.high[covered], after.high[covered]),
    }
    figures = ", and ".join(
        f"{name} answers go from {_share(old)} to {_share(new)}"
        for name, (old, new) in pairs.items()
    )
    worse = any(old.mean() - new.mean() > _NOTABLE_LOSS for old, new in pairs.values())
    return (
        f"{'Other photos get worse' if worse else 'Other photos are hardly changed'}: on the "
        f"model's {covered.sum()} examples, {figures}."
    )


def _advice(lesson: Lesson, photos: Examples) -> Iterator[str]:
    for name, count in lesson.too_few.items():
        yield too_few_message(name, count)
    if lesson.unhelpful:
        yield f"Left out, as they made their own photos no better: {'; '.join(lesson.unhelpful)}."
    classes, distinct = lesson.learnt.baseline.classes, photos.labels[np.unique(lesson.groups)]
    names = set(lesson.learnt.added) - set(lesson.unhelpful)
    taught = [leaf for leaf in classes.served if leaf.class_name in names]
    counts = {leaf.class_name: (distinct == leaf.class_name).sum() for leaf in taught}
    if few := [f"{name} has {n}" for name, n in counts.items() if n < ADVISED_PHOTOS_A_LABEL]:
        yield f"Aim for {ADVISED_PHOTOS_A_LABEL} different photos a label: {'; '.join(few)}."
    plants = {leaf.plant_id for leaf in taught}
    for plant in sorted(plants - {leaf.plant_id for leaf in classes.served if leaf.is_healthy}):
        yield f"No {plant} leaf can be called healthy until you add photos of healthy ones."


def _share(hits: Mask) -> str:
    return percent(float(hits.mean()))
