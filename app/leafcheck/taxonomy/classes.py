"""A model's classes: those that it serves, and those that it knows to be outside them."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leafcheck.errors import InputError
from leafcheck.schema import Schema
from leafcheck.taxonomy.labels import (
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
from leafcheck.taxonomy.outcomes import ANOTHER_PLANT, Outcomes

MOST_CLASSES = 10_000
USUAL_ORDER = tuple(info.class_name for info in PLANTVILLAGE)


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

    def __init__(
        self,
        served: Sequence[ClassInfo],
        outside: Sequence[ClassInfo] = (),
        first: Sequence[str] = USUAL_ORDER,
    ) -> None:
        """The served classes named in `first` lead, in that order; the others keep their own."""
        _check([*served, *outside], len(served))
        places = {name: place for place, name in enumerate(first)}
        served = sorted(served, key=lambda info: places.get(info.class_name, len(places)))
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
        self.outcomes = Outcomes(served, outside)
        self.kinds = sorted({self._kind(info) for info in outside})  # positions in KINDS
        # Masks over the logits. A scope is 0 for the served classes, or 1 + a position in KINDS.
        scopes = np.array([0] * len(served) + [1 + self._kind(info) for info in outside])
        self.scopes = {scope: scopes == scope for scope in np.unique(scopes).tolist()}
        self.has_plant = np.array([bool(info.plant_id) for info in self.scored])
        # A catch-all such as other_plant is neither.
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

    @cached_property
    def unnamed_problem(self) -> NDArray[np.int64]:
        """For each logit, that of its plant's unnamed problem, or else its own."""
        unnamed = {info.plant_id: at for at, info in enumerate(self.scored) if not info.is_named}
        return np.array([unnamed.get(info.plant_id, at) for at, info in enumerate(self.scored)])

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
        """The position in `outcomes.plant_ids`, which start with the served ones.

        An empty id means that no plant was named.
        """
        wanted, known = (plant_id or "").strip().lower(), self.outcomes.plant_ids
        if wanted and wanted not in known:
            (nearest,) = difflib.get_close_matches(wanted[:40], known, n=1, cutoff=0)
            raise InputError(
                f"Unknown plantId {wanted[:40]!r}; the nearest is {nearest!r}. Use "
                f"{ANOTHER_PLANT!r} for a plant that isn't covered, or one of: "
                f"{', '.join(self.plant_ids)}."
            )
        return known.index(wanted) if wanted else None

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
