"""The rules that the review page shares with the commands, so that it keeps no copy of them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from leafcheck.api.openapi import file_body, json_body
from leafcheck.api.problems import BODY_ERRORS, documented
from leafcheck.api.service import CurrentService, reply
from leafcheck.api.tables import read_uploaded_table
from leafcheck.errors import InputError
from leafcheck.fitting import advice
from leafcheck.fitting.table import Problem, Row
from leafcheck.fitting.vocabulary import Vocabulary, resolve_label
from leafcheck.images.files import PHOTO_SUFFIXES
from leafcheck.model.classes import Classes
from leafcheck.model.labels import SEPARATOR
from leafcheck.schema import Schema

router = APIRouter(tags=["Review"])

_LARGEST_TABLE_BYTES = 4 * 2**20
_MOST_ROWS = 10_000
_MOST_UNKNOWN_LABELS = 200  # each is compared with every known spelling


class PhotoCounts(Schema):
    least: int
    advised: int


class BatchRules(Schema):
    photo_suffixes: list[str]
    """The files that the commands take from a folder."""
    photos_to_learn: PhotoCounts
    """Of each new label, for `leafcheck learn`."""
    photos_to_calibrate: PhotoCounts
    """In all, for `leafcheck calibrate`."""


class LabelHalves(Schema):
    plant: str = Field(min_length=1, max_length=100, examples=["Olive"])
    problem: str = Field(min_length=1, max_length=100, examples=["Peacock spot"])
    """Or `healthy`."""


class LabelName(Schema):
    label: str
    """The model's own spelling if it knows the class, and else a new `Plant___Problem`."""


class LabelRow(LabelName):
    line: int
    path: str
    origin: str
    """`corrected` if the label was edited after export; empty if the table doesn't say."""
    confidence: float | None
    checksum: str
    shows_edits: bool
    """False for a table with no `exportedLabel` column."""


class BadRow(Schema):
    line: int
    text: str


class LabelTable(Schema):
    rows: list[LabelRow]
    """Rows with an empty label are skipped."""
    problems: list[BadRow]


@router.get("/batch-rules", summary="Rules for a batch")
async def batch_rules() -> BatchRules:
    """Which files are photos, and how many labelled ones the commands need."""
    return BatchRules(
        photo_suffixes=sorted(PHOTO_SUFFIXES),
        photos_to_learn=PhotoCounts(
            least=advice.LEAST_PHOTOS_A_LABEL, advised=advice.ADVISED_PHOTOS_A_LABEL
        ),
        photos_to_calibrate=PhotoCounts(
            least=advice.LEAST_PHOTOS_TO_CALIBRATE, advised=advice.ADVISED_PHOTOS_TO_CALIBRATE
        ),
    )


@router.post(
    "/labels/name",
    summary="Spell a label",
    response_model=LabelName,
    responses=documented(*BODY_ERRORS),
    openapi_extra=json_body(LabelHalves),
)
async def name_label(request: Request, service: CurrentService) -> Response:
    """The label for a plant and a problem. One that is a typo from a known label is refused."""

    def name(sent: LabelHalves) -> LabelName:
        text = f"{sent.plant}{SEPARATOR}{sent.problem}"
        return LabelName(label=resolve_label(text, service.pipeline.classes))

    return await service.from_json(request, LabelHalves, name)


@router.post(
    "/labels/table",
    summary="Read a table of labels",
    response_model=LabelTable,
    responses=documented(*BODY_ERRORS),
    openapi_extra=file_body(),
)
async def read_label_table(
    request: Request,
    service: CurrentService,
    filename: Annotated[str, Query(description="Ends in .xlsx for a workbook.")] = "The table",
) -> Response:
    """The rows of a TSV, CSV or workbook of up to 4 MB and 10,000 rows, as `learn` reads them."""

    def read(body: bytes) -> Response:
        table = read_uploaded_table(body, filename[-255:], _MOST_ROWS)
        return reply(_spelt(table.rows, table.problems, service.pipeline.classes))

    return await service.from_body(request, _LARGEST_TABLE_BYTES, read)


def _spelt(rows: list[Row], problems: list[Problem], classes: Classes) -> LabelTable:
    vocabulary = Vocabulary(classes, grows=True)
    written = dict.fromkeys(row.label for row in rows)
    if sum(not vocabulary.find(text[:200]) for text in written) > _MOST_UNKNOWN_LABELS:
        raise InputError(f"The table has over {_MOST_UNKNOWN_LABELS} labels that the model lacks.")
    names, faults = {}, {}
    for text in written:
        try:
            names[text] = vocabulary.resolve(text).class_name
        except InputError as error:
            faults[text] = str(error)
    unspelt = [Problem(row.line, faults[row.label]) for row in rows if row.label in faults]
    return LabelTable(
        rows=[
            LabelRow(**vars(row) | {"label": names[row.label]})
            for row in rows
            if row.label in names
        ],
        problems=[BadRow(**vars(problem)) for problem in sorted(problems + unspelt)],
    )
