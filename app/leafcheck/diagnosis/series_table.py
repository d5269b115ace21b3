"""One row a series, for a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from posixpath import basename

from leafcheck.confidence.params import SeriesParams
from leafcheck.diagnosis.folders import FolderSeries
from leafcheck.text.cells import number_cell, path_cell, text_cell

_SETTINGS = [field.alias or name for name, field in SeriesParams.model_fields.items()]
_COLUMNS = [
    *("folder", "order", "photos", "unreadable", "diseased"),
    *("onsetPhoto", "onsetFile", "onsetTime", "onsetConfidence", "modelConfidence"),
    *("needsReview", "flags", *_SETTINGS),
    *("plant", "disease", "recoveryPhoto", "relapsePhoto", "undated"),
]


def series_table(folders: Iterable[FolderSeries], params: SeriesParams) -> str:
    table = io.StringIO()
    writer = csv.DictWriter(table, _COLUMNS, dialect="excel-tab", lineterminator="\n")
    writer.writeheader()
    settings = params.model_dump(include=set(SeriesParams.model_fields))
    writer.writerows(_row(series) | settings for series in folders)
    return table.getvalue()


def _row(series: FolderSeries) -> dict[str, object]:
    row: dict[str, object] = {
        "folder": path_cell(series.folder or "."),
        "order": series.order,
        "photos": len(series.photos),
        "unreadable": len(series.unreadable),
        "undated": len(series.undated),
        "needsReview": "yes" if series.flags else "no",
        "flags": ",".join(series.flags),
    }
    if findings := series.findings:
        row["diseased"] = len(findings.diseased_frames)
        row["modelConfidence"] = number_cell(findings.model_confidence, 4)
        row["plant"] = text_cell(findings.plant or "")
        row["disease"] = text_cell(findings.disease or "")
        row["recoveryPhoto"] = findings.recovery and findings.recovery + 1
        row["relapsePhoto"] = findings.relapse and findings.relapse + 1
    if findings and (onset := findings.onset):
        photo = series.photos[onset.index]
        row["onsetPhoto"] = onset.index + 1
        row["onsetFile"] = path_cell(basename(photo.path))
        row["onsetTime"] = photo.taken_at
        row["onsetConfidence"] = number_cell(onset.confidence, 4)
    return row
