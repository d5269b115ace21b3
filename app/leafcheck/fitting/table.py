"""Read a table of labels from its bytes, as people and spreadsheets save it."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest

from leafcheck.errors import InputError
from leafcheck.fitting.vocabulary import KIND_SPELLINGS
from leafcheck.fitting.workbook import UNCALCULATED, read_sheets
from leafcheck.taxonomy.labels import SEPARATOR, letters

# Nobody vouches for these labels: they are the model's own answers, or wait for a second look.
UNCHECKED_ORIGINS = ("model", "accepted", "disputed")
_ORIGINS = (*UNCHECKED_ORIGINS, "confirmed", "corrected")
_OPTIONAL_COLUMNS = (
    *("origin", "confidence", "source", "group"),
    *("exportedlabel", "checksum", "suggested"),
)
_ROWS_ABOVE_HEADER = 100

Records = Iterator[tuple[int, list[str]]]  # a line number, and the cells there


class NoHeaderError(InputError):
    pass


@dataclass(frozen=True)
class Columns:
    path: str = "path"
    label: str = "label"
    plant: str | None = None  # with this, the label column holds only the problem

    @property
    def required(self) -> list[str]:
        return [column for column in (self.path, self.plant, self.label) if column]

    def are_in(self, header: list[str]) -> bool:
        return all(letters(column) in header for column in self.required)


@dataclass(frozen=True)
class Place:
    sheet: str  # empty in a text file
    line: int

    @property
    def order(self) -> tuple[str, int]:
        return self.sheet, self.line

    @property
    def place(self) -> str:
        return f"sheet {self.sheet!r} line {self.line}" if self.sheet else f"line {self.line}"


@dataclass(frozen=True)
class Row(Place):
    path: str
    label: str  # as written
    origin: str
    confidence: float | None
    source: str
    group: str
    checksum: str
    suggested: str
    shows_edits: bool  # the table says what its label was when it was exported
    edited: bool  # and it is another now

    @property
    def checked(self) -> bool:
        return self.origin not in UNCHECKED_ORIGINS


@dataclass(frozen=True)
class Problem(Place):
    text: str


@dataclass
class Table:
    header: list[str] = field(default_factory=list)  # letters and digits only, in lower case
    rows: list[Row] = field(default_factory=list)
    unlabelled: list[Row] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # about sheets that were left out


def read_table(
    data: bytes, name: str, columns: Columns | None = None, most_rows: int = 200_000
) -> Table:
    """Raises only for what is wrong with the whole file. A bad row becomes a problem."""
    columns, table = columns or Columns(), Table()
    header_row = f"header row with the columns {' and '.join(columns.required)}"
    if name.lower().endswith(".xlsx"):
        for sheet in read_sheets(data, name, most_rows):
            records: Records = (record for record in enumerate(sheet.rows, 1) if any(record[1]))
            if header := _header(records, columns, name):
                _add_rows(table, sheet.name, header, records, columns)
            elif sheet.is_hidden or sheet.rows:
                cause = "is hidden" if sheet.is_hidden else f"has no {header_row}"
                table.notes.append(f"Left out the sheet {sheet.name!r}, which {cause}.")
    else:
        for records in _delimited(data, name, most_rows):
            if header := _header(records, columns, name):
                _add_rows(table, "", header, records, columns)
                break
    if not table.header:
        raise NoHeaderError(" ".join([f"{name} has no {header_row}.", *table.notes]))
    return table


def _header(records: Records, columns: Columns, name: str) -> list[str] | None:
    # People put titles above the header.
    for _, cells in islice(records, _ROWS_ABOVE_HEADER):
        if columns.are_in(header := list(map(letters, cells))):
            for column in (*columns.required, *_OPTIONAL_COLUMNS):
                if header.count(letters(column)) > 1:
                    raise InputError(f"{name} has two columns named {column}.")
            return header
    return None


def _add_rows(
    table: Table, sheet: str, header: list[str], records: Records, columns: Columns
) -> None:
    table.header += header
    required = list(map(letters, columns.required))
    for line, written in records:
        texts = [cell.strip() for cell in written]
        cells = dict(zip_longest(header, texts, fillvalue=""))
        # Tables that were joined repeat their header.
        if not any(texts) or all(letters(cells[column]) == column for column in required):
            continue
        row = _row(sheet, line, cells, columns)
        if any(texts[len(header) :]) and not sheet:
            fault = "there are more cells than columns. Put quotes around a label with a comma."
        elif UNCALCULATED in map(cells.get, (*required, *_OPTIONAL_COLUMNS)):
            fault = "a formula has no stored result. Open the file in a spreadsheet, and save it."
        elif not row.label:
            table.unlabelled.append(row)
            continue
        elif not row.path:
            fault = "the path is empty."
        elif row.origin and row.origin not in _ORIGINS:
            fault = f"the origin {row.origin!r} is not one of {', '.join(_ORIGINS)}."
        else:
            table.rows.append(row)
            continue
        table.problems.append(Problem(sheet, line, fault))


def _row(sheet: str, line: int, cells: dict[str, str], columns: Columns) -> Row:
    label = cells[letters(columns.label)]
    plant = cells[letters(columns.plant)] if columns.plant else ""
    if label and plant and SEPARATOR not in label and letters(label) not in KIND_SPELLINGS:
        label = f"{plant}{SEPARATOR}{label}"
    exported = cells.get("exportedlabel")
    edited = exported is not None and letters(exported) != letters(label)
    return Row(
        sheet=sheet,
        line=line,
        path=cells[letters(columns.path)],
        label=label,
        origin="corrected" if edited else cells.get("origin", "").lower(),
        confidence=_probability(cells.get("confidence", "")),
        source=cells.get("source", ""),
        group=cells.get("group", ""),
        checksum=cells.get("checksum", ""),
        suggested=cells.get("suggested", ""),
        shows_edits=exported is not None,
        edited=edited,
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
