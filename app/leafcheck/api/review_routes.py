"""The rules that the review page shares with the commands, so that it keeps no copy of them."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from leafcheck.api.openapi import file_body, json_body
from leafcheck.api.problems import BODY_ERRORS, documented
from leafcheck.api.service import CurrentService, reply
from leafcheck.api.spelling import vocabulary_for
from leafcheck.api.tables import read_uploaded_table
from leafcheck.diagnosis.frames import LONGEST_PATH
from leafcheck.errors import InputError
from leafcheck.fitting import advice
from leafcheck.fitting.table import Problem, Row, Table
from leafcheck.images import MAX_PHOTO_BYTES
from leafcheck.images.files import PHOTO_SUFFIXES, RAW_SUFFIXES, is_hidden
from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import Classes, class_named
from leafcheck.taxonomy.labels import SEPARATOR

router = APIRouter(tags=["Review"])

_LARGEST_TABLE_BYTES = 4 * 2**20
_MOST_ROWS = 10_000
_MOST_FILES = 50_000  # a NAS keeps several thumbnails of each photo
_FEEDBACK_NAME = re.compile(r"[0-9a-f]{16,}\.jpg")
_IN_USE = "New labels that are in use. Their other spellings are recognised, and typos refused."


class PhotoCounts(Schema):
    least: int
    advised: int


class BatchRules(Schema):
    photo_suffixes: list[str]
    """The files that the commands take from a folder."""
    largest_photo_bytes: int
    photos_to_learn: PhotoCounts
    """Of each new label, for `leafcheck learn`."""
    photos_to_calibrate: PhotoCounts
    """In all, for `leafcheck calibrate`."""


class FileNames(Schema):
    paths: list[Annotated[str, Field(max_length=LONGEST_PATH)]] = Field(
        max_length=_MOST_FILES, fail_fast=True
    )
    """From the folder that was added on, with `/` between folders."""


class SortedFiles(Schema):
    """Hidden files, and a NAS's thumbnails and recycle bin, are in none of the lists."""

    photos: list[str]
    raw: list[str]
    """Raw camera files, which can't be diagnosed."""
    others: list[str]
    suggestions: dict[str, str]
    """The label of each photo that `/feedback` stored, by its path."""


class LabelHalves(Schema):
    plant: str = Field(min_length=1, max_length=100, examples=["Olive"])
    problem: str = Field(min_length=1, max_length=100, examples=["Peacock spot"])
    """Or `healthy`."""
    known: list[str] = Field(default=[], fail_fast=True, description=_IN_USE)


class LabelName(Schema):
    label: str
    """The model's own spelling if it knows the class, and else a new `Plant___Problem`."""


class TableLine(Schema):
    sheet: str
    """Empty in a text file."""
    line: int


class LabelRow(LabelName, TableLine):
    path: str
    origin: str
    """`corrected` if the label was edited after export; empty if the table doesn't say."""
    confidence: float | None
    checksum: str
    suggested: str
    """Another label, for a person to consider; or empty."""
    shows_edits: bool
    """False for a table with no `exportedLabel` column."""
    edited: bool
    """The label differs from `exportedLabel`."""


class BadRow(TableLine):
    text: str


class LabelTable(Schema):
    rows: list[LabelRow]
    unlabelled: list[LabelRow]
    """The rows with an empty label."""
    problems: list[BadRow]
    notes: list[str]
    """About each sheet that was left out."""


@router.get("/batch-rules", summary="Rules for a batch")
async def batch_rules() -> BatchRules:
    """Which files are photos, and how many labelled ones the commands need."""
    return BatchRules(
        photo_suffixes=sorted(PHOTO_SUFFIXES),
        largest_photo_bytes=MAX_PHOTO_BYTES,
        photos_to_learn=PhotoCounts(
            least=advice.LEAST_PHOTOS_A_LABEL, advised=advice.ADVISED_PHOTOS_A_LABEL
        ),
        photos_to_calibrate=PhotoCounts(
            least=advice.LEAST_PHOTOS_TO_CALIBRATE, advised=advice.ADVISED_PHOTOS_TO_CALIBRATE
        ),
    )


@router.post(
    "/batch-files",
    summary="Sort a folder's files",
    response_model=SortedFiles,
    responses=documented(*BODY_ERRORS),
    openapi_extra=json_body(FileNames),
)
async def sort_files(request: Request, service: CurrentService) -> Response:
    """Which of up to 50,000 files the commands would take as photos, going by their names."""
    return await service.from_json(
        request, FileNames, lambda sent: _sorted(sent.paths, service.pipeline.classes)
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
        vocabulary = vocabulary_for([text], service.pipeline.classes, sent.known)
        return LabelName(label=vocabulary.resolve(text).class_name)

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
    known: Annotated[list[str] | None, Query(description=_IN_USE)] = None,
) -> Response:
    """The rows of a TSV, CSV or workbook of up to 4 MB and 10,000 rows, as `learn` reads them."""

    def read(body: bytes) -> Response:
        table = read_uploaded_table(body, filename[-255:], _MOST_ROWS)
        return reply(_spelt(table, service.pipeline.classes, known or []))

    return await service.from_body(request, _LARGEST_TABLE_BYTES, read)


def _sorted(paths: list[str], classes: Classes) -> SortedFiles:
    files = {path: PurePosixPath(path) for path in paths}
    photos: list[str] = []
    raw: list[str] = []
    others: list[str] = []
    lists = dict.fromkeys(PHOTO_SUFFIXES, photos) | dict.fromkeys(RAW_SUFFIXES, raw)
    for path, file in files.items():
        # What a person chose is taken, whatever its own name.
        if not any(map(is_hidden, file.parts[1:])):
            lists.get(file.suffix.lower(), others).append(path)

    folders = {
        path: files[path].parent.name
        for path in photos
        if _FEEDBACK_NAME.fullmatch(files[path].name)
    }
    labels = {}
    for folder in set(folders.values()):
        with suppress(InputError):  # other programs name photos by a hash too
            labels[folder] = class_named(folder, classes).class_name
    suggestions = {path: labels[folder] for path, folder in folders.items() if folder in labels}
    return SortedFiles(photos=photos, raw=raw, others=others, suggestions=suggestions)


def _spelt(table: Table, classes: Classes, known: list[str]) -> LabelTable:
    # Edited rows come last, so that a typo is refused, and not the label that it was meant to be.
    every_row = sorted(table.rows + table.unlabelled, key=lambda row: row.edited)
    written = dict.fromkeys(text for row in every_row for text in (row.label, row.suggested))
    vocabulary, names, faults = vocabulary_for(written, classes, known), {"": ""}, {}
    for text in filter(None, written):
        try:
            names[text] = vocabulary.resolve(text).class_name
        except InputError as error:
            faults[text] = str(error)

    def spelt(rows: list[Row]) -> list[LabelRow]:
        return [
            LabelRow(**vars(row) | {"label": names[row.label], "suggested": names[row.suggested]})
            for row in rows
            if row.label in names and row.suggested in names
        ]

    problems = table.problems + [
        Problem(row.sheet, row.line, fault)
        for row in every_row
        if (fault := faults.get(row.label) or faults.get(row.suggested))
    ]
    return LabelTable(
        rows=spelt(table.rows),
        unlabelled=spelt(table.unlabelled),
        problems=[BadRow(**vars(one)) for one in sorted(problems, key=lambda one: one.order)],
        notes=table.notes,
    )
