"""Fit what a farm's labelled photos add to a model, and cross-validate the fit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize, minimize_scalar

from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, log_odds, softmax
from leafcheck.errors import InputError
from leafcheck.fitting.advice import LEAST_PHOTOS_A_LABEL
from leafcheck.fitting.calibration import Adaptation
from leafcheck.fitting.dataset import Dataset, Integers, Mask
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.statistics import log_losses
from leafcheck.model.classes import Classes, class_named
from leafcheck.model.farm import (
    Baseline,
    Farm,
    Opinion,
    Vectors,
    distances,
    kernel,
    nearness,
    starting_scores,
)
from leafcheck.model.learnt import as_learnt

_FOLDS = LEAST_PHOTOS_A_LABEL
_MOST_CENTRES = 1000  # every served photo is compared with each
_NARROWEST = 0.02  # a narrower kernel would magnify rounding errors
_RIDGE = 0.005
_TEMPERATURE_RANGE = (0.6, 4.0)
_MOST = 0.9  # of the farm's photos: the rest may be odd, or wrongly labelled
# A photo is far likelier to be the farm's than the counts of photos and examples suggest.
_GATE_BIAS, _GATE_SHARPNESS = 3.0, 2.0
_CLEARLY_SICK = 0.95


@dataclass(frozen=True)
class _Stance:
    trust: float
    reach: float  # as a multiple of the distance at which most of the farm's photos have neighbours
    wariness: float


# With no examples to say where the base model's own classes lie, less is taken from it.
_WITH_EXAMPLES, _WITHOUT_EXAMPLES = _Stance(0.4, 1.75, 0), _Stance(0.8, 1.3, 0.7)


@dataclass(frozen=True)
class Lesson:
    baseline: Baseline
    added: list[str]  # the taught classes
    farm: Farm
    held_out: Dataset  # each photo's outputs from a fit that never saw its group
    groups: Integers
    too_few: dict[str, int]  # new labels that weren't learnt, with their counts of different photos

    def outputs(self, photos: Examples) -> Dataset:
        """The learnt model's, from the base model's."""
        base, classes = self.baseline.opinion(photos.logits, photos.signals), self.baseline.classes
        return _as_dataset(photos, self.farm.opinion(base, photos.embeddings, classes), classes)

    def thresholds(self, start: CalibrationParams) -> Adaptation:
        """They also serve every other plant, so the farm's photos may only tighten them."""
        distinct = self.held_out[np.unique(self.groups)]
        return Adaptation(as_learnt(start), distinct, only_cautious=True).fit_thresholds()


