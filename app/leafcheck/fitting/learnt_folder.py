"""Write the folder that `leafcheck learn` makes, without ever harming another."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from leafcheck.confidence.params import CalibrationParams
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import InputError, ModelError
from leafcheck.fitting import examples
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.learning import Lesson
from leafcheck.model import calibration, manifest
from leafcheck.model.arrays import read_arrays
from leafcheck.model.fingerprint import weight_files
from leafcheck.model.learnt import BASE_FOLDER, is_learnt, write_learnt
from leafcheck.model.session import Model

_PHOTOS = "photos.npz"


def check_target(out: Path, start: Path) -> None:
    """Before the long run, not after it."""
    if out.resolve().is_relative_to(start.resolve()):
        raise InputError(f"{out} is, or is inside, the model to learn from. Choose another --out.")
    if start.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out} holds the model to learn from. Choose another --out.")
    holder = out if out.exists() else out.parent
    if not (holder.is_dir() and os.access(holder, os.R_OK | os.W_OK)):
        raise InputError(f"{out} can't be written: it must be a folder, in one that is writable.")
    if not is_learnt(out) and any(out.glob("[!.]*")):
        raise InputError(f"{out} holds other files. Choose a new or empty folder for --out.")


def check_nothing_is_lost(out: Path, checksums: Iterable[str]) -> None:
    if not (out / _PHOTOS).exists():
        return
    with read_arrays(out / _PHOTOS, None) as arrays:
        lost = np.setdiff1d(arrays["checksums"], list(checksums))
    if len(lost):
        raise InputError(
            f"{out} was taught {len(lost)} photos that aren't among these, and would forget them. "
            f"To add to it, pass --model {out} and another --out. To start again, delete it."
        )


def taught_photos(folder: Path, base: Model) -> Examples:
    return Examples.read(folder / _PHOTOS, base.fingerprint)


def stored_examples(folder: Path, base: Model, note: Callable[[str], None]) -> Examples | None:
    """They are optional, so those of a model that was since replaced are only passed over."""
    path = folder / examples.FILE_NAME
    try:
        return Examples.read(path, base.fingerprint) if path.exists() else None
    except ModelError as error:
        note(f"{error} Learning without it.")
        return None


def write(
    out: Path,
    start_folder: Path,
    base_folder: Path,
    base: Pipeline,
    lesson: Lesson,
    photos: Examples,
    params: CalibrationParams,
) -> None:
    """All is written aside first. Files that the user added to an earlier `out` stay."""
    try:
        out.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
            new, fingerprint = Path(scratch, "new"), base.model.fingerprint
            _copy_base(base_folder, base, new / BASE_FOLDER)
            photos.write(new / _PHOTOS, fingerprint)
            learnt = write_learnt(new, fingerprint, lesson.added, lesson.farm)
            _write_calibration(new, params, learnt)
            for guide in start_folder.glob("guide*.json"):
                if not (out / guide.name).exists():
                    shutil.copyfile(guide, new / guide.name)

            if (out / BASE_FOLDER).exists():
                (out / BASE_FOLDER).rename(Path(scratch, "old"))
            for entry in sorted(new.iterdir()):
                entry.replace(out / entry.name)
    except OSError as error:
        raise InputError(f"{out} can't be written ({error.strerror}).") from error


def _copy_base(folder: Path, base: Pipeline, copy: Path) -> None:
    """Only what the model needs, and its card and licence: its folder may hold anything."""
    graph = folder / base.model.manifest.file
    files = {
        path.relative_to(graph.parent): path
        for path in (graph, *weight_files(graph, graph.read_bytes()))
        if path.is_relative_to(graph.parent) and ".." not in path.relative_to(graph.parent).parts
    }
    for pattern in (examples.FILE_NAME, "README*", "LICEN[CS]E*"):
        files |= {Path(path.name): path for path in folder.glob(pattern) if path.is_file()}
    for name, path in files.items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy / name)
    described = base.model.manifest.model_copy(update={"file": graph.name})
    (copy / manifest.FILE_NAME).write_text(described.model_dump_json(indent=2) + "\n", "utf-8")
    _write_calibration(copy, base.params, base.model.fingerprint)


def _write_calibration(folder: Path, params: CalibrationParams, fingerprint: str) -> None:
    own = params.model_copy(update={"model_fingerprint": fingerprint})
    (folder / calibration.FILE_NAME).write_text(own.model_dump_json(indent=2) + "\n", "utf-8")
