"""The figures that `leafcheck evaluate` reports."""

from collections.abc import Sequence

import numpy as np

from leafcheck.confidence.verdict import Reason
from leafcheck.diagnosis.replies import ModelName
from leafcheck.fitting import statistics
from leafcheck.fitting.dataset import Answers, Mask
from leafcheck.fitting.labels import LAB_SOURCE
from leafcheck.fitting.statistics import Bootstrap, Figure, rate
from leafcheck.schema import Schema

Figures = dict[str, Figure]

TITLES = {
    "diseaseNamesRight": "High disease names right",
    "diseasesHigh": "Covered diseases labelled high",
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
    "leavesRefused": "Covered leaves refused",
    "setCoverage": "Conformal set coverage",
    "setSize": "Conformal set size",
    "leavesHighRight": "High answers right, on any leaf",
    "leavesCalledNotALeaf": "Leaves called not_a_leaf",
    "nonLeavesRefused": "Non-leaves low and uncertain",
    "otherPlantsHigh": "Other plants labelled high",
    "otherPlantsDiseased": "Other plants called diseased",
    "otherDiseasesHigh": "Other diseases labelled high",
    "otherDiseasesHealthy": "Other diseases called healthy",
}
_ALL_FROM_THE_LAB = (
    "Every photo is from the lab. Models score far higher there than in a garden or a field, so "
    "these figures say little about a grower's photos."
)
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
    per_class_in_lab: Figures
    """The same for the photos that `perClass` leaves out."""
    skipped: list[str]
    """Sentences that count the rows and photos that were left out."""
    warnings: list[str]

    def class_tables(self) -> dict[str, Figures]:
        """By their titles."""
        has_lab = any(group.name == "field" for group in self.groups)
        tables = {
            "By class, on field photos" if has_lab else "By class": self.per_class,
            "By class, on lab photos": self.per_class_in_lab,
        }
        return {title: figures for title, figures in tables.items() if figures}


def evaluate(
    answers: Answers,
    defaults: Answers,
    sources: Sequence[str],
    model: ModelName,
    skipped: Sequence[str] = (),
) -> Evaluation:
    """`defaults` are the same photos' answers under the default calibration."""
    groups = source_groups(sources)
    in_field = groups.get("field", groups["all"])
    return Evaluation(
        model=model,
        photos=len(sources),
        groups=[
            Group(name=name, figures=figures(answers[rows]), with_defaults=figures(defaults[rows]))
            for name, rows in groups.items()
        ],
        per_class=_per_class(answers[in_field]),
        per_class_in_lab=_per_class(answers[~in_field]),
        skipped=list(skipped),
        warnings=chance_warnings(answers) + [_ALL_FROM_THE_LAB] * (set(sources) == {LAB_SOURCE}),
    )


def _per_class(answers: Answers) -> Figures:
    right = answers.right
    return {
        leaf.class_name: figure
        for leaf in answers.classes.served
        if (figure := rate(right[answers.labels == leaf.class_index]))
    }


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
    """Those that these photos allow."""
    classes, known = answers.classes, answers[answers.in_scope]
    leaves = answers[answers.labels != classes.not_a_leaf]
    non_leaves, other_plants, other_diseases = (
        answers[answers.labels == kind]
        for kind in (classes.not_a_leaf, classes.other_plant, classes.other_disease)
    )
    measured = {
        "diseaseNamesRight": rate(leaves.right[leaves.high & leaves.names_disease]),
        "diseasesHigh": rate(known.high[known.sick]),
        **(_in_scope_figures(known) if len(known.labels) else {}),
        "leavesHighRight": rate(leaves.right[leaves.high]),
        "leavesCalledNotALeaf": rate(leaves.gave(Reason.NOT_A_LEAF)),
        "nonLeavesRefused": rate(
            (non_leaves.confidence_labels == "low") & (non_leaves.verdicts == "uncertain")
        ),
        "otherPlantsHigh": rate(other_plants.high),
        "otherPlantsDiseased": rate(other_plants.verdicts == "diseased"),
        "otherDiseasesHigh": rate(other_diseases.high),
        "otherDiseasesHealthy": rate(other_diseases.verdicts == "healthy"),
    }
    return {name: figure for name, figure in measured.items() if figure}


def _in_scope_figures(known: Answers) -> dict[str, Figure | None]:
    probabilities, labels, right = known.probabilities, known.labels, known.right
    label, verdict, resampled = known.confidence_labels, known.verdicts, Bootstrap(len(labels))
    top_three = np.argsort(-probabilities, axis=1, kind="stable")[:, :3]
    return {
        "top1": rate(right),
        "top3": rate((top_three == labels[:, None]).any(axis=1)),
        "macroF1": resampled.macro_f1(labels, top_three[:, 0]),
        "ece": resampled.calibration_error(known.raw, right),
        "nll": resampled.mean(statistics.log_losses(probabilities, labels)),
        "brier": resampled.mean(statistics.brier_scores(probabilities, labels)),
        "labelledHigh": rate(label == "high"),
        **{f"{name}Right": rate(right[label == name]) for name in ("high", "medium", "low")},
        "healthyRight": rate(known.healthy[verdict == "healthy"]),
        "diseasedRight": rate(known.sick[verdict == "diseased"]),
        "uncertain": rate(verdict == "uncertain"),
        "uncertainTop1": rate(right[verdict == "uncertain"]),
        "sickCalledHealthy": rate(verdict[known.sick] == "healthy"),
        "healthyCalledHealthy": rate(verdict[known.healthy] == "healthy"),
        "healthyCalledDiseased": rate(verdict[known.healthy] == "diseased"),
        "leavesRefused": rate(known.gave(Reason.NOT_A_LEAF, Reason.UNFAMILIAR_PLANT)),
        "setCoverage": rate(known.set_holds_label),
        "setSize": resampled.mean(known.set_sizes),
    }


def chance_warnings(answers: Answers) -> list[str]:
    count, right = int(answers.in_scope.sum()), int(answers.right.sum())
    chance = 1 / len(answers.classes)
    if count < 10 or right > count * min(4 * chance, chance + 0.15):
        return []
    return [
        f"Only {right} of {count} photos are right, which is near chance. Check "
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
    low, high = (percent(end, 1).removesuffix("%") for end in (figure.low, figure.high))
    return f"{percent(figure.value, 1)} ({low}–{high})"


def percent(share: float, digits: int = 0) -> str:
    """Only all is 100%, and only none is 0%.

    >>> percent(0.996), percent(1), percent(0.0004, 1)
    ('99%', '100%', '0.1%')
    """
    step = 10 ** -(digits + 2)
    return f"{min(max(share, step), 1 - step) if 1e-12 < share < 1 - 1e-12 else share:.{digits}%}"