def learn(
    base: Classes,
    params: CalibrationParams,
    photos: Examples,
    examples: Examples | None,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Lesson:
    """`photos` and `examples` hold the outputs of the model that has these classes and params."""
    groups = photos.duplicate_groups()
    names, counts = np.unique(photos.labels[np.unique(groups)], return_counts=True)
    scarce = {
        name: count
        for name, count in zip(names.tolist(), counts.tolist(), strict=True)
        if count < LEAST_PHOTOS_A_LABEL
    }
    if len(scarce) == len(names):
        raise InputError(*(too_few_message(name, count) for name, count in scarce.items()))
    too_few = {name: count for name, count in scarce.items() if name not in base.labels}
    added = [name for name in names.tolist() if name not in too_few]
    baseline = Baseline(base, params, added)
    classes = baseline.classes

    # The photos of a label that is left out still show what the other labels are not.
    column_of = {
        name: baseline.columns.get(name, baseline.columns[classes.labels[_index(name, classes)]])
        for name in names.tolist()
    }
    named = [name for name in added if class_named(name, classes).plant_id]
    problem = _Problem(
        classes,
        params,
        np.array([column_of[name] for name in photos.labels.tolist()]),
        groups,
        photos.embeddings,
        baseline.opinion(photos.logits, photos.signals),
        examples.embeddings[~np.isin(examples.labels, named)] if examples else None,
    )
    fitted, held_out = problem.cross_validated(progress)
    return Lesson(baseline, added, fitted, _as_dataset(photos, held_out, classes), groups, too_few)


def _as_dataset(photos: Examples, opinion: Opinion, classes: Classes) -> Dataset:
    logits, signals = opinion.as_outputs(photos.signals)
    return replace(photos, logits=logits, signals=signals).dataset(classes)


def too_few_message(name: str, count: int) -> str:
    return (
        f"{name} has too few different photos to be learnt: {count}, and {LEAST_PHOTOS_A_LABEL} "
        f"are needed. Add at least {LEAST_PHOTOS_A_LABEL - count}."
    )


def _index(name: str, classes: Classes) -> int:
    return classes.index_of(class_named(name, classes))


@dataclass(frozen=True)
class _Problem:
    classes: Classes
    params: CalibrationParams
    labels: Integers  # positions in classes.scored
    groups: Integers
    embeddings: Vectors
    base: Opinion
    rivals: Vectors | None

    def cross_validated(self, progress: Callable[[range], Iterable[int]]) -> tuple[Farm, Opinion]:
        """The fit to all the photos, with the temperature that suits held-out ones."""
        folds = self._ranks() % _FOLDS
        *parts, whole = (self._fit(folds != fold) for fold in progress(range(_FOLDS + 1)))
        held = [np.flatnonzero(folds == fold) for fold in range(_FOLDS)]
        in_order = np.argsort(np.concatenate(held))
        scores = np.concatenate(
            [
                part.scores(self.base[rows], distances(self.embeddings[rows], part.centres))
                for part, rows in zip(parts, held, strict=True)
            ]
        )[in_order]
        temperature = minimize_scalar(
            lambda value: log_losses(softmax(scores, value), self.labels).mean(),
            bounds=_TEMPERATURE_RANGE,
        ).x
        opinions = [
            replace(part, temperature=temperature).opinion(
                self.base[rows], self.embeddings[rows], self.classes
            )
            for part, rows in zip(parts, held, strict=True)
        ]
        held_out = Opinion(
            np.concatenate([opinion.chances for opinion in opinions]),
            np.concatenate([opinion.disease for opinion in opinions]),
        )
        return replace(whole, temperature=float(temperature)), held_out[in_order]

    def _ranks(self) -> Integers:
        """Each photo's group, numbered label by label, so that every fold gets some of each."""
        firsts, of_photo = np.unique(self.groups, return_inverse=True)
        shuffled = np.random.default_rng(0).random(len(firsts))
        ranks: Integers = np.argsort(np.lexsort((shuffled, self.labels[firsts])))[of_photo]
        return ranks

    def _fit(self, used: Mask) -> Farm:
        rows, stance = np.flatnonzero(used), self._stance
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
        near, rivals = nearness(apart), centres[:0] if self.rivals is None else self.rivals
        reach = stance.reach * float(np.quantile(near, _MOST))
        healthy_slack, sick_slack = self._slacks(rows)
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
            healthy_slack=healthy_slack,
            sick_slack=sick_slack,
        )

    @property
    def _stance(self) -> _Stance:
        return _WITHOUT_EXAMPLES if self.rivals is None else _WITH_EXAMPLES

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

    def _slacks(self, rows: Integers) -> tuple[float, float]:
        """Just enough for most of each label's photos to get the verdict that the label implies."""
        odds, labels = self.base.disease_odds[rows], self.labels[rows]

        def slack(excess: Floats, of_class: Mask) -> float:
            taught = np.unique(labels[of_class[labels]])
            return max([0.0, *(float(np.quantile(excess[labels == at], _MOST)) for at in taught)])

        return (
            slack(odds - log_odds(self.params.healthy_threshold / 2), self.classes.shows_health),
            slack(log_odds(_CLEARLY_SICK) - odds, self.classes.shows_disease),
        )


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
