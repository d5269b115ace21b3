"""All that a leaf can be: a model's classes, completed so that any plant can be healthy or sick."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leafcheck.taxonomy.labels import ClassInfo

ANOTHER_PLANT = "other"  # the id of every plant that the model has no class for


class Outcomes:
    """The served classes, the outside ones that have a plant, and then what each plant lacks."""

    def __init__(self, served: Sequence[ClassInfo], outside: Sequence[ClassInfo]) -> None:
        self.classes = [*served, *(info for info in outside if info.plant_id)]
        self.plant_ids = tuple(dict.fromkeys([*(c.plant_id for c in self.classes), ANOTHER_PLANT]))
        positions = {plant_id: at for at, plant_id in enumerate(self.plant_ids)}
        self.another_plant = positions[ANOTHER_PLANT]

        # Each plant has two states: 2 × its position when healthy, and the next when sick.
        states = [2 * positions[info.plant_id] + (not info.is_healthy) for info in self.classes]
        plain = {
            state: at
            for at, (info, state) in enumerate(zip(self.classes, states, strict=True))
            if info.is_healthy or not info.is_named
        }
        for state in sorted(set(range(2 * len(positions))) - set(plain)):
            plain[state] = len(states)
            states.append(state)
        self._states = np.array(states)
        self._by_state = np.argsort(self._states, kind="stable")
        self._starts = np.searchsorted(self._states[self._by_state], range(len(plain)))

        # (plants, 2): the outcome of a plant's healthy leaf, and of its unnamed problem.
        self.plain = np.array([plain[state] for state in range(len(plain))]).reshape(-1, 2)
        self.plant = self._states // 2
        self.is_sick = self._states % 2 == 1
        self.is_covered = self.plant <= self.plant[: len(served)].max()
        self.is_other_disease = self.is_covered & self.is_sick
        self.is_other_disease[: len(served)] = False

    def __len__(self) -> int:
        return len(self._states)

    def totals(self, chances: NDArray[np.float64]) -> NDArray[np.float64]:
        """(..., plants, 2): each plant's chance of being the one shown and healthy, and sick."""
        sums = np.add.reduceat(chances[..., self._by_state], self._starts, axis=-1)
        return sums.reshape(*chances.shape[:-1], -1, 2)

    def rescaled(
        self, chances: NDArray[np.float64], totals: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """With these totals. Within each, the classes keep their shares."""
        seeded = chances.copy()
        seeded[..., self.plain] += 1e-200  # a state that had no chance needs a class to hold it
        factors = (totals / self.totals(seeded)).reshape(*chances.shape[:-1], -1)
        scaled: NDArray[np.float64] = seeded * factors[..., self._states]
        return scaled
