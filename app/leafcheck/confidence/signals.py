"""Named numbers about a photo, which a calibration may weigh. A model may add its own."""

from collections.abc import Mapping

import numpy as np

from leafcheck.confidence.scaling import Floats, log_odds, log_sum_exp, softmax
from leafcheck.taxonomy.classes import Classes

Signals = Mapping[str, Floats]
KIND_SIGNALS = ("notALeaf", "otherPlant", "otherDisease")  # in the order of KINDS


def with_derived_signals(logits: Floats, signals: Signals, classes: Classes) -> Signals:
    served = logits[..., : len(classes)]
    probabilities = softmax(served)
    # Only a plant with both kinds of class says anything about health by its class.
    has_both = classes.plant_has_healthy & classes.plant_has_disease
    comparable = probabilities[..., has_both].sum(axis=-1) + 1e-12
    diseased = probabilities[..., has_both & ~classes.is_healthy].sum(axis=-1) / comparable
    derived = {
        "diseaseOdds": comparable * log_odds(diseased, 1e-3),
        "classOdds": log_odds(probabilities.max(axis=-1), 1e-3),
        "plantOdds": log_odds((probabilities @ classes.plant_classes.T).max(axis=-1), 1e-3),
    }
    for kind in classes.kinds:
        own = logits[..., classes.scopes[1 + kind]]
        derived[KIND_SIGNALS[kind]] = log_sum_exp(own) - log_sum_exp(served)
    return {**derived, **signals}


def weighted(weights: Mapping[str, float], signals: Signals) -> Floats:
    zero = np.zeros_like(signals["classOdds"])
    return sum((weight * signals[name] for name, weight in weights.items()), zero)
