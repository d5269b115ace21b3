import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leafcheck.cli.options import CalibrationFile, ModelFolder, PlantId
from leafcheck.cli.terminal import note, with_progress
from leafcheck.errors import InputError, PhotoError


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    TSV = "tsv"
    CSV = "csv"


def identify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photos and folders.")],
    output: Annotated[Format, typer.Option("--format")] = Format.TABLE,
    plant: PlantId = "",
    lang: Annotated[str, typer.Option(help="Of the messages, such as es, fr or pt.")] = "en",
    marked: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save copies here that outline what the model noticed."),
    ] = None,
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Diagnose each photo. The exit status is 1 if any could not be read."""
    from leafcheck.cli.identify_output import JsonLines, Output, Spreadsheet, Words
    from leafcheck.cli.marked_copies import MarkedCopies
    from leafcheck.diagnosis.workers import Workers
    from leafcheck.images import find_photos
    from leafcheck.settings import settings_with

    photos = [
        found
        for path in paths
        for found in (find_photos(path, note) if path.is_dir() else [path])
        if found == path or not MarkedCopies.is_one(found)
    ]
    if not photos:
        raise InputError("No photos were found.")
    workers = Workers(settings_with(model=model, calibration=calibration))
    pipeline = workers.pipeline
    language, codes = pipeline.languages.negotiate(lang), pipeline.languages.codes
    if not lang.lower().startswith(language.code[:2]):
        raise InputError(f"Unknown language {lang!r}. Use one of: {', '.join(codes)}.")
    hint = pipeline.classes.plant_index(plant)
    copies = MarkedCopies(marked, paths, pipeline.model) if marked else None
    if output is Format.TABLE:
        rows: Output = Words(pipeline.classes)
    elif output is Format.JSONL:
        rows = JsonLines()
    else:
        rows = Spreadsheet("," if output is Format.CSV else "\t")

    failed = False
    # On a terminal, the rows themselves are the progress.
    results = with_progress(
        workers.observe_files(photos), len(photos), shown=not sys.stdout.isatty()
    )
    for path, seen in results:
        try:
            if isinstance(seen, PhotoError):
                raise seen
            if copies:
                copies.save(path, seen)
            rows.write(path, pipeline.diagnose([seen], hint, language=language))
        except PhotoError as error:
            failed = True
            rows.write(path, f"The file {error}.")
        sys.stdout.flush()
    rows.finish()
    raise typer.Exit(int(failed))
