"""A few plain sentences on how far to trust a model, from its evaluation."""

from collections.abc import Iterator

from leafcheck.fitting.evaluation import Evaluation, Figures, Group, percent
from leafcheck.fitting.statistics import Figure
from leafcheck.taxonomy.labels import ClassInfo, describe
from leafcheck.text.languages import ENGLISH, language
from leafcheck.text.names import title

_FEW_PHOTOS = 100
_WEAKEST_NAMED = 5
# By the lower end of the interval for high answers that are right.
_DEPENDABLE, _FAIR = 0.9, 0.8

_SENTENCES = {
    "diseasesHigh": "It is that sure about {} of the leaves with a disease that it covers.",
    "top1": "The first answer is right for {} of the leaves that the model covers.",
    "sickCalledHealthy": "It calls {} of the sick leaves healthy.",
    "healthyCalledHealthy": "It calls {} of the healthy leaves healthy.",
    "uncertain": "It says “uncertain” for {} of the leaves that it covers.",
    "otherDiseasesHigh": "It is sure of a wrong name for {} of the leaves with other diseases.",
    "otherPlantsHigh": "It is sure of a wrong name for {} of the leaves of other plants.",
    "nonLeavesRefused": "It refuses {} of the photos that show no leaf.",
}


def summarised_group(evaluation: Evaluation) -> Group:
    groups = {group.name: group for group in evaluation.groups}
    return groups.get("field", groups["all"])


def summary(evaluation: Evaluation) -> Iterator[str]:
    group = summarised_group(evaluation)
    figures = group.figures
    if group.name == "field":
        yield "These sentences are about the field photos, as lab photos flatter a model."
    yield _trust(figures)
    for name, sentence in _SENTENCES.items():
        if name in figures:
            yield sentence.format(_counted(figures[name]))
    if weakest := _weakest(evaluation.per_class):
        yield f"It is weakest on these, which it names rightly least often: {weakest}."
    if "top1" in figures and figures["top1"].n < _FEW_PHOTOS:
        yield "With so few photos, each share is rough: see its interval below."


def _trust(figures: Figures) -> str:
    """Of the answer that people act on. Healthy leaves are easier, and would hide its mistakes."""
    if not (high := figures.get("diseaseNamesRight")):
        return "No disease is named with high confidence, so have a person check each name."
    if high.low >= _DEPENDABLE:
        advice = "On photos like these, you can rely on them; have a person check the others."
    elif high.value >= _DEPENDABLE:
        advice = "That looks good, but it takes more photos to be sure of it."
    elif high.value >= _FAIR:
        advice = "Take them as a good lead, and check before you treat a crop."
    else:
        advice = "Don't rely on them for photos like these; “leafcheck learn” may help."
    return f"Of the diseases named with high confidence, {_counted(high)} are right. {advice}"


def _weakest(per_class: Figures) -> str:
    """By the top of each interval, so that a class with one photo doesn't lead."""
    ranked = sorted(per_class.items(), key=lambda item: item[1].high)
    weak = [(describe(name), right) for name, right in ranked if right.value < _FAIR]
    return "; ".join(
        f"{in_words(info)}, {_counted(right)}" for info, right in weak[:_WEAKEST_NAMED]
    )


def in_words(info: ClassInfo) -> str:
    return title(info, language(ENGLISH)) if info.plant_id else info.name


def _counted(share: Figure) -> str:
    return f"{percent(share.value)} ({round(share.value * share.n)} of {share.n})"
