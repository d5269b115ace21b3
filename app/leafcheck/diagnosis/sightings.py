"""What one photo tells of its plant, on the model's word or on a person's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from leafcheck.confidence.verdict import DOUBTFUL, UNUSABLE, Reason, Verdict
from leafcheck.diagnosis.frames import EarlierResult, confidence_curve
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import NOT_A_LEAF, OTHER_PLANT, ClassInfo

_REFUSALS = UNUSABLE | DOUBTFUL | {Reason.PHOTOS_DISAGREE}


@dataclass(frozen=True)
class Sighting:
    verdict: Verdict
    reasons: Sequence[Reason]
    disease_probability: float
    confidence: float  # from the entropy of `chances`
    chances: Mapping[str, float]  # by class name
    shows: ClassInfo | None = None  # None where the model stands by no class
    is_checked: bool = False

    @property
    def is_diseased(self) -> bool:
        return self.verdict is Verdict.DISEASED

    @property
    def looks_sick(self) -> bool:
        """Likelier sick than not."""
        is_leaf = Reason.NOT_A_LEAF not in self.reasons
        return self.is_diseased or (is_leaf and self.disease_probability > 0.5)

    @property
    def is_refused(self) -> bool:
        return not _REFUSALS.isdisjoint(self.reasons)

    @property
    def finding(self) -> str:
        """Its class, or why it has none."""
        return self.shows.class_name if self.shows else ", ".join(self.reasons) or "no class"


def sightings_of(
    results: Sequence[EarlierResult], classes: Classes, labels: Sequence[ClassInfo | None] = ()
) -> list[Sighting]:
    """`labels` are a person's, for the same photos."""
    curve = confidence_curve(results, classes)
    seen = (_seen(result, sure, classes) for result, sure in zip(results, curve, strict=True))
    return [_checked(one, label) if label else one for one, label in zip_longest(seen, labels)]


def _seen(result: EarlierResult, confidence: float, classes: Classes) -> Sighting:
    chances = dict(zip(classes.labels, result.probabilities, strict=False))
    seen = Sighting(result.verdict, result.reasons, result.disease_probability, confidence, chances)
    top = classes.scored[result.probabilities.index(max(result.probabilities))]
    # A healthy squash's top class is powdery mildew, and a healthy orange's another plant.
    has_no_class = (
        seen.is_refused
        or Reason.UNFAMILIAR_SYMPTOMS in result.reasons
        or result.out_of_scope_probability > 0.5
        or top.is_healthy == seen.looks_sick
    )
    return seen if has_no_class else replace(seen, shows=top)


def _checked(seen: Sighting, label: ClassInfo) -> Sighting:
    sure = replace(seen, confidence=1, chances={label.class_name: 1}, shows=label, is_checked=True)
    if label in (NOT_A_LEAF, OTHER_PLANT):  # neither says whether anything is sick
        reason = Reason.NOT_A_LEAF if label == NOT_A_LEAF else Reason.UNFAMILIAR_PLANT
        return replace(sure, verdict=Verdict.UNCERTAIN, reasons=[reason])
    verdict = Verdict.HEALTHY if label.is_healthy else Verdict.DISEASED
    return replace(sure, verdict=verdict, reasons=[], disease_probability=1 - label.is_healthy)
