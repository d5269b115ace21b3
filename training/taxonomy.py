"""The classes that a set of photos teaches, as answers to three questions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from leafcheck.fitting.dataset import Mask
from leafcheck.taxonomy.labels import KINDS, SEPARATOR
from training.photos import Photo

NOT_A_LEAF, OTHER_PLANT, OTHER_DISEASE = (kind.class_name for kind in KINDS)
_HEALTHY = "healthy"


class Taxonomy:
    """The served classes in code-point order, then the outside ones.

    Every plant can be healthy or have an unnamed problem, whether or not a photo shows it so.
    """

    def __init__(self, photos: Sequence[Photo]) -> None:
        bare = [OTHER_PLANT, NOT_A_LEAF]
        self.served = sorted({photo.label for photo in photos} - {*bare, OTHER_DISEASE})
        named = {*self.served, *(photo.detail for photo in photos if photo.detail)}
        plants = sorted({name.partition(SEPARATOR)[0] for name in named})
        named |= {
            plant + SEPARATOR + state for plant in plants for state in (_HEALTHY, OTHER_DISEASE)
        }
        self.names = [*self.served, *sorted(named - set(self.served)), *bare]
        self.plants = [*plants, *bare]

        plant_names, _, self._problems = np.char.partition(self.names, SEPARATOR).T
        self.plant_of = np.array([self.plants.index(plant) for plant in plant_names])
        self.healthy: Mask = self._problems == _HEALTHY
        self.sick: Mask = ~self.healthy & (self._problems != "")
        self.covered: Mask = np.isin(self.plant_of, self.plant_of[: len(self.served)])
        self._details: dict[str, set[str]] = defaultdict(set)
        for photo in photos:
            self._details[photo.source].add(photo.detail)

    def only(self, *names: str) -> Mask:
        return np.isin(self.names, names)

    def allowed(self, photo: Photo) -> Mask:
        """The classes that would be right for a photo."""
        if photo.detail or photo.label not in (OTHER_PLANT, OTHER_DISEASE):
            return self.only(photo.detail or photo.label)
        if photo.label == OTHER_DISEASE:
            return self.sick & self.covered & ~self.only(*self.served)
        named_by_source = self.only(*self._details[photo.source]) & ~self.covered
        return self.same_plant(named_by_source) if named_by_source.any() else self.only(OTHER_PLANT)

    def same_plant(self, classes: Mask) -> Mask:
        return np.isin(self.plant_of, self.plant_of[classes])

    def with_problem(self, classes: Mask, like: Mask | None = None) -> Mask:
        """The same plant, with the problem of `like` if it can have that, else an unnamed one."""
        own = self.same_plant(classes)
        named = own & np.isin(self._problems, [] if like is None else self._problems[like])
        return named if named.any() else own & (self._problems == OTHER_DISEASE)
