"""What `learn`, `calibrate` and `evaluate` share: running labelled photos, and printing figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from leafcheck.cli.terminal import note, plain, with_progress
from leafcheck.diagnosis.workers import Workers
from leafcheck.errors import InputError, PhotoError
from leafcheck.fitting.evaluation import TITLES, Figures, formatted
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.labels import LabelledPhoto, Reading, checksum, read_labels
from leafcheck.fitting.learnt_folder import taught_photos
from leafcheck.taxonomy.classes import Classes


@dataclass(frozen=True)
class Labelled:
    photos: list[LabelledPhoto]
    skipped_rows: int
    notes: list[str]  # about what was left out


def read_labelled(location: Path, classes: Classes, reading: Reading) -> Labelled:
    notes: list[str] = []
    photos, skipped = read_labels(location, classes, replace(reading, note=notes.append))
    for text in notes:
        note(text)
    return Labelled(photos, skipped, notes)


def untaught_photos(
    location: Path, reading: Reading, workers: Workers, model_folder: Path
) -> tuple[Examples, Labelled]:
    """Those that can judge the model. A label that it lacks counts as out of scope."""
    classes = workers.pipeline.classes
    examples, read = observe(
        read_labelled(location, classes, replace(reading, takes_new_labels=True)), workers
    )
    notes, kept = [], np.full(len(examples), True)
    if lacking := [name for name in np.unique(examples.labels) if not classes.find(name)]:
        notes.append(f"Counted as out of scope, as the model lacks them: {'; '.join(lacking)}.")
    if taught := taught_photos(model_folder, workers.pipeline.model):
        kept = ~examples.are_among(taught)
    if not kept.any():
        raise InputError(
            "The model was taught all of these photos, so they can't show how it fares on new "
            "ones. Use other photos, or the cross-validated figures that `leafcheck learn` printed."
        )
    if not kept.all():
        notes.append(f"Photos left out because the model was taught them: {(~kept).sum()}.")
    for text in notes:
        note(text)
    photos = list(compress(read.photos, kept))
    return examples[kept], replace(read, photos=photos, notes=read.notes + notes)


def observe(labelled: Labelled, workers: Workers) -> tuple[Examples, Labelled]:
    """The model's outputs, and the photos that gave them."""
    photos, seen, readable = labelled.photos, [], []
    results = with_progress(workers.observe_files(photo.path for photo in photos), len(photos))
    for (path, result), photo in zip(results, photos, strict=True):
        if isinstance(result, PhotoError):
            note(f"Skipped {path}: it {result}.")
        else:
            seen.append(replace(result, output=replace(result.output, symptoms=None)))
            readable.append(photo)
    if not readable:
        raise InputError("None of the labelled photos could be read.")
    unread = len(photos) - len(readable)
    notes = labelled.notes + [f"Unreadable photos skipped: {unread}."] * bool(unread)
    examples = replace(
        Examples.of_files([photo.shows.class_name for photo in readable], seen),
        groups=np.array([photo.group for photo in readable]),
        checksums=np.array([checksum(photo.path) for photo in readable]),
    )
    return examples, replace(labelled, photos=readable, notes=notes)


def print_figures(title: str, columns: dict[str, Figures]) -> None:
    """The count of photos is the first column's."""
    rows = (
        [
            TITLES.get(name, name),
            *(formatted(name, figures.get(name)) for figures in columns.values()),
            str(figure.n),
        ]
        for name, figure in next(iter(columns.values())).items()
    )
    print_table(title, ["Figure", *columns, "Photos"], rows)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*header, title=Text(plain(title)), title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=100).print(table)
