"""What `calibrate` and `evaluate` share: running labelled photos, and printing figures."""

from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from app.cli.terminal import note, plain, with_progress
from app.diagnosis.pipeline import stacked
from app.diagnosis.workers import Workers
from app.errors import InputError, PhotoError
from app.fitting.dataset import Dataset
from app.fitting.evaluation import TITLES, Figures, formatted
from app.fitting.labels import LabelledPhoto, Reading, read_labels


def observe_labelled(location: Path, workers: Workers) -> tuple[Dataset, list[LabelledPhoto]]:
    classes = workers.pipeline.classes
    photos, _ = read_labels(location, classes, Reading(note=note))
    results = with_progress(workers.observe_files(photo.path for photo in photos), len(photos))
    observations, readable = [], []
    for (path, result), photo in zip(results, photos, strict=True):
        if isinstance(result, PhotoError):
            note(f"Skipped {path}: it {result}.")
        else:
            observations.append(result)
            readable.append(photo)
    if not readable:
        raise InputError(f"None of the photos in {location} could be read.")
    labels = np.array([photo.label for photo in readable])
    return Dataset(classes, labels, *stacked(observations)), readable


def print_figures(title: str, columns: dict[str, Figures]) -> None:
    """The count of photos is the first column's."""
    table = Table(
        "Figure",
        *columns,
        "Photos",
        title=Text(plain(title)),
        title_justify="left",
        box=box.SIMPLE_HEAD,
    )
    for name, figure in next(iter(columns.values())).items():
        cells = (formatted(name, figures.get(name)) for figures in columns.values())
        table.add_row(TITLES.get(name, name), *cells, str(figure.n))
    Console(width=100).print(table)
