import numpy as np
import pytest
from mapie.classification import SplitConformalClassifier
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from leafcheck.confidence.entropy import adjusted_confidence
from leafcheck.confidence.params import CalibrationParams, LinearScore
from leafcheck.confidence.scaling import softmax
from leafcheck.fitting.calibration import calibrated, fitting_rows
from leafcheck.fitting.dataset import Dataset
from leafcheck.fitting.evaluation import figures
from leafcheck.fitting.scores import fit_temperature
from leafcheck.fitting.statistics import rate
from leafcheck.fitting.thresholds import choose_threshold, conformal_threshold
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
    fit = calibrated(DEFAULTS, simulated(3000, 2.5), "")
    fresh = figures(simulated(3000, 2.5, seed=1).answers(fit.params))
    assert not fit.notes
    assert fit.params.confidence_high >= 0.65
    assert fresh["diseaseNamesRight"].value > 0.945
    assert 1 - fresh["diseaseNamesRight"].high < fit.params.fitted_on[-1].error_rate < 0.08
    assert fresh["ece"].value < 0.03
    assert fresh["sickCalledHealthy"].value < 0.015
    assert fresh["setCoverage"].value == pytest.approx(0.9, abs=0.02)


def test_the_photos_that_test_fit_nothing_and_those_that_fit_test_nothing():
    data = simulated(900, 2.5)
    fitting, fit = fitting_rows(data.labels), calibrated(DEFAULTS, data, "")
    assert fit.params.temperature == fit_temperature(data[fitting], DEFAULTS)
    tested = data[~fitting].answers(fit.params)
    named = tested.high & tested.names_disease
    assert (fit.names.answers, fit.names.mistakes) == (named.sum(), (named & ~tested.right).sum())


def test_the_recorded_error_rate_holds_in_nine_samples_of_ten():
    """The whole procedure, against the true error rate of what it returns."""
    world, broken = simulated(6000, 2.5, seed=1000), []
    for seed in range(30):
        params = calibrated(DEFAULTS, simulated(240, 2.5, seed), "", 0.1).params
        p = softmax(world.logits, params.temperature)
        top = p.argmax(axis=1)
        named = ~CLASSES.is_healthy[top] & (
            adjusted_confidence(p, params) >= params.confidence_high
        )
        broken.append((top != world.labels)[named].mean() > params.fitted_on[-1].error_rate)
    assert np.mean(broken) <= 0.1


def test_figures_match_scikit_learns():
    data = simulated(1500, 1.5)
    p, ours = softmax(data.logits, 1.5), figures(data.answers(DEFAULTS))
    assert ours["macroF1"].value == pytest.approx(
        metrics.f1_score(data.labels, p.argmax(axis=1), average="macro")
    )
    assert ours["nll"].value == pytest.approx(metrics.log_loss(data.labels, p))
    assert ours["brier"].value == pytest.approx(metrics.brier_score_loss(data.labels, p))
    assert ours["top3"].value == pytest.approx(metrics.top_k_accuracy_score(data.labels, p, k=3))


def test_too_few_photos_change_nothing_and_record_no_error_rate():
    fit = calibrated(DEFAULTS, simulated(12, 1), "")
    (record,) = fit.params.fitted_on
    assert (record.fitted, record.error_rate, fit.params.calibrated) == ([], None, False)
    assert "Too few photos" in fit.notes[0]


def test_a_threshold_falls_only_on_proof():
    start = CalibrationParams(confidence_high=0.9, calibrated=True)
    for count, lowered in ((100, False), (1000, True)):
        logits = simulated(count, 1).logits
        fit = calibrated(start, Dataset(CLASSES, logits.argmax(axis=1), logits, {}), "")
        assert (fit.params.confidence_high < 0.9) == lowered


def test_signal_weights_change_only_on_request():
    data, rng = simulated(900, 1), np.random.default_rng(0)
    data.labels[:270] = np.repeat(
        [CLASSES.not_a_leaf, CLASSES.other_plant, CLASSES.other_disease], 90
    )
    data.signals.update(
        notALeaf=rng.normal(6 * (data.labels == CLASSES.not_a_leaf)), sick=rng.normal(4 * data.sick)
    )
    start = CalibrationParams(disease_score=LinearScore(weights={"sick": 1}))
    kept = calibrated(start, data, "").params
    assert (kept.scope_scores, kept.disease_score) == (None, start.disease_score)
    refitted = calibrated(start, data, "", refit_signals=True).params
    assert figures(data.answers(refitted))["nonLeavesRefused"].value > 0.9


@pytest.mark.parametrize("count", [60, 300, 1500])
@pytest.mark.parametrize("current", [0.65, 0.96])
def test_a_thresholds_bound_holds_wherever_it_stops(count, current):
    """An answer with score s is wrong with chance (1 − s) / 2, so from t, (1 − t) / 4 are."""
    rng, broken = np.random.default_rng(0), []
    for _ in range(400):
        scores = rng.uniform(0.5, 1, count)
        wrong = rng.random(count) < (1 - scores) / 2
        found = choose_threshold(scores, wrong, 0.05, current, 0.65)
        broken.append((1 - found.threshold) / 4 > found.bound)
        assert found.threshold >= current or found.bound <= 0.05
        assert found.mistakes < 4 or found.mistakes <= 0.05 * found.answers
    assert np.mean(broken) <= 0.1


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_intervals_match_scipys(hits):
    ours, theirs = rate(np.arange(20) < hits), binomtest(hits, 20).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-6)
