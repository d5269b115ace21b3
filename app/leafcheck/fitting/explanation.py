"""Say in plain words what a calibration changed, and what more photos would do."""

from collections.abc import Iterator
from math import ceil

from pydantic.alias_generators import to_camel

from leafcheck.confidence.params import CalibrationParams
from leafcheck.fitting.advice import ADVISED_PHOTOS_TO_CALIBRATE
from leafcheck.fitting.dataset import Answers
from leafcheck.fitting.thresholds import photos_to_show

_MOST_WORTH_ASKING_FOR = 5000
_EFFECTS = {  # when the value rises, and when it falls
    "temperature": ("Every answer is less sure", "Every answer is surer"),
    "confidence_high": ("Fewer answers are labelled high", "More diseases are labelled high"),
    "confidence_high_healthy": (
        "A healthy answer needs more confidence",
        "A healthy answer needs less confidence",
    ),
    "confidence_medium": ("More answers are labelled low", "Fewer answers are labelled low"),
    "diseased_threshold": ("Fewer leaves are called diseased", "More leaves are called diseased"),
    "healthy_threshold": ("More leaves are called healthy", "Fewer leaves are called healthy"),
    "plausible_threshold": (
        "Fewer classes are listed as plausible",
        "More are listed as plausible",
    ),
}


def what_changed(before: CalibrationParams, after: CalibrationParams) -> Iterator[str]:
    for name in ("scope_scores", "disease_score", "temperature_weights"):
        if getattr(before, name) != getattr(after, name):
            yield f"Refitted {to_camel(name)}."
    for name, (rise, fall) in _EFFECTS.items():
        old, new = getattr(before, name), getattr(after, name)
        if old != new:
            yield f"{rise if new > old else fall} ({to_camel(name)}: {old:.3f} -> {new:.3f})."
    if after.confidence_high == 1:
        yield (
            "No answer will be labelled high, or healthy: even the surest were wrong too often. "
            "`leafcheck learn` can make the model better on these photos."
        )


def what_more_would_do(answers: Answers, error_rate: float) -> str:
    """`answers` are those of different in-scope photos, under the calibration that is written."""
    count, wrong = len(answers.labels), ~answers.right[answers.confidence_labels == "high"]
    if not len(wrong):
        more = max(count, ADVISED_PHOTOS_TO_CALIBRATE - count)
        return f"None of these answers is high. About {more} more photos would help."
    seen = f"{wrong.sum()} of the {len(wrong)} high answers are wrong, against an aim of "
    seen += f"{error_rate:.1%}."
    needed = photos_to_show(float(wrong.mean()), error_rate)
    more = 10 * ceil((needed / len(wrong) - 1) * count / 10)
    if more <= 0 and wrong.mean() < error_rate:
        return f"{seen} That shows that the aim is met, so more photos would change little."
    if more > _MOST_WORTH_ASKING_FOR:
        return f"{seen} That is so near that more photos would change little."
    if wrong.mean() < error_rate:
        return f"{seen} About {more} more photos like these would show that the aim is met."
    more = max(more, count, ADVISED_PHOTOS_TO_CALIBRATE - count)
    return f"{seen} That may be bad luck; about {more} more photos like these would help to tell."
