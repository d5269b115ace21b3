"""Learn from a farm's labelled photos, and find out by cross-validation what that is worth."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.scaling import Floats, softmax
from leafcheck.errors import InputError
from leafcheck.fitting.advice import LEAST_PHOTOS_A_LABEL
from leafcheck.fitting.calibration import DEFAULT_ERROR_RATE, calibrated, fitting_rows
from leafcheck.fitting.dataset import Answers, Dataset, Integers, Mask
from leafcheck.fitting.examples import Examples
from leafcheck.fitting.farm_fit import FarmFit
from leafcheck.fitting.statistics import log_losses
from leafcheck.model.farm import Baseline, Farm, Opinion, distances
from leafcheck.model.learnt import Learnt, as_learnt
from leafcheck.taxonomy.classes import Classes, class_named
from leafcheck.taxonomy.labels import OTHER_DISEASE, SEPARATOR

_FOLDS = LEAST_PHOTOS_A_LABEL
_MOST_ROUNDS = 10  # of leaving problems out; with more problems, a round leaves out several
_TEMPERATURE_RANGE = (0.6, 4.0)
_DISPUTING_ODDS = 3  # of another class against the label


@dataclass(frozen=True)
class Lesson:
    learnt: Learnt
    params: CalibrationParams
    groups: Integers  # of the photos
    too_few: dict[str, int]  # labels that were left out, with their counts of different photos
    unhelpful: list[str]  # labels that were left out as they made their own photos no better
    held_out: Answers  # each photo's, from a fit that never saw its group
    examples: Answers | None  # the same for the base model's examples
    untaught: Answers  # each sick photo's, from a fit that never saw its problem
    disputed: dict[int, str]  # by a photo's row, the class that suits it far better than its label


def outputs(learnt: Learnt, photos: Examples) -> Dataset:
    """The learnt model's, from the base model's."""
    opinion = learnt.opinion(photos.logits, photos.signals, photos.embeddings)
    return _as_dataset(photos, opinion, learnt.baseline.classes)


def too_few_message(name: str, count: int) -> str:
    return (
        f"{name} has too few different photos to be learnt: {count}, and {LEAST_PHOTOS_A_LABEL} "
        f"are needed. Add at least {LEAST_PHOTOS_A_LABEL - count}."
    )


def learn(
    base: Classes,
    base_params: CalibrationParams,
    photos: Examples,
    examples: Examples | None,
    *,
    start: CalibrationParams | None = None,
    order: Sequence[str] = (),
    source: str = "",
    progress: Callable[[range], Iterable[int]] = iter,
) -> Lesson:
    """`photos` and `examples` hold the outputs of the base model.

    `start` has the thresholds to begin from, and `order` the classes whose indices are to stay.
    """
    groups, start = photos.duplicate_groups(), as_learnt(start or base_params)
    names, counts = np.unique(photos.labels[np.unique(groups)], return_counts=True)
    counted = dict(zip(names.tolist(), counts.tolist(), strict=True))
    too_few = {name: count for name, count in counted.items() if count < LEAST_PHOTOS_A_LABEL}
    if not (taught := [name for name in counted if name not in too_few]):
        raise InputError(*(too_few_message(name, count) for name, count in too_few.items()))

    added = [*taught, *_unnamed_problems(taught, base)]
    baseline = Baseline(base, base_params, added, order or base.labels)
    trial = _Trial(baseline, photos, groups, examples, progress)
    result = everything = trial.cross_validated(taught)
    if unhelpful := trial.unhelpful(everything.held_out, taught, base, start):
        taught = [name for name in taught if name not in unhelpful]
        result = trial.cross_validated(taught)

    # The thresholds also serve every other plant, so they are held to the standard that they met.
    own, params = _as_dataset(photos, result.held_out, baseline.classes), start
    aim = max([DEFAULT_ERROR_RATE, *(fit.error_rate or 0 for fit in base_params.fitted_on[-1:])])
    if result.farm:
        params = calibrated(start, own[np.unique(groups)], source, aim, only_stricter=True).params
    return Lesson(
        learnt=Learnt(baseline, added, result.farm),
        params=params,
        groups=groups,
        too_few=too_few,
        unhelpful=unhelpful,
        held_out=own.answers(params),
        examples=result.examples.answers(params) if result.examples else None,
        untaught=trial.each_problem_left_out(taught, result.farm, params),
        disputed=everything.disputed,
    )


@dataclass(frozen=True)
class _Validated:
    farm: Farm | None  # fitted to all the photos
    held_out: Opinion
    examples: Dataset | None
    disputed: dict[int, str]


class _Trial:
    def __init__(
        self,
        baseline: Baseline,
        photos: Examples,
        groups: Integers,
        examples: Examples | None,
        progress: Callable[[range], Iterable[int]],
    ) -> None:
        self._baseline, self._classes, self._progress = baseline, baseline.classes, progress
        self._photos, self._groups, self._examples = photos, groups, examples
        self._columns = np.array(
            [baseline.columns.get(name, -1) for name in photos.labels.tolist()]
        )
        self._base = baseline.opinion(photos.logits, photos.signals)
        self._fitter = FarmFit(self._classes, self._columns, groups, photos.embeddings, self._base)

    def cross_validated(self, taught: list[str]) -> _Validated:
        if not taught:
            return _Validated(None, self._base, None, {})
        photos, known, folds = self._photos, self._examples, self._folds()
        example_folds = np.arange(len(known or ())) % _FOLDS
        *parts, whole = (
            self._fit(taught, folds != fold, example_folds != fold)
            for fold in self._progress(range(_FOLDS + 1))
        )
        scores, is_taught = self._scores(parts, folds), np.isin(photos.labels, taught)
        temperature = self._temperature(scores, is_taught)
        parts = [replace(part, temperature=temperature) for part in parts]
        examples = None
        if known:
            base = self._baseline.opinion(known.logits, known.signals)
            opinion = self._held_out(parts, example_folds, known, base)
            examples = _as_dataset(known, opinion, self._classes)
        return _Validated(
            replace(whole, temperature=temperature),
            self._held_out(parts, folds, photos, self._base),
            examples,
            self._disputed(scores, is_taught),
        )

    def unhelpful(
        self, held_out: Opinion, taught: list[str], base: Classes, params: CalibrationParams
    ) -> list[str]:
        """The labels of each plant that has none that is new, and no clear gain on its photos."""
        before, after = (
            _merit(_as_dataset(self._photos, opinion, self._classes).answers(params))
            for opinion in (self._base, held_out)
        )
        plants: dict[str, list[str]] = {}
        for name in taught:
            plants.setdefault(class_named(name, base).plant_id, []).append(name)
        distinct, left_out = np.unique(self._groups), []
        for names in plants.values():
            gains = (after - before)[distinct[np.isin(self._photos.labels[distinct], names)]]
            is_known = all(name in base.labels for name in names)
            if is_known and gains.sum() <= 1.5 * np.linalg.norm(gains):
                left_out += names
        return left_out

    def each_problem_left_out(
        self, taught: list[str], whole: Farm | None, params: CalibrationParams
    ) -> Answers:
        sick = [name for name in taught if class_named(name, self._classes).disease_id]
        rounds = min(len(sick), _MOST_ROUNDS) if len(taught) > 1 else 0
        in_round = np.full(len(self._photos), -1)
        parts = []
        for at in self._progress(range(rounds)):
            in_round[np.isin(self._photos.labels, sick[at::rounds])] = at
            part = self._fit([name for name in taught if name not in sick[at::rounds]])
            parts.append(replace(part, temperature=whole.temperature if whole else 1))
        opinion = self._held_out(parts, in_round, self._photos, self._base)
        return _as_dataset(self._photos, opinion, self._classes).answers(params)[in_round >= 0]

    def _fit(
        self, taught: Collection[str], rows: Mask | bool = True, examples: Mask | bool = True
    ) -> Farm:
        rivals = None
        if known := self._examples:
            named = [name for name in taught if class_named(name, self._classes).plant_id]
            rivals = known.embeddings[examples & ~np.isin(known.labels, named)]
        return self._fitter.fit(rows & np.isin(self._photos.labels, list(taught)), rivals)

    def _held_out(
        self, parts: Sequence[Farm], folds: Integers, photos: Examples, base: Opinion
    ) -> Opinion:
        chances, disease = base.chances.copy(), base.disease.copy()
        for fold, part in enumerate(parts):
            rows = folds == fold
            opinion = part.opinion(base[rows], photos.embeddings[rows], self._classes)
            chances[rows], disease[rows] = opinion.chances, opinion.disease
        return Opinion(chances, disease)

    def _scores(self, parts: Sequence[Farm], folds: Integers) -> Floats:
        scores = np.zeros_like(self._base.chances)
        for fold, part in enumerate(parts):
            rows = folds == fold
            apart = distances(self._photos.embeddings[rows], part.centres)
            scores[rows] = part.scores(self._base[rows], apart)
        return scores

    def _disputed(self, scores: Floats, is_taught: Mask) -> dict[int, str]:
        served, columns = scores[:, : len(self._classes)], self._columns
        rows = np.flatnonzero(is_taught & (columns < served.shape[1]))
        lead = served[rows].max(axis=1) - served[rows, columns[rows]]
        disputed = rows[lead > np.log(_DISPUTING_ODDS)].tolist()
        return {row: self._classes.labels[served[row].argmax()] for row in disputed}

    def _temperature(self, scores: Floats, is_taught: Mask) -> float:
        """From the photos that test no threshold."""
        distinct = np.unique(self._groups)
        used = distinct[fitting_rows(self._photos.dataset(self._classes).labels[distinct])]
        used = used[is_taught[used]]
        best = minimize_scalar(
            lambda value: log_losses(softmax(scores[used], value), self._columns[used]).sum(),
            bounds=_TEMPERATURE_RANGE,
        )
        return float(best.x)

    def _folds(self) -> Integers:
        """Groups are dealt out label by label, so that every fold gets some of each."""
        firsts, of_photo = np.unique(self._groups, return_inverse=True)
        shuffled = np.random.default_rng(0).random(len(firsts))
        ranks: Integers = np.argsort(np.lexsort((shuffled, self._columns[firsts])))[of_photo]
        return ranks % _FOLDS


def _merit(answers: Answers) -> Integers:
    """A point for an answer that misleads nobody, and one more or less where it is `high`."""
    harmless = ~answers.mistaken & (answers.right | ~answers.in_scope)
    points: Integers = np.where(answers.right, 1, -1) * answers.high + harmless
    return points


def _unnamed_problems(taught: list[str], base: Classes) -> list[str]:
    """One for each taught plant, to hold the chance of a problem that nobody taught."""
    infos = (class_named(name, base) for name in taught)
    plants = {info.plant_id: info.class_name.split(SEPARATOR)[0] for info in infos if info.plant_id}
    return [f"{plant}{SEPARATOR}{OTHER_DISEASE.class_name}" for plant in plants.values()]


def _as_dataset(photos: Examples, opinion: Opinion, classes: Classes) -> Dataset:
    logits, signals = opinion.as_outputs(photos.signals)
    return replace(photos, logits=logits, signals=signals).dataset(classes)
