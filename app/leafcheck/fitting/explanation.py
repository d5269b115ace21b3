"""Say in plain words what a calibration changed, and what its photos showed."""

from collections.abc import Iterator
from math import ceil

from pydantic.alias_generators import to_camel

from leafcheck.confidence.params import CalibrationParams, Fit
from leafcheck.fitting.thresholds import CONFIDENCE, Evidence, answers_to_show

_EFFECTS = {  # when the value rises, and when it falls
    "temperature": ("Every answer is less sure", "Every answer is surer"),
    "confidence_high": ("Fewer diseases are labelled high", "More diseases are labelled high"),
    "confidence_high_healthy": (
        "Fewer leaves are called healthy",
        "More leaves are called healthy",
    ),
    "plausible_threshold": (
        "Fewer classes are listed as plausible",
        "More classes are listed as plausible",
    ),
}


def what_changed(before: CalibrationParams, after: CalibrationParams) -> Iterator[str]:
    for name in ("scope_scores", "disease_score"):
        if getattr(before, name) != getattr(after, name):
            yield f"Refitted {to_camel(name)}."
    for name, (rise, fall) in _EFFECTS.items():
        old, new = getattr(before, name), getattr(after, name)
        if old != new:
            yield f"{rise if new > old else fall} ({to_camel(name)}: {old:.3f} -> {new:.3f})."
    if after.confidence_high == 1:
        yield (
            "No disease will be labelled high: even the surest names were wrong too often. "
            "`leafcheck learn` can make the model better on these photos."
        )


def what_was_shown(names: Evidence, fit: Fit) -> str:
    if fit.error_rate is None or fit.asked_error_rate is None:
        return "These photos support no error rate for high disease names, so none is recorded."
    shown = (
        f"On the photos that tested it, {names.mistakes} of {names.answers} high disease names "
        f"are wrong. At {CONFIDENCE:.0%} confidence, that supports an error rate of "
        f"{ceil(1000 * names.bound) / 10}%"
    )
    if names.bound <= fit.asked_error_rate:
        return f"{shown}, within the {fit.asked_error_rate:.1%} asked for."
    shown += f", not the {fit.asked_error_rate:.1%} asked for."
    if needed := answers_to_show(names.mistakes / names.answers, fit.asked_error_rate):
        more = 10 * ceil((needed / names.answers - 1) * fit.photos / 10)
        return f"{shown} About {max(more, 10)} more photos like these would show it."
    return f"{shown} Add more photos, or ask for a lower --error-rate to leave a margin."
