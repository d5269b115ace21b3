import csv
import json
import re
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import CalibrationFile, ModelFolder, PlantId, settings_with
from app.cli.terminal import plain, with_progress
from app.diagnosis.replies import Diagnosis
from app.diagnosis.workers import Workers, printable
from app.errors import InputError, PhotoError
from app.images import find_photos

_COLUMNS = ("path", "verdict", "className", "probability", "confidence", "reasons", "error")


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    TSV = "tsv"


def identify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photos and folders.")],
    output: Annotated[Format, typer.Option("--format")] = Format.TABLE,
    plant: PlantId = "",
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Diagnose each photo. The exit status is 1 if any could not be read."""
    total = sum(1 for _ in _photos(paths))
    if not total:
        raise InputError("No photos were found.")
    workers = Workers(settings_with(model=model, calibration=calibration))
    hint = workers.pipeline.classes.plant_index(plant)
    write = {Format.TABLE: _write_table, Format.JSONL: _write_json, Format.TSV: _write_tsv}[output]
    if output is Format.TSV:
        print(*_COLUMNS, sep="\t")

    failed = False
    # On a terminal, the rows themselves are the progress.
    results = with_progress(
        workers.observe_files(_photos(paths)), total, shown=not sys.stdout.isatty()
    )
    for path, result in results:
        if isinstance(result, PhotoError):
            failed = True
            write(printable(path), f"The file {result}.")
        else:
            write(printable(path), workers.pipeline.diagnose([result], hint))
        sys.stdout.flush()
    raise typer.Exit(int(failed))


def _photos(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from find_photos(path) if path.is_dir() else [path]


def _write_table(path: str, result: Diagnosis | str) -> None:
    if isinstance(result, str):
        print(f"{'error':<22}{plain(path)}  {result}")
    else:
        sure = result.confidence
        print(
            f"{result.verdict:<10}{sure.label:<6}{sure.raw:>4.0%}  {plain(path)}  {result.message}"
        )


def _write_json(path: str, result: Diagnosis | str) -> None:
    fields = {"error": result} if isinstance(result, str) else result.model_dump()
    print(json.dumps({"path": path, **fields}))


def _write_tsv(path: str, result: Diagnosis | str) -> None:
    # A spreadsheet would run a name such as =cmd.jpg; ./=cmd.jpg is the same file, and text.
    row = [f"./{path}" if re.match(r"[=+\-@\s]", path) else path]
    if isinstance(result, str):
        row += ["error", "", "", "", "", result]
    else:
        top, label = result.predictions[0], result.confidence.label
        row += [
            result.verdict,
            top.class_name,
            f"{top.probability:.4f}",
            label,
            ",".join(result.reasons),
            "",
        ]
    csv.writer(sys.stdout, "excel-tab", lineterminator="\n").writerow(row)
