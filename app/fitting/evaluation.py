"""The figures that `leafcheck evaluate` reports."""

from collections.abc import Sequence

import numpy as np

from app.confidence.params import CalibrationParams
from app.diagnosis.replies import ModelName
from app.fitting import statistics
from app.fitting.dataset import Answers, Dataset, Mask
from app.fitting.labels import LAB_SOURCE
from app.fitting.statistics import Figure, bootstrapped, rate
from app.schema import Schema

Figures = dict[str, Figure]

TITLES = {
    "top1": "Top-1 accuracy",
    "top3": "Top-3 accuracy",
    "macroF1": "Macro-F1",
    "ece": "Calibration error (ECE)",
    "nll": "Negative log-likelihood",
    "brier": "Brier score",
    "labelledHigh": "Labelled high",
    "highRight": "High answers right",
    "mediumRight": "Medium answers right",
    "lowRight": "Low answers right",
    "healthyRight": "Healthy verdicts right",
    "diseasedRight": "Diseased verdicts right",
    "uncertain": "Called uncertain",
    "uncertainTop1": "Top-1 when uncertain",
    "sickCalledHealthy": "Sick leaves called healthy",
    "healthyCalledHealthy": "Healthy leaves called healthy",
    "healthyCalledDiseased": "Healthy leaves called diseased",
    "setCoverage": "Conformal set coverage",
    "setSize": "Conformal set size",
    "leavesCalledNotALeaf": "Leaves called not_a_leaf",
    "nonLeavesRefused": "Non-leaves low and uncertain",
    "otherPlantsHigh": "Other plants labelled high",
    "otherPlantsDiseased": "Other plants called diseased",
    "otherDiseasesHigh": "Other diseases labelled high",
    "otherDiseasesHealthy": "Other diseases called healthy",
}
_NOT_SHARES = ("macroF1", "ece", "nll", "brier", "setSize")


class Group(Schema):
    name: str
    figures: Figures
    with_defaults: Figures
    """The same photos under the calibration of a model that nobody has calibrated."""


class Evaluation(Schema):
    model: ModelName
    photos: int
    groups: list[Group]
    """`all`, then `field` if PlantVillage is one of several sources, then each source."""
    per_class: Figures
    """Top-1 accuracy, on field photos if there is such a group."""
    warnings: list[str]


def evaluate(
    data: Dataset, sources: Sequence[str], params: CalibrationParams, model: ModelName
) -> Evaluation:
    answers, defaults = data.answers(params), data.answers(CalibrationParams())
    groups = source_groups(sources)
    shown = answers[groups.get("field", groups["all"])]
    per_class = {
        leaf.class_name: rate(shown.right[shown.labels == leaf.class_index])
        for leaf in data.classes.served
    }
    return Evaluation(
        model=model,
        photos=len(sources),
        groups=[
            Group(name=name, figures=figures(answers[rows]), with_defaults=figures(defaults[rows]))
            for name, rows in groups.items()
        ],
        per_class={name: figure for name, figure in per_class.items() if figure},
        warnings=chance_warnings(data),
    )


def source_groups(sources: Sequence[str]) -> dict[str, Mask]:
    of_photo, names = np.array(sources), sorted(set(sources))
    groups = {"all": np.full(len(sources), True)}
    if len(names) > 1:
        if LAB_SOURCE in names:
            groups["field"] = of_photo != LAB_SOURCE
        groups |= {
            f"{name}/" if name in groups else name or "other": of_photo == name for name in names
        }
    return groups


def figures(answers: Answers) -> Figures:
    """Those that these photos allow. The first ones are over in-scope photos alone."""
    known, classes = answers[answers.in_scope], answers.classes
    probabilities, labels, label, verdict = (
        known.probabilities,
        known.labels,
        known.confidence_labels,
        known.verdicts,
    )
    non_leaves, other_plants, other_diseases = (
        answers[answers.labels == kind]
        for kind in (classes.not_a_leaf, classes.other_plant, classes.other_disease)
    )
    measured = {
        "top1": rate(known.right),
        "top3": rate(
            (np.argsort(-probabilities, axis=1, kind="stable")[:, :3] == labels[:, None]).any(
                axis=1
            )
        ),
        "macroF1": bootstrapped(statistics.macro_f1, labels, probabilities.argmax(axis=1)),
        "ece": bootstrapped(statistics.calibration_error, known.raw, known.right),
        "nll": bootstrapped(np.mean, statistics.log_losses(probabilities, labels)),
        "brier": bootstrapped(np.mean, statistics.brier_scores(probabilities, labels)),
        "labelledHigh": rate(label == "high"),
        **{f"{name}Right": rate(known.right[label == name]) for name in ("high", "medium", "low")},
        "healthyRight": rate(known.healthy[verdict == "healthy"]),
        "diseasedRight": rate(known.sick[verdict == "diseased"]),
        "uncertain": rate(verdict == "uncertain"),
        "uncertainTop1": rate(known.right[verdict == "uncertain"]),
        "sickCalledHealthy": rate(verdict[known.sick] == "healthy"),
        "healthyCalledHealthy": rate(verdict[known.healthy] == "healthy"),
        "healthyCalledDiseased": rate(verdict[known.healthy] == "diseased"),
        "setCoverage": rate(known.set_holds_label),
        "setSize": bootstrapped(np.mean, known.set_sizes),
        "leavesCalledNotALeaf": rate(
            answers.called_not_a_leaf[answers.labels != classes.not_a_leaf]
        ),
        "nonLeavesRefused": rate(
            (non_leaves.confidence_labels == "low") & (non_leaves.verdicts == "uncertain")
        ),
        "otherPlantsHigh": rate(other_plants.confidence_labels == "high"),
        "otherPlantsDiseased": rate(other_plants.verdicts == "diseased"),
        "otherDiseasesHigh": rate(other_diseases.confidence_labels == "high"),
        "otherDiseasesHealthy": rate(other_diseases.verdicts == "healthy"),
    }
    return {name: figure for name, figure in measured.items() if figure}


def chance_warnings(data: Dataset) -> list[str]:
    count = int(data.in_scope.sum())
    chance = 1 / len(data.classes)
    if count < 10 or count - data.mistakes > count * min(4 * chance, chance + 0.15):
        return []
    return [
        f"Only {count - data.mistakes} of {count} photos are right, which is near chance. Check "
        "the manifest's label order and its normalisation (scale, mean and std)."
    ]


def formatted(name: str, figure: Figure | None) -> str:
    """
    >>> formatted("top1", Figure(value=0.5, low=0.4, high=0.6, n=100))
    '50.0% (40.0–60.0)'
    """
    if figure is None:
        return "–"
    if name in _NOT_SHARES:
        return f"{figure.value:.3f} ({figure.low:.3f}–{figure.high:.3f})"
    return f"{figure.value:.1%} ({100 * figure.low:.1f}–{100 * figure.high:.1f})"
