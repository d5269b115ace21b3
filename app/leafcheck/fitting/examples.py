"""A model's outputs for labelled photos, which a model folder can keep without the photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import connected_components

from leafcheck.confidence.scaling import Floats
from leafcheck.diagnosis.pipeline import Observation
from leafcheck.diagnosis.workers import Workers
from leafcheck.errors import PhotoError
from leafcheck.fitting.dataset import Dataset, Integers, Mask
from leafcheck.images.sketch import SKETCH_LENGTH
from leafcheck.model.arrays import read_arrays, write_arrays
from leafcheck.model.farm import Vectors, distances, unit
from leafcheck.model.session import ModelOutput, signals_of
from leafcheck.settings import Settings
from leafcheck.taxonomy.classes import Classes, class_named

FILE_NAME = "examples.npz"
_NARROWEST_TELLING_EMBEDDING = 64  # in a narrower one, such as logits, different leaves look alike
_DUPLICATE_SHARE = 0.15  # of the usual distance between two photos with one label
_DUPLICATE_DISTANCES = (0.005, 0.05)
_COPY_DISTANCE = 0.25  # between sketches; it is about 1 between different photos
_BLOCK = 1000


@dataclass(frozen=True)
class Examples:
    """One row a photo."""

    labels: NDArray[np.str_]  # class names
    groups: NDArray[np.str_]  # as the user gave them; mostly empty
    checksums: NDArray[np.str_]  # of the files, where they are needed
    logits: Floats
    embeddings: Vectors
    signals: dict[str, Floats]
    sketches: NDArray[np.int8]  # zeros where there are none

    @classmethod
    def of(cls, labels: Sequence[str], outputs: Sequence[ModelOutput]) -> "Examples":
        blank = np.full(len(labels), "")
        return cls(
            np.array(labels),
            blank,
            blank,
            np.array([output.logits for output in outputs]),
            np.array([unit(output.embedding) for output in outputs]),
            signals_of(outputs),
            _no_sketches(len(labels)),
        )

    @classmethod
    def of_files(cls, labels: Sequence[str], seen: Sequence[Observation]) -> "Examples":
        sketches = np.array([one.sketch for one in seen])
        return replace(cls.of(labels, [one.output for one in seen]), sketches=sketches)

    @classmethod
    def observed(cls, workers: Workers, photos: Sequence[tuple[Path, str]]) -> "Examples":
        """Each photo is given with its label, and must be readable."""
        seen = []
        for path, result in workers.observe_files(path for path, _ in photos):
            if isinstance(result, PhotoError):
                raise PhotoError(f"{path} {result}.")
            seen.append(result)
        classes = workers.pipeline.classes
        return cls.of_files([class_named(label, classes).class_name for _, label in photos], seen)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[Any]) -> "Examples":
        return self._from({name: column[rows] for name, column in self._columns().items()})

    def __add__(self, other: "Examples") -> "Examples":
        own, theirs = self._columns(), other._columns()
        return self._from({name: np.concatenate([own[name], theirs[name]]) for name in own})

    def dataset(self, classes: Classes) -> Dataset:
        names, of_photo = np.unique(self.labels, return_inverse=True)
        indices = np.array(
            [classes.index_of(class_named(name, classes)) for name in names.tolist()]
        )
        return Dataset(classes, indices[of_photo], self.logits, self.signals)

    def duplicate_groups(self, *, with_given: bool = True) -> Integers:
        """A number for each photo, shared by near-duplicates and by a group that the user gave."""
        groups = np.zeros(len(self), np.int64)
        for label in np.unique(self.labels):
            rows = np.flatnonzero(self.labels == label)
            groups[rows] = rows[_first_linked(self[rows]._links(with_given=with_given))]
        return groups

    def distinct(self) -> "Examples":
        """A leaf is evidence once, however often it was photographed."""
        return self[np.unique(self.duplicate_groups(with_given=False))]

    def are_among(self, others: "Examples") -> Mask:
        """Which of these are the same files, or copies of them at another size."""
        theirs = unit(others.sketches)
        nearest = [distances(own[None], theirs).min() for own in unit(self.sketches)]
        return np.isin(self.checksums, others.checksums) | (np.array(nearest) < _COPY_DISTANCE)

    def write(self, path: Path, fingerprint: str) -> None:
        small = {"logits": np.float32, "embeddings": np.float16}
        columns = self._columns()
        columns |= {name: columns[name].astype(kind) for name, kind in small.items()}
        write_arrays(path, fingerprint, columns)

    @classmethod
    def read(cls, path: Path, fingerprint: str) -> "Examples":
        with read_arrays(path, fingerprint) as arrays:
            wide = {
                "logits": np.float64(arrays["logits"]),
                "embeddings": unit(arrays["embeddings"]),
            }
            return cls._from({"sketches": _no_sketches(len(arrays["labels"]))} | arrays | wide)

    def _links(self, *, with_given: bool) -> csr_array:
        """Which of these photos, all with one label, show the same leaf."""
        if self.embeddings.shape[1] < _NARROWEST_TELLING_EMBEDDING:
            _, copy = np.unique(self.logits.round(4), axis=0, return_inverse=True)
            limit = 0.0
        else:
            copy, sample = np.arange(len(self)), self.embeddings[:: len(self) // _BLOCK + 1]
            usual = np.median(distances(sample, sample))
            limit = float(np.clip(_DUPLICATE_SHARE * usual, *_DUPLICATE_DISTANCES))
        _, given = np.unique(self.groups, return_inverse=True)
        is_given = with_given & (self.groups != "")
        sketches = unit(self.sketches)
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(self), _BLOCK))
        return vstack(
            [
                csr_array(
                    (distances(self.embeddings[rows], self.embeddings) < limit)
                    | (copy[rows, None] == copy)
                    | (distances(sketches[rows], sketches) < _COPY_DISTANCE)
                    | ((given[rows, None] == given) & is_given)
                )
                for rows in blocks
            ]
        )

    def _columns(self) -> dict[str, NDArray[Any]]:
        plain = {name: column for name, column in vars(self).items() if name != "signals"}
        return plain | {f"signal.{name}": values for name, values in self.signals.items()}

    @classmethod
    def _from(cls, columns: dict[str, Any]) -> "Examples":
        names = [name for name in columns if name.startswith("signal.")]
        signals = {name.removeprefix("signal."): columns.pop(name) for name in names}
        return cls(**columns, signals=signals)


def _no_sketches(count: int) -> NDArray[np.int8]:
    return np.zeros((count, SKETCH_LENGTH), np.int8)


def _first_linked(links: csr_array) -> Integers:
    _, component = connected_components(links, directed=False)
    first: Integers = np.unique(component, return_index=True)[1][component]
    return first


def write_examples(folder: Path, photos: Sequence[tuple[Path, str]]) -> None:
    """Store a model's outputs for some of its training photos, each given with its class name.

    They show `leafcheck learn` which photos the model should go on judging by itself.
    """
    workers = Workers(Settings(model=folder, calibration=None))
    Examples.observed(workers, photos).write(folder / FILE_NAME, workers.pipeline.model.fingerprint)
