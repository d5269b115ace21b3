"""The sheets of an .xlsx workbook, as a person sees them in a spreadsheet."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from leafcheck.errors import InputError

# No cell's text can be this, as XML has no null character.
UNCALCULATED = "\0"
_MOST_COLUMNS = 100
_UNPACKED_BYTES_A_ROW = 1000


@dataclass(frozen=True)
class Sheet:
    name: str
    is_hidden: bool
    rows: list[list[str]]  # from row 1; a formula with no stored result is UNCALCULATED


def read_sheets(data: bytes, name: str, most_rows: int) -> list[Sheet]:
    try:
        # zipfile holds each part to the size that it states.
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > (largest := _UNPACKED_BYTES_A_ROW * most_rows):
            raise ValueError(f"it unpacks to over {largest / 1e6:g} MB")
        return list(_sheets(data, most_rows))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # whatever its parsers raise, and a Rust panic is no Exception
        raise InputError(f"{name} can't be read as an Excel workbook: {error}.") from error


def _sheets(data: bytes, most_rows: int) -> Iterator[Sheet]:
    """Calamine has the values and the merged cells, but only openpyxl tells a formula."""
    from openpyxl import load_workbook  # slow to import

    rows_left = most_rows
    with (
        closing(load_workbook(io.BytesIO(data), read_only=True)) as formulas,
        CalamineWorkbook.from_filelike(io.BytesIO(data)) as values,
    ):
        for written in formulas.worksheets:
            if written.sheet_state != "visible":
                yield Sheet(written.title, True, [])
                continue
            written.reset_dimensions()  # some programs state them wrongly
            filled = {}
            for at, row in enumerate(written.iter_rows(values_only=True)):
                if any(cell is not None for cell in row):
                    if at >= rows_left:
                        raise ValueError(f"it has over {most_rows:,} rows")
                    filled[at] = row[:_MOST_COLUMNS]
            rows = _texts(values.get_sheet_by_name(written.title, load_merged_cells=True), filled)
            rows_left -= len(rows)
            yield Sheet(written.title, False, rows)


def _texts(sheet: CalamineSheet, filled: dict[int, tuple[Any, ...]]) -> list[list[str]]:
    """`filled` has the cells as they were written, by row."""
    stored = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)

    def text(at: int, column: int) -> str:
        value = stored[at][column] if at < len(stored) and column < len(stored[at]) else None
        if value is None:
            return UNCALCULATED if filled[at][column] else ""
        if isinstance(value, CellError):
            return value.value
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    rows = [
        [text(at, column) for column in range(len(filled.get(at, ())))]
        for at in range(max(filled, default=-1) + 1)
    ]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        if top < len(rows) and column < len(rows[top]):
            for row in filter(None, rows[top + 1 : bottom + 1]):
                row.extend([""] * (column + 1 - len(row)))
                row[column] = rows[top][column]
    return rows
