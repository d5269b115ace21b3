"""The steps of `leafcheck learn`, and what it says about the result."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic.alias_generators import to_camel

from leafcheck.cli.labelled import observe, print_table, read_labelled
from leafcheck.cli.options import serve_command
from leafcheck.cli.terminal import note, plain, with_progress
from leafcheck.confidence.params import CalibrationParams, Fit
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.diagnosis.workers import Workers, printable
from leafcheck.fitting import learnt_folder
from leafcheck.fitting.advice import ADVISED_PHOTOS_A_LABEL
from leafcheck.fitting.calibration import DEFAULT_ERROR_RATE
from leafcheck.fitting.dataset import Answers, Mask
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.explanation import what_changed
from leafcheck.fitting.labels import Reading, checksum
from leafcheck.fitting.learning import Lesson, learn, too_few_message
from leafcheck.model.classes import Classes
from leafcheck.model.learnt import BASE_FOLDER, LearntModel, is_learnt
from leafcheck.settings import Settings


def learn_into(out: Path, location: Path, reading: Reading, settings: Settings) -> None:
    learnt_folder.check_target(out, settings.model)
    # More photos are fitted together with the earlier ones, from the base model again.
    continues = is_learnt(settings.model)
    base_folder = settings.model / BASE_FOLDER if continues else settings.model
    of_base = {"model": base_folder, "calibration": None} if continues else {}
    workers = Workers(settings.model_copy(update=of_base))
    base = workers.pipeline
    start = Pipeline(settings.model, settings.calibration) if continues else base
    earlier = learnt_folder.taught_photos(settings.model, base.model) if continues else None
    examples = learnt_folder.stored_examples(base_folder, base.model, note)

    labelled = read_labelled(location, start.classes, reading)
    checksums = {photo.path: checksum(photo.path) for photo in labelled.photos}
    kept = earlier.checksums.tolist() if earlier else []
    learnt_folder.check_nothing_is_lost(out, [*checksums.values(), *kept])
    given, labelled = observe(labelled, workers)
    given = replace(given, checksums=np.array([checksums[one.path] for one in labelled.photos]))
    photos = given + earlier[~np.isin(earlier.checksums, given.checksums)] if earlier else given

    lesson = learn(
        base.classes,
        base.params,
        photos,
        examples,
        lambda steps: with_progress(steps, len(steps), description="Fitting"),
    )
    fit = lesson.thresholds(start.params)
    record = Fit(
        source=printable(Path(location.resolve().name)),
        photos=len(photos),
        mistakes=lesson.held_out.mistakes,
        error_rate=DEFAULT_ERROR_RATE,
        fitted=[to_camel(name) for name in fit.changes],
    )
    params = fit.recorded(record, None)
    learnt_folder.write(out, settings.model, base_folder, base, lesson, photos, params)

    after = lesson.held_out[np.arange(len(given))].answers(params)
    gained = _print_accuracy(given, _named_rightly(given, start), after)
    for text in _outcome(lesson, start.classes, fit.start, params):
        print(plain(text))
    for text in _advice(lesson, photos):
        note(text)
    if gained:
        note(f"Wrote {out}. Use it with: {serve_command(model=out)}")
    else:
        note(f"Nothing was gained on these photos. Wrote {out}, but it is no more accurate.")


def _named_rightly(photos: Examples, pipeline: Pipeline) -> Mask:
    """`photos` holds the outputs of the base model."""
    scores, model = photos.logits, pipeline.model
    if isinstance(model, LearntModel):
        opinion = model.baseline.opinion(photos.logits, photos.signals)
        scores = model.farm.opinion(opinion, photos.embeddings, model.classes).chances
    top = scores[:, : len(model.classes)].argmax(axis=1)
    right: Mask = np.array(model.classes.labels)[top] == photos.labels
    return right


def _print_accuracy(photos: Examples, before: Mask, after: Answers) -> bool:
    """Returns whether it rose."""
    served = after.in_scope
    if not served.any():
        return False
    subsets = {name: photos.labels == name for name in np.unique(photos.labels[served]).tolist()}
    print_table(
        "Top-1 accuracy, cross-validated",
        ["Label", "Photos", "Before", "After"],
        (
            [name, str(rows.sum()), f"{before[rows].mean():.0%}", f"{after.right[rows].mean():.0%}"]
            for name, rows in (subsets | {"All": served}).items()
        ),
    )
    if (high := after.confidence_labels == "high").any():
        share, right = high[served].mean(), after.right[high].mean()
        print(f"{share:.0%} of the answers are labelled high, and {right:.0%} of those are right.")
    return bool(after.right[served].sum() > before[served].sum())


def _outcome(
    lesson: Lesson, known: Classes, before: CalibrationParams, after: CalibrationParams
) -> Iterator[str]:
    if new := [name for name in lesson.baseline.classes.labels if name not in known.labels]:
        yield f"Now served: {'; '.join(new)}."
    yield from what_changed(before, after)


def _advice(lesson: Lesson, photos: Examples) -> Iterator[str]:
    for name, count in lesson.too_few.items():
        yield too_few_message(name, count)
    classes, distinct = lesson.baseline.classes, photos.labels[np.unique(lesson.groups)]
    taught = [leaf for leaf in classes.served if leaf.class_name in lesson.added]
    counts = {leaf.class_name: (distinct == leaf.class_name).sum() for leaf in taught}
    if few := [f"{name} has {n}" for name, n in counts.items() if n < ADVISED_PHOTOS_A_LABEL]:
        yield f"Aim for {ADVISED_PHOTOS_A_LABEL} different photos a label: {'; '.join(few)}."
    plants = {leaf.plant_id for leaf in taught}
    for plant in sorted(plants - {leaf.plant_id for leaf in classes.served if leaf.is_healthy}):
        yield f"No {plant} leaf can be called healthy until you add photos of healthy ones."
