"""The steps of `leafcheck learn`."""

import csv
import io
import os
from pathlib import Path

import numpy as np

from leafcheck.cli.labelled import observe, read_labelled
from leafcheck.cli.lesson_report import print_lesson
from leafcheck.cli.options import serve_command
from leafcheck.cli.terminal import note, with_progress
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.diagnosis.workers import Workers, printable
from leafcheck.fitting import learnt_folder
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.labels import LabelledPhoto, Reading, checksum
from leafcheck.fitting.learning import learn
from leafcheck.model.learnt import BASE_FOLDER, is_learnt, served_order, settled
from leafcheck.settings import Settings
from leafcheck.text.cells import path_cell, text_cell

_DISPUTED = "disputed.tsv"


def learn_into(out: Path, location: Path, reading: Reading, settings: Settings) -> None:
    learnt_folder.check_target(out, settings.model)
    # More photos are fitted together with the earlier ones, from the base model again.
    continues, start_folder = is_learnt(settings.model), settled(settings.model)
    base_folder = start_folder / BASE_FOLDER if continues else start_folder
    of_base = {"model": base_folder, "calibration": None} if continues else {}
    workers = Workers(settings.model_copy(update=of_base))
    base = workers.pipeline
    start = Pipeline(settings.model, settings.calibration) if continues else base
    earlier = learnt_folder.taught_photos(settings.model, start.model)
    examples = learnt_folder.stored_examples(base_folder, base.model, note)

    labelled = read_labelled(location, start.classes, reading)
    kept = earlier.checksums.tolist() if earlier else []
    learnt_folder.check_nothing_is_lost(out, [*(checksum(p.path) for p in labelled.photos), *kept])
    given, labelled = observe(labelled, workers)
    photos = given + earlier[~np.isin(earlier.checksums, given.checksums)] if earlier else given

    lesson = learn(
        base.classes,
        base.params,
        photos,
        examples,
        start=start.params,
        order=list(dict.fromkeys([*served_order(out), *start.classes.labels])),
        source=printable(Path(location.resolve().name)),
        progress=lambda steps: with_progress(steps, len(steps), description="Fitting"),
    )
    disputed = {row: name for row, name in lesson.disputed.items() if row < len(given)}
    table = _disputed_table(disputed, labelled.photos, given, out)
    texts = {**learnt_folder.guides(start_folder), _DISPUTED: table.encode()}
    learnt_folder.write(out, base_folder, base, lesson, photos, texts)

    print_lesson(lesson, start, photos, len(given), examples)
    if disputed:
        note(
            f"Labels that cross-validation disputes: {len(disputed)}. To check them, import "
            f"{out / _DISPUTED} on the review page."
        )
    if lesson.learnt.farm:
        note(f"Wrote {out}. Use it with: {serve_command(model=out)}")
    else:
        note(f"Nothing was gained on these photos. Wrote {out}, which answers as its base does.")


def _disputed_table(
    disputed: dict[int, str], photos: list[LabelledPhoto], given: Examples, folder: Path
) -> str:
    text = io.StringIO()
    table = csv.writer(text, "excel-tab")
    table.writerow(["path", "label", "suggested", "origin", "checksum"])
    for row, suggested in disputed.items():
        path = printable(Path(os.path.relpath(photos[row].path, folder)))
        labels = map(text_cell, (given.labels[row], suggested))
        table.writerow([path_cell(path), *labels, "disputed", given.checksums[row]])
    return text.getvalue()
