"""Find the photo at which a disease first shows."""

import math

import numpy as np

from leafcheck.confidence.params import OnsetRule, SeriesParams
from leafcheck.confidence.scaling import Floats, softmax
from leafcheck.schema import Schema

# Once a plant has been sick, the chance that it looks otherwise in the next photo: it may recover
# or relapse, and the next leaf may be a clean one.
_CHANGE = 1 / 3


class Onset(Schema):
    index: int
    """The first diseased photo, from 0."""
    confidence: float
    """Read from `focus`, `ratio` and `peak` by the rule in force."""
    focus: float
    """The share of the curve's mass within `window` photos of the onset."""
    ratio: float
    """1 − (the tallest other local maximum outside the window) / `peak`."""
    peak: float
    """The curve at `index`."""
    at_edge: bool
    """The curve is highest at the first or last usable photo: the onset may lie outside them."""
    curve: list[float]
    """For each photo, the belief that the disease first shows there. It sums to 1 − P(never)."""


def onset_curve(disease_probabilities: Floats, frame_error_rate: float, count: int) -> Floats:
    """The posterior of the first diseased photo among `count`, given the first few or all of them.

    Beforehand, "never" is as likely as all the photos together. A photo at 0.5 is no evidence.
    """
    tempered = 0.5 + (1 - 2 * frame_error_rate) * (disease_probabilities - 0.5)
    # From the last photo back: the log-odds of those from here on, against all being healthy.
    if_sick, if_recovered, starts = 0.0, 0.0, []
    for log_odds in np.log(tempered / (1 - tempered))[::-1].tolist():
        starts.append(log_odds + if_sick)
        if_sick = _log_mean(starts[-1], if_recovered, 1 - _CHANGE)
        if_recovered = _log_mean(starts[-1], if_recovered, _CHANGE)
    curve = softmax(np.array([*reversed(starts), math.log(count)]))[:-1]
    return np.pad(curve, (0, count - len(curve)))


def _log_mean(first: float, second: float, share_of_first: float) -> float:
    top = max(first, second)
    return top + math.log(
        share_of_first * math.exp(first - top) + (1 - share_of_first) * math.exp(second - top)
    )


def read_onset(curve: Floats, params: SeriesParams) -> Onset:
    maxima = _local_maxima(curve)
    index = max((at for at in maxima if 0 < at < len(curve) - 1), key=curve.item, default=None)
    edge = 0 if curve[0] >= curve[-1] else len(curve) - 1
    if index is None or curve[edge] > curve[index]:
        return Onset(
            index=edge,
            confidence=0,
            focus=0,
            ratio=0,
            peak=curve[edge],
            at_edge=True,
            curve=curve.tolist(),
        )

    peak = curve[index]
    focus = min(
        1.0, curve[max(0, index - params.window) : index + params.window + 1].sum() / curve.sum()
    )
    ratio = (
        1 - max((curve[at] for at in maxima if abs(at - index) > params.window), default=0) / peak
    )
    confidence = {
        OnsetRule.PRODUCT: focus * ratio,
        OnsetRule.RATIO: ratio,
        OnsetRule.FOCUS: focus,
        OnsetRule.PEAK: peak,
        OnsetRule.CUSTOM: ratio * (params.alpha + (1 - params.alpha) * focus),
    }[params.rule]
    return Onset(
        index=index,
        confidence=confidence,
        focus=focus,
        ratio=ratio,
        peak=peak,
        at_edge=False,
        curve=curve.tolist(),
    )


def _local_maxima(curve: Floats) -> list[int]:
    """Edges included. A flat top counts once, at its end: the photos before gave no evidence."""
    ends = np.flatnonzero(np.diff(curve, append=-1))
    heights = np.pad(curve[ends], 1, constant_values=-1)
    maxima: list[int] = ends[
        (heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:])
    ].tolist()
    return maxima
