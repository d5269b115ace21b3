from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leafcheck.cli.options import CalibrationFile, ModelFolder, PlantId
from leafcheck.cli.terminal import note, print_as_utf8, with_progress
from leafcheck.errors import InputError, PhotoError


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
    from leafcheck.cli.series_output import as_json, in_words
    from leafcheck.diagnosis.folders import FolderPhoto, score_folders
    from leafcheck.diagnosis.frames import EarlierResult
    from leafcheck.diagnosis.series_table import series_table
    from leafcheck.diagnosis.workers import Workers, printable
    from leafcheck.images import find_photos
    from leafcheck.settings import settings_with

    paths = list(find_photos(folder, note))
    if not paths:
        raise InputError(f"No photos were found in {folder}.")
    workers = Workers(settings_with(model=model, calibration=calibration))
    params, classes = workers.pipeline.params, workers.pipeline.classes
    hint, root, photos = classes.plant_index(plant), folder.resolve().name, []
    for path, seen in with_progress(workers.observe_files(paths), len(paths)):
        # From the folder's own name on, as the review page has them.
        name = Path(printable(root / path.relative_to(folder))).as_posix()
        if isinstance(seen, PhotoError):
            note(f"Skipped {path}: it {seen}.")
            photos.append(FolderPhoto(path=name))
        else:
            result = EarlierResult.of(workers.pipeline.diagnose([seen], hint))
            photos.append(FolderPhoto(path=name, taken_at=seen.taken_at, result=result))
    folders = score_folders(photos, params, classes)

    if output is Format.TSV:
        print_as_utf8()
        print(series_table(folders, params), end="")
    else:
        results = {photo.path: photo.result for photo in photos if photo.result}
        written = as_json if output is Format.JSON else in_words
        for scored in folders:
            print(written(scored, [results[photo.path] for photo in scored.photos], classes))
    raise typer.Exit(int(any(scored.unreadable for scored in folders)))
