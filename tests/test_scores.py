"""`calibrate` and `fit_calibration`, for scores that some other program saved."""

import numpy as np
import pytest
from scipy.special import entr, softmax

from leafcheck.errors import InputError
from leafcheck.scores import calibrate, fit_calibration


@pytest.mark.parametrize("count", [2, 5, 38])
def test_logits_or_probabilities_in_one_row_or_many(count):
    logits = np.random.default_rng(0).normal(0, 4, (20, count))
    many, p = calibrate(logits), softmax(logits / 1.5, axis=1)
    nats = entr(p).sum(axis=1)
    assert many.adjusted == pytest.approx(0.7 * p.max(axis=1) + 0.3 * (1 - nats / np.log(count)))
    assert many.class_index.tolist() == logits.argmax(axis=1).tolist()
    one = calibrate(softmax(logits[3]).tolist())
    assert (one.raw, one.entropy) == pytest.approx((p[3].max(), nats[3]))
    assert (one.label, one.class_index) == (many[3].label, many.class_index[3])


def test_class_names_say_which_column_is_healthy_and_keep_their_order():
    names, row = ["Tomato___healthy", "Apple___Apple_scab", "rust"], [3.3, 0, 0]
    assert calibrate(row).label == "high"
    named = calibrate(row, class_names=names)
    assert (named.label, named.class_index) == ("medium", 0)


def test_a_fit_finds_the_temperature():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 12, (1500, 6))
    labels = (logits / 3 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    params = fit_calibration(logits, labels)
    found = calibrate(logits, params)
    assert params.temperature == pytest.approx(3, rel=0.15)
    assert (found.class_index == labels)[found.label == "high"].mean() > 0.94


@pytest.mark.parametrize("scores", [[], [1], [[1, 2], [3]], [1, np.nan], np.ones((2, 2, 2)), "a"])
def test_bad_scores_are_named(scores):
    with pytest.raises(InputError, match="The scores"):
        calibrate(scores)


@pytest.mark.parametrize(
    ("labels", "cause"), [([0], "one label"), ([0, 2], "one label"), ([0, 1], "Too few photos")]
)
def test_bad_labels_are_named(labels, cause):
    with pytest.raises(InputError, match=cause):
        fit_calibration([[1, 2], [3, 4]], labels)
