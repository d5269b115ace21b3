"""The folder of photos that users have labelled: `<label>/<SHA-256 of the file>.jpg`."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from leafcheck.errors import FeedbackFullError, InputError
from leafcheck.fitting.vocabulary import Vocabulary
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import SEPARATOR, ClassInfo

_LOCK_TIMEOUT_S = 30
_LONGEST_FOLDER_NAME_BYTES = 255
_MOST_NEW_LABELS = 200  # each is compared with all the others
# What any system reads as part of a path, or refuses in a name.
_UNSAFE = re.compile(r'_*[./\\:*?"<>|\x00-\x1f][./\\:*?"<>|\x00-\x1f_]*')


class FeedbackFolder:
    """Replicas may share one. Each change holds a file lock, and ends in one rename or unlink."""

    def __init__(self, root: Path, limit_mb: float, classes: Classes) -> None:
        self._root, self._limit_mb, self._classes = root, limit_mb, classes
        try:
            root.mkdir(parents=True, exist_ok=True)
            with self._lock():
                pass
        except OSError as error:
            raise InputError(
                f"The feedback folder {root} can't be written ({error.strerror or error})."
            ) from error

    def keep(self, jpeg: bytes, label: str, plant: str = "") -> tuple[str, str]:
        """The photo's id, and the label as it is stored. `plant` is for a label that names none."""
        photo_id = hashlib.sha256(jpeg).hexdigest()
        with self._lock():
            folder = self._root / self._folder_name(label, plant)
            earlier = self._find(photo_id)
            source = earlier or self._write_aside(jpeg)
            folder.mkdir(exist_ok=True)
            source.replace(folder / f"{photo_id}.jpg")
            if earlier:
                _remove_if_empty(earlier.parent)
        return photo_id, folder.name

    def remove(self, photo_id: str) -> bool:
        """Whether there was such a photo."""
        with self._lock():
            if path := self._find(photo_id):
                path.unlink()
                _remove_if_empty(path.parent)
        return path is not None

    def _lock(self) -> FileLock:
        return FileLock(self._root / ".lock", timeout=_LOCK_TIMEOUT_S)

    def _find(self, photo_id: str) -> Path | None:
        if not re.fullmatch("[0-9a-f]{64}", photo_id):
            return None
        return next(self._root.glob(f"*/{photo_id}.jpg"), None)

    def _write_aside(self, jpeg: bytes) -> Path:
        """Under a hidden name, so that no reader of the folder meets half a photo."""
        kept_bytes = sum(path.stat().st_size for path in self._root.glob("*/*.jpg"))
        if kept_bytes + len(jpeg) > self._limit_mb * 2**20:
            raise FeedbackFullError(
                f"The feedback folder is at its limit of {self._limit_mb:g} MB."
            )
        partial = self._root / ".partial"
        with partial.open("wb") as file:
            file.write(jpeg)
            file.flush()
            os.fsync(file.fileno())
        return partial

    def _folder_name(self, label: str, plant: str) -> str:
        vocabulary = Vocabulary(self._classes, plant, grows=True)
        info = vocabulary.find(label) or self._new_label(label, vocabulary)
        # A label is read by its letters alone, so other punctuation doesn't change its meaning.
        halves = info.class_name.split(SEPARATOR, 1)
        name = SEPARATOR.join(_UNSAFE.sub("_", half) for half in halves).lstrip("_").rstrip()
        if len(name.encode()) > _LONGEST_FOLDER_NAME_BYTES:
            raise InputError("The label is too long.")
        return name

    def _new_label(self, label: str, vocabulary: Vocabulary) -> ClassInfo:
        """Spelt as the folder already has it: `learn` refuses labels that differ by a typo."""
        stored = (path.name for path in self._root.iterdir() if SEPARATOR in path.name)
        new = [name for name in stored if not vocabulary.find(name)]
        for name in new:
            with suppress(InputError):
                vocabulary.resolve(name)
        if len(new) >= _MOST_NEW_LABELS and not vocabulary.find(label):
            raise FeedbackFullError(
                f"The feedback folder is at its limit of {_MOST_NEW_LABELS} labels that the model "
                "lacks."
            )
        return vocabulary.resolve(label)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
