"""What `learn`, `calibrate` and `evaluate` share: running labelled photos, and printing figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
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
from leafcheck.fitting.labels import LabelledPhoto, Reading, read_labels
from leafcheck.model.classes import Classes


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


def observe(labelled: Labelled, workers: Workers) -> tuple[Examples, Labelled]:
    """The model's outputs, and the photos that gave them."""
    photos, outputs, readable = labelled.photos, [], []
    results = with_progress(workers.observe_files(photo.path for photo in photos), len(photos))
    for (path, result), photo in zip(results, photos, strict=True):
        if isinstance(result, PhotoError):
            note(f"Skipped {path}: it {result}.")
        else:
            outputs.append(replace(result.output, symptoms=None))
            readable.append(photo)
    if not readable:
        raise InputError("None of the labelled photos could be read.")
    unread = len(photos) - len(readable)
    notes = labelled.notes + [f"Unreadable photos skipped: {unread}."] * bool(unread)
    examples = Examples.of([photo.shows.class_name for photo in readable], outputs)
    groups = np.array([photo.group for photo in readable])
    return replace(examples, groups=groups), replace(labelled, photos=readable, notes=notes)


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
