import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mapie.classification import SplitConformalClassifier
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from app.confidence.params import CalibrationParams, LinearScore
from app.confidence.scaling import softmax
from app.fitting.calibration import Fitter
from app.fitting.dataset import Dataset
from app.fitting.evaluation import figures
from app.fitting.scores import fit_temperature
from app.fitting.thresholds import conformal_threshold, lowest_safe_threshold
from tests.models import CLASSES

DEFAULTS = CalibrationParams()


def simulated(count, temperature, seed=0):
    """Labels drawn from softmax(logits / temperature), so that temperature is the right one."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 7 * temperature, (count, 38))
    return Dataset(
        CLASSES, (logits / temperature + rng.gumbel(size=logits.shape)).argmax(axis=1), logits, {}
    )


class Passthrough(ClassifierMixin, BaseEstimator):
    classes_ = np.arange(38)

    def fit(self, logits, labels):
        return self

    def __sklearn_is_fitted__(self):
        return True

    def decision_function(self, logits):
        return logits

    def predict_proba(self, logits):
        return softmax(logits)

    def predict(self, logits):
        return logits.argmax(axis=1)


@pytest.mark.parametrize("temperature", [0.5, 2.5])
def test_the_temperature_matches_scikit_learns(temperature):
    data = simulated(2000, temperature)
    theirs = CalibratedClassifierCV(FrozenEstimator(Passthrough()), method="temperature").fit(
        data.logits, data.labels
    )
    ours = fit_temperature(data, DEFAULTS)
    assert softmax(data.logits, ours) == pytest.approx(theirs.predict_proba(data.logits), abs=1e-3)
    assert ours == pytest.approx(temperature, rel=0.1)


def test_the_sets_match_mapies():
    data, fresh = simulated(999, 1), simulated(2000, 1, seed=1)
    mapie = SplitConformalClassifier(
        Passthrough(), confidence_level=0.9, conformity_score="lac", prefit=True
    )
    theirs = mapie.conformalize(data.logits, data.labels).predict_set(fresh.logits)[1][..., 0]
    ours = softmax(fresh.logits) >= conformal_threshold(
        softmax(data.logits)[np.arange(999), data.labels]
    )
    assert (ours == theirs).all(axis=1).mean() > 0.99


def test_a_fit_keeps_its_promises_on_fresh_photos():
    changes, notes = Fitter(DEFAULTS, 0.05).fit(simulated(3000, 2.5))
    fresh = figures(simulated(3000, 2.5, seed=1).answers(DEFAULTS.model_copy(update=changes)))
    assert not notes
    assert changes["confidence_high_healthy"] >= changes["confidence_high"] >= 0.65
    assert changes["confidence_medium"] >= 0.35
    assert fresh["highRight"].value > 0.935
    assert fresh["ece"].value < 0.03
    assert fresh["sickCalledHealthy"].value < 0.015
    assert fresh["setCoverage"].value == pytest.approx(0.9, abs=0.02)


def test_figures_match_scikit_learns():
    data = simulated(1500, 1.5)
    p, ours = softmax(data.logits, 1.5), figures(data.answers(DEFAULTS))
    assert ours["macroF1"].value == pytest.approx(
        metrics.f1_score(data.labels, p.argmax(axis=1), average="macro")
    )
    assert ours["nll"].value == pytest.approx(metrics.log_loss(data.labels, p))
    assert ours["brier"].value == pytest.approx(metrics.brier_score_loss(data.labels, p))
    assert ours["top3"].value == pytest.approx(metrics.top_k_accuracy_score(data.labels, p, k=3))


def test_too_few_photos_change_nothing():
    changes, notes = Fitter(DEFAULTS, 0.05).fit(simulated(12, 1))
    assert changes == {}
    assert "Too few photos" in notes[0]


def test_without_mistakes_nothing_gets_bolder():
    logits, start = simulated(200, 1).logits, CalibrationParams(confidence_high=0.8)
    changes, notes = Fitter(start, 0.05).fit(Dataset(CLASSES, logits.argmax(axis=1), logits, {}))
    assert (changes["temperature"], changes["confidence_high"], changes["plausible_threshold"]) == (
        1.5,
        0.8,
        0.1,
    )
    assert "Too few mistakes" in notes[0]


def test_signal_weights_change_only_on_request():
    data, rng = simulated(600, 1), np.random.default_rng(0)
    data.labels[:120] = np.repeat(
        [CLASSES.not_a_leaf, CLASSES.other_plant, CLASSES.other_disease], 40
    )
    data.signals.update(
        notALeaf=rng.normal(6 * (data.labels == CLASSES.not_a_leaf)), sick=rng.normal(4 * data.sick)
    )
    start = CalibrationParams(disease_score=LinearScore(weights={"sick": 1}))
    assert not {"scope_scores", "disease_score"} & set(Fitter(start, 0.05).fit(data)[0])
    changes, _ = Fitter(start, 0.05, refit_signals=True).fit(data)
    assert figures(data.answers(start.model_copy(update=changes)))["nonLeavesRefused"].value > 0.9


@given(
    st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=40),
    st.floats(0.05, 0.5),
)
def test_a_threshold_meets_its_error_rate(answers, error_rate):
    scores, wrong = map(np.array, zip(*answers, strict=True))
    safe = [
        at
        for at in [0.3, *scores]
        if at >= 0.3 and (wrong[scores >= at].sum() + 1) / ((scores >= at).sum() + 1) <= error_rate
    ]
    assert lowest_safe_threshold(scores, wrong, error_rate, 0.3) == min(safe, default=None)
