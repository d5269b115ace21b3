"""Fit a farm's classifier, its gate, and how far each of its classes extends."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from leafcheck.confidence.scaling import Floats, softmax
from leafcheck.fitting.dataset import Integers, Mask
from leafcheck.fitting.statistics import log_losses
from leafcheck.model.farm import (
    Farm,
    Opinion,
    Vectors,
    distances,
    kernel,
    nearness,
    starting_scores,
)
from leafcheck.taxonomy.classes import Classes

_MOST_CENTRES = 1000  # every served photo is compared with each
_NARROWEST = 0.02  # a narrower kernel would magnify rounding errors
_RIDGE = 0.005
_MOST = 0.9  # of the farm's photos: the rest may be odd, or wrongly labelled
# A photo is far likelier to be the farm's than the counts of photos and examples suggest.
_GATE_BIAS, _GATE_SHARPNESS = 3.0, 2.0
# Of a class's own photos. Any more, and untaught problems pass for it far more often, which is
# worst if the class is healthy.
_FAMILIAR_SHARE, _FAMILIAR_SHARE_IF_HEALTHY = 0.8, 0.72


@dataclass(frozen=True)
class _Stance:
    trust: float
    reach: float  # as a multiple of the distance at which most of the farm's photos have neighbours
    wariness: float


# With no examples to say where the base model's own classes lie, less is taken from it.
_WITH_EXAMPLES, _WITHOUT_EXAMPLES = _Stance(0.4, 1.75, 0), _Stance(0.8, 1.3, 0.7)


@dataclass(frozen=True)
class FarmFit:
    """The photos that a farm is fitted to, with one row each."""

    classes: Classes
    labels: Integers  # positions in classes.scored
    groups: Integers
    embeddings: Vectors
    base: Opinion

    def fit(self, used: Mask, examples: Vectors | None) -> Farm:
        """`examples` are the base model's, of the classes that aren't taught."""
        rows = np.flatnonzero(used)
        stance = _WITHOUT_EXAMPLES if examples is None else _WITH_EXAMPLES
        chosen = self._centres(rows)
        centres, embeddings = self.embeddings[chosen], self.embeddings[rows]
        apart, between = distances(embeddings, centres), distances(centres, centres)
        taught, width = np.unique(self.labels[rows]), max(float(between.mean()), _NARROWEST)
        weights = _kernel_weights(
            kernel(apart, width),
            kernel(between, width),
            starting_scores(self.base[rows], stance.trust),
            self.labels[rows],
            taught,
        )
        # A new photo has no duplicate among the centres.
        apart[self.groups[rows, None] == self.groups[chosen]] = 2
        near, rivals = nearness(apart), centres[:0] if examples is None else examples
        reach = stance.reach * float(np.quantile(near, _MOST))
        return Farm(
            centres=centres,
            weights=weights,
            taught=taught,
            width=width,
            trust=stance.trust,
            temperature=1.0,
            reach=reach,
            wariness=min(stance.wariness, self._affordable_wariness(rows, reach / near)),
            rivals=rivals,
            gate_weights=_gate_weights(centres, rivals, width),
            gate_bias=_GATE_BIAS,
            centre_classes=self.labels[chosen],
            familiar_within=self._extents(apart, self.labels[rows], self.labels[chosen]),
        )

    def _extents(self, apart: Vectors, labels: Integers, centre_labels: Integers) -> Floats:
        """Each class's usual distance between neighbours, times one factor for them all."""
        near = nearness(np.where(labels[:, None] == centre_labels, apart, np.float32(2)))
        usual = np.full(len(self.classes.scored), np.inf)
        for label in np.unique(labels):
            usual[label] = np.median(near[labels == label])
        shares = np.where(self.classes.shows_health, _FAMILIAR_SHARE_IF_HEALTHY, _FAMILIAR_SHARE)
        extents: Floats = usual * np.quantile(near / usual[labels], shares)
        return extents

    def _centres(self, rows: Integers) -> Integers:
        """All the photos, or as equal a number of each label as there is room for."""
        shuffled = np.random.default_rng(0).permutation(rows)
        by_label = shuffled[np.argsort(self.labels[shuffled], kind="stable")]
        labels = self.labels[by_label]
        place = np.arange(len(rows)) - np.searchsorted(labels, labels)
        return np.sort(by_label[np.argsort(place, kind="stable")[:_MOST_CENTRES]])

    def _affordable_wariness(self, rows: Integers, room: Floats) -> float:
        """The most at which most of the base model's mistakes on the farm are still in reach."""
        base = self.base[rows]
        wrong = base.chances[:, : len(self.classes)].argmax(axis=1) != self.labels[rows]
        each = np.log(room) / (base.sureness(self.classes) + 1e-6)
        return max(0.0, float(np.quantile(each[wrong], 1 - _MOST))) if wrong.any() else np.inf


def _gate_weights(centres: Vectors, rivals: Vectors, width: float) -> Vectors:
    """Tell the two apart. That learns the farm's light, ground and camera, as distance doesn't."""
    if not len(rivals):
        return np.zeros(len(centres), np.float32)
    both = np.vstack([centres, rivals])
    between, is_rival = kernel(distances(both, both), width), np.arange(len(both)) >= len(centres)
    weights = _kernel_weights(
        between, between, np.zeros((len(both), 2)), is_rival.astype(np.int64), np.arange(2)
    )
    return _GATE_SHARPNESS * (weights[:, 0] - weights[:, 1])


def _kernel_weights(
    to_centres: Vectors, between: Vectors, start: Floats, labels: Integers, taught: Integers
) -> Vectors:
    """Kernel logistic regression that adds to the `taught` columns of `start`."""
    # In the basis that whitens the centres' kernel, the penalty is round, and the search is short.
    root = cholesky(between + 1e-3 * np.eye(len(between)), lower=True)
    basis = solve_triangular(root, np.eye(len(root)), lower=True).T.astype(np.float32)
    features = to_centres @ basis
    others = np.logaddexp.reduce(np.delete(start, taught, axis=1), axis=1, initial=-np.inf)
    offsets, targets = np.column_stack([start[:, taught], others]), np.searchsorted(taught, labels)

    def cost_and_slope(flat: Floats) -> tuple[float, Floats]:
        added = features @ flat.reshape(-1, len(taught)).astype(np.float32)
        errors = softmax(offsets + np.pad(added, ((0, 0), (0, 1))))
        cost = log_losses(errors, targets).sum() + _RIDGE * flat @ flat / 2
        errors[np.arange(len(targets)), targets] -= 1
        return cost, (features.T @ errors[:, :-1].astype(np.float32)).ravel() + _RIDGE * flat

    best = minimize(
        cost_and_slope,
        np.zeros(len(root) * len(taught)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 200, "ftol": 1e-5},
    )
    return np.asarray(basis @ best.x.reshape(-1, len(taught)), np.float32)
