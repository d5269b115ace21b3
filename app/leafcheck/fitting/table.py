"""Read a table of labels from its bytes, as people and spreadsheets save it."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count, islice, zip_longest

from leafcheck.errors import InputError
from leafcheck.model.labels import KINDS, SEPARATOR, letters

# Nobody looked at these photos: their labels are the model's own answers.
_UNCHECKED_ORIGINS = ("model", "accepted")
_ORIGINS = (*_UNCHECKED_ORIGINS, "confirmed", "corrected")
_OPTIONAL_COLUMNS = ("origin", "confidence", "source", "group", "exportedlabel", "checksum")
_LABELS_OF_NO_PLANT = [letters(kind.class_name) for kind in KINDS]
_ROWS_ABOVE_HEADER = 100
_MOST_COLUMNS = 100
_UNPACKED_BYTES_A_ROW = 1000

Records = Iterator[tuple[int, list[str]]]  # a line number, and the cells there


class NoHeaderError(InputError):
    pass


@dataclass(frozen=True)
class Columns:
    path: str = "path"
    label: str = "label"
    plant: str | None = None  # with this, the label column holds only the problem


@dataclass(frozen=True)
class Row:
    line: int
    path: str
    label: str  # as written
    origin: str
    confidence: float | None
    source: str
    group: str
    checksum: str
    shows_edits: bool  # the table says what its label was when it was exported

    @property
    def checked(self) -> bool:
        return self.origin not in _UNCHECKED_ORIGINS


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    text: str


@dataclass
class Table:
    header: list[str]  # letters and digits only, in lower case
    rows: list[Row] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unlabelled: int = 0


def read_table(
    data: bytes, name: str, columns: Columns | None = None, most_rows: int = 200_000
) -> Table:
    """Raises only for what is wrong with the whole file. A bad row becomes a problem."""
    columns = columns or Columns()
    is_workbook = name.lower().endswith(".xlsx")
    required = [column for column in (columns.path, columns.plant, columns.label) if column]
    wanted = set(map(letters, required))
    for records in (_sheets if is_workbook else _delimited)(data, name, most_rows):
        # People put titles above the header.
        for _, cells in islice(records, _ROWS_ABOVE_HEADER):
            header = list(map(letters, cells))
            if wanted <= set(header):
                for column in (*required, *_OPTIONAL_COLUMNS):
                    if header.count(letters(column)) > 1:
                        raise InputError(f"{name} has two columns named {column}.")
                return _table(header, records, columns, is_workbook)
    raise NoHeaderError(f"{name} has no header row with the columns {' and '.join(required)}.")


def _table(header: list[str], records: Records, columns: Columns, is_workbook: bool) -> Table:
    table = Table(header)
    for line, written in records:
        cells = [cell.strip() for cell in written]
        # Tables that were joined repeat their header.
        if not any(cells) or (letters(cells[0]) == header[0] and [*map(letters, cells)] == header):
            continue
        row = _row(line, dict(zip_longest(header, cells, fillvalue="")), columns)
        if any(cells[len(header) :]) and not is_workbook:
            fault = "there are more cells than columns. Put quotes around a label with a comma."
        elif not row.label:
            table.unlabelled += 1
            continue
        elif not row.path:
            fault = "the path is empty."
        elif row.origin and row.origin not in _ORIGINS:
            fault = f"the origin {row.origin!r} is not one of {', '.join(_ORIGINS)}."
        else:
            table.rows.append(row)
            continue
        table.problems.append(Problem(line, fault))
    return table


def _row(line: int, cells: dict[str, str], columns: Columns) -> Row:
    label = cells.get(letters(columns.label), "")
    plant = cells.get(letters(columns.plant), "") if columns.plant else ""
    if label and plant and SEPARATOR not in label and letters(label) not in _LABELS_OF_NO_PLANT:
        label = f"{plant}{SEPARATOR}{label}"
    exported = cells.get("exportedlabel")
    edited = exported is not None and letters(exported) != letters(label)
    return Row(
        line=line,
        path=cells.get(letters(columns.path), ""),
        label=label,
        origin="corrected" if edited else cells.get("origin", "").lower(),
        confidence=_probability(cells.get("confidence", "")),
        source=cells.get("source", ""),
        group=cells.get("group", ""),
        checksum=cells.get("checksum", ""),
        shows_edits=exported is not None,
    )


def _probability(text: str) -> float | None:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None


def _delimited(data: bytes, name: str, most_rows: int) -> Iterator[Records]:
    """One reading for each delimiter that spreadsheets use."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f'{name} is not UTF-8 text. Save it as "CSV UTF-8" or .xlsx.') from error

    def records(delimiter: str) -> Records:
        reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if reader.line_num > most_rows:
                    raise InputError(f"{name} has over {most_rows:,} rows.")
                yield reader.line_num, cells
        except csv.Error as error:
            raise InputError(f"{name}, line {reader.line_num} can't be read: {error}.") from error

    return map(records, "\t,;|")


def _sheets(data: bytes, name: str, most_rows: int) -> Iterator[Records]:
    from openpyxl import load_workbook  # slow to import

    sheets, row_numbers = [], count(1)
    try:
        # zipfile holds each part to the size that it states.
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > (largest := _UNPACKED_BYTES_A_ROW * most_rows):
            raise ValueError(f"it unpacks to over {largest / 1e6:g} MB")
        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                filled = []
                for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
                    if next(row_numbers) > most_rows:
                        raise ValueError(f"it has over {most_rows:,} rows")
                    if any(cells := row[:_MOST_COLUMNS]):
                        filled.append((line, ["" if one is None else str(one) for one in cells]))
                sheets.append(iter(filled))
    except Exception as error:  # a damaged workbook raises whatever its parsers do
        raise InputError(f"{name} can't be read as an Excel workbook: {error}.") from error
    return iter(sheets)
