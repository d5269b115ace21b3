"""A model's classes: those that it serves, and those that it knows to be outside them."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from leafcheck.errors import InputError
from leafcheck.model.labels import (
    FAMILIAR,
    KINDS,
    OTHER_DISEASE,
    OTHER_PLANT,
    PLANTVILLAGE,
    SEPARATOR,
    ClassInfo,
    Spellings,
    describe,
    letters,
)
from leafcheck.schema import Schema

MOST_CLASSES = 10_000


class LeafClass(Schema):
    class_index: int
    class_name: str
    """`Plant___Problem`; for one of PlantVillage's classes, its folder name."""
    plant_id: str
    disease_id: str | None
    """Null for a healthy class."""
    name: str
    """The disease's everyday name, or "Healthy"."""
    is_healthy: bool


class Classes:
    """Its length, its items and its arrays are of the served classes, in class-index order."""

    def __init__(self, served: Sequence[ClassInfo], outside: Sequence[ClassInfo] = ()) -> None:
        """PlantVillage's classes come first, in their own order; others keep the order given."""
        _check([*served, *outside], len(served))
        familiar = {info.class_name: index for index, info in enumerate(PLANTVILLAGE)}
        served = sorted(served, key=lambda info: familiar.get(info.class_name, len(familiar)))
        self.served = tuple(
            LeafClass(class_index=index, **asdict(info)) for index, info in enumerate(served)
        )
        self.outside = tuple(outside)
        self.scored = (*served, *outside)  # one for each logit

        self.plant_ids = tuple(dict.fromkeys(info.plant_id for info in served))
        self.is_healthy = np.array([info.is_healthy for info in served])
        self.plant_of_class = np.array([self.plant_ids.index(info.plant_id) for info in served])
        self.plant_classes = np.arange(len(self.plant_ids))[:, None] == self.plant_of_class
        # Per class: whether its plant has a healthy class, and whether it has a disease class.
        self.plant_has_healthy, self.plant_has_disease = (
            (self.plant_classes & wanted).any(axis=1)[self.plant_of_class]
            for wanted in (self.is_healthy, ~self.is_healthy)
        )
        # Per outside class: its position in KINDS.
        self.outside_kinds = np.array([self._kind(info) for info in outside], np.int64)
        self.kinds: list[int] = np.unique(self.outside_kinds).tolist()
        # Per logit. A catch-all such as other_plant is neither.
        self.shows_disease = np.array([info.disease_id is not None for info in self.scored])
        self.shows_health = np.array([info.is_healthy for info in self.scored])

        # What a labelled photo can be.
        self.labels = tuple(info.class_name for info in (*served, *KINDS))
        self.not_a_leaf, self.other_plant, self.other_disease = range(len(served), len(self.labels))
        only_plant = self.plant_ids[0] if len(self.plant_ids) == 1 else None
        self._spellings = Spellings(self.scored, only_plant)
        self._label_indices = {label: index for index, label in enumerate(self.labels)}

    def __len__(self) -> int:
        return len(self.served)

    def __getitem__(self, class_index: int) -> LeafClass:
        return self.served[class_index]

    def find(self, label: str) -> ClassInfo | None:
        """One of this model's classes or PlantVillage's, or a kind, by any of its spellings."""
        return self._spellings.find(label) or FAMILIAR.find(label)

    def index_of(self, info: ClassInfo) -> int:
        """The position in `labels`. A class that is not served counts as its kind."""
        return self._label_indices.get(info.class_name, len(self) + self._kind(info))

    def unknown_label(self, label: str) -> str:
        known = {letters(kind.class_name): kind for kind in KINDS} | self._spellings.known
        close = difflib.get_close_matches(letters(label), known, n=16, cutoff=0)
        nearest = list(dict.fromkeys(known[spelling].class_name for spelling in close))[:3]
        return f"Unknown label {label!r}. The nearest are: {'; '.join(nearest)}."

    def plant_index(self, plant_id: str | None) -> int | None:
        """The position in `plant_ids`; an empty id means no plant."""
        wanted = (plant_id or "").strip().lower()
        if not wanted:
            return None
        if wanted not in self.plant_ids:
            known = ", ".join(self.plant_ids)
            raise InputError(f"Unknown plantId {wanted[:40]!r}. Use one of: {known}.")
        return self.plant_ids.index(wanted)

    def _kind(self, info: ClassInfo) -> int:
        if not info.plant_id:
            return [kind.class_name for kind in KINDS].index(info.class_name)
        is_covered = info.plant_id in self.plant_ids and not info.is_healthy
        return KINDS.index(OTHER_DISEASE if is_covered else OTHER_PLANT)


def class_named(name: str, classes: Classes) -> ClassInfo:
    return classes.find(name) or describe(name)


def _check(scored: Sequence[ClassInfo], served_count: int) -> None:
    if served_count < 2:
        raise InputError("At least two classes must be served.")
    identities = [(info.plant_id, letters(info.class_name.split(SEPARATOR)[-1])) for info in scored]
    counts = Counter(identities)
    for info, identity in zip(scored, identities, strict=True):
        if counts[identity] > 1:
            raise InputError(f"{info.class_name} is listed more than once.")
