import csv
import json
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leafcheck.cli.marked_copies import MarkedCopies
from leafcheck.cli.options import CalibrationFile, ModelFolder, PlantId, settings_with
from leafcheck.cli.terminal import plain, print_as_utf8, with_progress
from leafcheck.diagnosis.replies import Diagnosis
from leafcheck.diagnosis.workers import Workers, printable
from leafcheck.errors import InputError, PhotoError
from leafcheck.images import find_photos
from leafcheck.text.cells import path_cell, text_cell
from leafcheck.text.languages import CODES, ENGLISH, negotiate

# `label` is left for a person to fill: a fit to the model's own answers would be overconfident.
_COLUMNS = (
    "path",
    "verdict",
    "className",
    "probability",
    "confidence",
    "reasons",
    "error",
    "label",
)


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    TSV = "tsv"
    CSV = "csv"


def identify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photos and folders.")],
    output: Annotated[Format, typer.Option("--format")] = Format.TABLE,
    plant: PlantId = "",
    lang: Annotated[str, typer.Option(help=f"Of the messages: {', '.join(CODES)}.")] = ENGLISH,
    marked: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save copies here that outline what the model noticed."),
    ] = None,
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Diagnose each photo. The exit status is 1 if any could not be read."""
    total = sum(1 for _ in _photos(paths))
    if not total:
        raise InputError("No photos were found.")
    language = negotiate(lang)
    if not lang.lower().startswith(language.code[:2]):
        raise InputError(f"Unknown language {lang!r}. Use one of: {', '.join(CODES)}.")
    workers = Workers(settings_with(model=model, calibration=calibration))
    pipeline = workers.pipeline
    hint = pipeline.classes.plant_index(plant)
    copies = MarkedCopies(marked, paths, pipeline.model) if marked else None
    _write_header(output)

    failed = False
    # On a terminal, the rows themselves are the progress.
    results = with_progress(
        workers.observe_files(_photos(paths)), total, shown=not sys.stdout.isatty()
    )
    for path, seen in results:
        try:
            if isinstance(seen, PhotoError):
                raise seen
            if copies:
                copies.save(path, seen)
            _write(output, printable(path), pipeline.diagnose([seen], hint, language=language))
        except PhotoError as error:
            failed = True
            _write(output, printable(path), f"The file {error}.")
        sys.stdout.flush()
    raise typer.Exit(int(failed))


def _photos(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from (found for found in find_photos(path) if not MarkedCopies.is_one(found))
        else:
            yield path


def _write_header(output: Format) -> None:
    if output in (Format.TSV, Format.CSV):
        print_as_utf8()
        # Without the mark, Excel reads a CSV's accents wrongly, and saves them so.
        start, delimiter = ("\ufeff", ",") if output is Format.CSV else ("", "\t")
        print(start + delimiter.join(_COLUMNS))


def _write(output: Format, path: str, result: Diagnosis | str) -> None:
    """`result` is an error's text for a photo that could not be read."""
    if output is Format.TABLE:
        print(_line(path, result))
    elif output is Format.JSONL:
        fields = {"error": result} if isinstance(result, str) else result.model_dump()
        print(json.dumps({"path": path, **fields}))
    elif output is Format.TSV:
        csv.writer(sys.stdout, "excel-tab", lineterminator="\n").writerow(_cells(path, result))
    else:
        # All quoted: where spreadsheets split at semicolons, a;=cmd.jpg would start a formula.
        writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(_cells(path, result))


def _line(path: str, result: Diagnosis | str) -> str:
    if isinstance(result, str):
        return plain(f"{'error':<22}{path}  {result}")
    sure = result.confidence
    return plain(f"{result.verdict:<10}{sure.label:<6}{sure.raw:>4.0%}  {path}  {result.message}")


def _cells(path: str, result: Diagnosis | str) -> list[str]:
    if isinstance(result, str):
        return [path_cell(path), "error", "", "", "", "", result, ""]
    top = result.predictions[0]
    answer = [text_cell(top.class_name), f"{top.probability:.4f}", result.confidence.label]
    return [path_cell(path), result.verdict, *answer, ",".join(result.reasons), "", ""]
