"""Write the folder that `leafcheck learn` makes, without ever harming another."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock

from leafcheck.confidence.params import CalibrationParams
from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import InputError, ModelError
from leafcheck.fitting import examples
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.learning import Lesson
from leafcheck.model import calibration, manifest
from leafcheck.model.arrays import read_arrays
from leafcheck.model.fingerprint import weight_files
from leafcheck.model.learnt import BASE_FOLDER, INCOMING_FOLDER, LearntModel, is_learnt, settled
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
    if not (path := settled(out) / _PHOTOS).exists():
        return
    with read_arrays(path, None) as arrays:
        lost = np.setdiff1d(arrays["checksums"], list(checksums))
    if len(lost):
        raise InputError(
            f"{out} was taught {len(lost)} photos that aren't among these, and would forget them. "
            f"To add to it, pass --model {out} and another --out. To start again, delete it."
        )


def taught_photos(folder: Path, model: Model) -> Examples | None:
    """The base model's outputs for them; None unless the model is a learnt one."""
    if not isinstance(model, LearntModel):
        return None
    return Examples.read(settled(folder) / _PHOTOS, model.base_fingerprint)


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
    base_folder: Path,
    base: Pipeline,
    lesson: Lesson,
    photos: Examples,
    texts: Mapping[str, bytes],
) -> None:
    """`texts` are further files, by name. Those that the user added to an earlier `out` stay.

    One rename makes the new model the one that opens, so an interruption leaves one or the other.
    """
    try:
        out.mkdir(exist_ok=True)
        with FileLock(out / ".lock"), tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
            _settle(out, Path(scratch, "interrupted"))
            # Another run may have written here since this one began.
            check_nothing_is_lost(out, photos.checksums.tolist())
            new, fingerprint = Path(scratch, "new"), base.model.fingerprint
            _copy_base(base_folder, base, new / BASE_FOLDER)
            photos.write(new / _PHOTOS, fingerprint)
            _write_calibration(new, lesson.params, lesson.learnt.write(new, fingerprint))
            for name, content in {**texts, **guides(out)}.items():
                (new / name).write_bytes(content)
            _flush(new.rglob("*"))
            new.rename(out / INCOMING_FOLDER)
            _settle(out, Path(scratch, "settled"))
    except OSError as error:
        raise InputError(f"{out} can't be written ({error.strerror}).") from error


def guides(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("guide*.json")}


def _settle(out: Path, bin_: Path) -> None:
    """Copy the incoming model over the old one, and only then take it away."""
    if (incoming := out / INCOMING_FOLDER).is_dir():
        shutil.rmtree(out / BASE_FOLDER, ignore_errors=True)
        shutil.copytree(incoming, out, dirs_exist_ok=True)
        _flush(out / path.relative_to(incoming) for path in incoming.rglob("*"))
        incoming.rename(bin_)


def _flush(paths: Iterable[Path]) -> None:
    for path in filter(Path.is_file, paths):
        with path.open("rb+") as file:
            os.fsync(file.fileno())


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
