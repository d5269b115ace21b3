import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mapie.classification import SplitConformalClassifier
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from leafcheck.confidence.params import CalibrationParams, LinearScore
from leafcheck.confidence.scaling import softmax
from leafcheck.fitting.calibration import Adaptation
from leafcheck.fitting.dataset import Dataset
from leafcheck.fitting.evaluation import figures
from leafcheck.fitting.scores import fit_temperature
from leafcheck.fitting.statistics import rate
from leafcheck.fitting.thresholds import (
    conformal_threshold,
    lowest_unrefuted_threshold,
    quantile_interval,
    safe_threshold,
)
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
    fit = Adaptation(DEFAULTS, simulated(3000, 2.5)).fit()
    fresh = figures(simulated(3000, 2.5, seed=1).answers(fit.params))
    assert not fit.notes
    assert fit.params.confidence_high >= 0.65
    assert fit.params.confidence_medium >= 0.35
    assert fresh["highRight"].value > 0.945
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
    fit = Adaptation(DEFAULTS, simulated(12, 1)).fit()
    assert fit.changes == {}
    assert "Too few photos" in fit.notes[0]


def test_without_mistakes_nothing_gets_bolder():
    logits, start = simulated(200, 1).logits, CalibrationParams(confidence_high=0.8)
    fit = Adaptation(start, Dataset(CLASSES, logits.argmax(axis=1), logits, {})).fit()
    assert fit.changes == {}
    assert "Too few mistakes" in fit.notes[0]


def test_signal_weights_change_only_on_request():
    data, rng = simulated(600, 1), np.random.default_rng(0)
    data.labels[:120] = np.repeat(
        [CLASSES.not_a_leaf, CLASSES.other_plant, CLASSES.other_disease], 40
    )
    data.signals.update(
        notALeaf=rng.normal(6 * (data.labels == CLASSES.not_a_leaf)), sick=rng.normal(4 * data.sick)
    )
    start = CalibrationParams(disease_score=LinearScore(weights={"sick": 1}))
    assert not {"scope_scores", "disease_score"} & set(Adaptation(start, data).fit().changes)
    refitted = Adaptation(start, data).fit(refit_signals=True).params
    assert figures(data.answers(refitted))["nonLeavesRefused"].value > 0.9


@pytest.mark.parametrize("count", [100, 300, 1500])
def test_a_safe_threshold_keeps_its_guarantee(count):
    """An answer with score s is wrong with chance (1 − s) / 5, so 5% are from a threshold of ½."""
    rng, found = np.random.default_rng(0), []
    for _ in range(1000):
        scores = rng.random(count)
        found.append(safe_threshold(scores, rng.random(count) < (1 - scores) / 5, 0.05) or 1)
    assert np.mean(np.array(found) < 0.5) <= 0.1
    assert count < 1500 or np.median(found) < 0.75


def test_a_safe_threshold_is_seldom_found_where_none_is():
    rng = np.random.default_rng(0)
    found = [safe_threshold(rng.random(600), rng.random(600) < 0.051, 0.05) for _ in range(1000)]
    assert np.mean([threshold is not None for threshold in found]) <= 0.1


@given(
    st.lists(st.tuples(st.floats(0, 0.99).map(lambda x: round(x, 2)), st.booleans()), max_size=40),
    st.floats(0.05, 0.5),
)
def test_a_threshold_rises_only_until_it_is_no_longer_refuted(answers, error_rate):
    scores, wrong = np.array(answers).reshape(-1, 2).T

    def stands(at):
        passed = wrong[scores >= at]
        return not len(passed) or (
            binomtest(int(passed.sum()), len(passed), error_rate, "greater").pvalue >= 0.05
        )

    expected = min(at for at in [0.3, *(scores + 1e-6)] if at >= 0.3 and stands(at))
    assert lowest_unrefuted_threshold(scores, wrong > 0, error_rate, 0.3, 0.95) == expected


def test_a_quantiles_bounds_hold():
    rng = np.random.default_rng(0)
    low, high = np.transpose([quantile_interval(rng.random(80), 0.1, 0.9) for _ in range(1000)])
    assert 0.02 < (low > 0.1).mean() <= 0.1
    assert 0.02 < (high < 0.1).mean() <= 0.1


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_intervals_match_scipys(hits):
    ours, theirs = rate(np.arange(20) < hits), binomtest(hits, 20).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-6)
