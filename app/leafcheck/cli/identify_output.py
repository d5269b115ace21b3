"""What `leafcheck identify` prints: a row for each photo as it is answered, and then any totals."""

import csv
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Protocol

from leafcheck.cli.terminal import plain, print_as_utf8
from leafcheck.diagnosis.frames import EarlierResult
from leafcheck.diagnosis.replies import Diagnosis
from leafcheck.diagnosis.sightings import sightings_of
from leafcheck.diagnosis.workers import printable
from leafcheck.fitting.labels import checksum
from leafcheck.taxonomy.classes import Classes
from leafcheck.text.cells import path_cell, text_cell

# `label` is left for a person to fill: a fit to the model's own answers would be overconfident.
_COLUMNS = (
    *("path", "verdict", "className", "probability", "confidence", "reasons", "error"),
    *("takenAt", "message", "checksum", "label"),
)


class Output(Protocol):
    def write(self, path: Path, result: Diagnosis | str) -> None:
        """`result` is an error's text for a photo that could not be read."""

    def finish(self) -> None:
        return None


class Words(Output):
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)

    def write(self, path: Path, result: Diagnosis | str) -> None:
        if isinstance(result, str):
            line, outcome = f"{'error':<22}{path}  {result}", "error"
        else:
            sure = result.confidence
            line = f"{result.verdict:<10}{sure.label:<6}{sure.raw:>4.0%}  {path}  {result.message}"
            (seen,) = sightings_of([EarlierResult.of(result)], self._classes)
            outcome = f"{seen.verdict:<10}{seen.finding}"
        print(plain(line))
        self._totals[str(path.parent)][outcome] += 1

    def finish(self) -> None:
        everything = sum(self._totals.values(), Counter[str]())
        if everything.total() == 1:
            return
        overall = [("all folders", everything)] if len(self._totals) > 1 else []
        for folder, outcomes in [*self._totals.items(), *overall]:
            print(f"\nTotal in {plain(folder)}: {outcomes.total()}")
            for outcome, count in outcomes.most_common():
                print(plain(f"{count:>6}  {outcome}"))


class JsonLines(Output):
    def write(self, path: Path, result: Diagnosis | str) -> None:
        fields = {"error": result} if isinstance(result, str) else result.model_dump()
        print(json.dumps({"path": printable(path), **fields}))


class Spreadsheet(Output):
    def __init__(self, delimiter: str) -> None:
        is_csv = delimiter == ","
        print_as_utf8()
        # Without the mark, Excel reads a CSV's accents wrongly, and saves them so.
        print("\ufeff" * is_csv + delimiter.join(_COLUMNS))
        self._writer = csv.DictWriter(
            sys.stdout,
            _COLUMNS,
            delimiter=delimiter,
            lineterminator="\n",
            # Where spreadsheets split a CSV at semicolons, a;=cmd.jpg would start a formula.
            quoting=csv.QUOTE_ALL if is_csv else csv.QUOTE_MINIMAL,
        )

    def write(self, path: Path, result: Diagnosis | str) -> None:
        file = {"path": path_cell(printable(path)), "checksum": checksum(path)}
        if isinstance(result, str):
            self._writer.writerow(file | {"verdict": "error", "error": result})
            return
        top = result.predictions[0]
        answer = {
            "verdict": result.verdict,
            "className": text_cell(top.class_name),
            "probability": f"{top.probability:.4f}",
            "confidence": result.confidence.label,
            "reasons": ",".join(result.reasons),
            # With a space, spreadsheets read it as a time.
            "takenAt": (result.photos[0].taken_at or "").replace("T", " "),
            "message": text_cell(result.message),
        }
        self._writer.writerow(file | answer)
