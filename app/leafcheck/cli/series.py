import json
from enum import StrEnum
from pathlib import Path
from posixpath import basename
from typing import Annotated

import typer

from leafcheck.cli.options import CalibrationFile, ModelFolder, PlantId, settings_with
from leafcheck.cli.terminal import note, plain, print_as_utf8, with_progress
from leafcheck.diagnosis.folders import FolderPhoto, FolderSeries, Order, score_folders
from leafcheck.diagnosis.frames import EarlierResult, Frame, frames_of
from leafcheck.diagnosis.series import Findings, names_class
from leafcheck.diagnosis.series_table import series_table
from leafcheck.diagnosis.workers import Workers, printable
from leafcheck.errors import InputError, PhotoError
from leafcheck.images import find_photos


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    TSV = "tsv"


def series(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    output: Annotated[Format, typer.Option("--format")] = Format.TABLE,
    plant: PlantId = "",
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Follow a plant through each folder of photos, ordered by capture time, else by name.

    The exit status is 1 if any photo could not be read.
    """
    paths = list(find_photos(folder))
    if not paths:
        raise InputError(f"No photos were found in {folder}.")
    workers = Workers(settings_with(model=model, calibration=calibration))
    params, classes = workers.pipeline.params, workers.pipeline.classes
    photos = _diagnose(paths, folder, workers, classes.plant_index(plant))
    folders = score_folders(photos, params, classes)

    results = {photo.path: photo.result for photo in photos if photo.result}
    if output is Format.TSV:
        print_as_utf8()
        print(series_table(folders, params), end="")
    else:
        for scored in folders:
            frames = frames_of([results[photo.path] for photo in scored.photos], classes)
            print(_json(scored, frames) if output is Format.JSON else _summary(scored, frames))
    raise typer.Exit(int(any(scored.unreadable for scored in folders)))


def _diagnose(
    paths: list[Path], folder: Path, workers: Workers, hint: int | None
) -> list[FolderPhoto]:
    photos, root = [], folder.resolve().name
    for path, seen in with_progress(workers.observe_files(paths), len(paths)):
        # From the folder's own name on, as the review page has them.
        name = Path(printable(root / path.relative_to(folder))).as_posix()
        if isinstance(seen, PhotoError):
            note(f"Skipped {path}: it {seen}.")
            photos.append(FolderPhoto(path=name))
        else:
            result = EarlierResult.of(workers.pipeline.diagnose([seen], hint))
            photos.append(FolderPhoto(path=name, taken_at=seen.taken_at, result=result))
    return photos


def _json(scored: FolderSeries, frames: list[Frame]) -> str:
    """The reply of /series, with the folder's own fields."""
    fields = scored.model_dump(mode="json")
    series = {"frames": [frame.model_dump() for frame in frames], **(fields.pop("findings") or {})}
    return json.dumps(series | fields | {"needsReview": bool(scored.flags)})


def _summary(scored: FolderSeries, frames: list[Frame]) -> str:
    order = "capture time" if scored.order is Order.CAPTURE_TIME else "name"
    lines = [f"{scored.folder}, ordered by {order}"]
    for index, frame in enumerate(frames):
        top = frame.prediction
        what = top.class_name if names_class(frame, top.is_healthy) else ", ".join(frame.reasons)
        sure = frame.entropy_confidence
        lines.append(
            f"{index + 1:>4}  {frame.verdict:<10}{sure:.2f}  {_file(scored, index)}  {what}"
        )
    if scored.findings:
        lines += _findings(scored, scored.findings)
    lines.append(f"Needs review: {'yes' if scored.flags else 'no'}")
    lines += [f"  {warning}" for warning in scored.warnings]
    return "".join(f"{plain(line)}\n" for line in lines)


def _findings(scored: FolderSeries, findings: Findings) -> list[str]:
    lines = [
        f"Photos {run.start + 1} to {run.end + 1}: {run.class_name} ({run.confidence:.2f})"
        for run in findings.segments
    ]
    if onset := findings.onset:
        sure = "at the edge" if onset.at_edge else f"confidence {onset.confidence:.2f}"
        lines.append(f"Onset: Photo {onset.index + 1}, {_file(scored, onset.index)}, {sure}")
    else:
        lines.append("Onset: none")
    return [*lines, f"Model confidence: {findings.model_confidence:.2f}"]


def _file(scored: FolderSeries, index: int) -> str:
    photo = scored.photos[index]
    return basename(photo.path) + (f", {photo.taken_at}" if photo.taken_at else "")
