"""The charts of the evaluation report, as SVG."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leafcheck.fitting.dataset import Answers
from leafcheck.fitting.statistics import BINS, calibration_error, confidence_bins
from leafcheck.taxonomy.classes import LeafClass

_GREEN, _RED, _GREY = "#2e7d4f", "#c0392b", "#8a8f98"
_HISTOGRAM_COLUMNS = 5
_NARROW_INCHES = (4.4, 4.4)  # still legible at a phone's width


def reliability(title: str, answers: Answers, defaults: Answers) -> bytes:
    """`defaults` are the same photos' answers under the default calibration."""
    figure = Figure(_NARROW_INCHES, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="black", linewidth=1)
    _reliability_curve(axes, defaults, "defaults", _GREY)
    _reliability_curve(axes, answers, "in force", _GREEN)
    axes.set(
        title=f"{title} (n = {len(answers.labels)})",
        xlabel="Confidence (raw)",
        ylabel="Share right",
    )
    axes.legend(loc="lower right")
    return _svg(figure)


def risk_coverage(answers: Answers) -> bytes:
    figure = Figure(_NARROW_INCHES, layout="constrained")
    axes, answered = figure.subplots(), np.arange(1, len(answers.labels) + 1)
    risk = (~answers.right[np.argsort(-answers.raw)]).cumsum() / answered
    axes.plot(answered / answered[-1], risk, color=_GREEN)
    axes.set(
        xlabel="Coverage: share answered, surest first", ylabel="Risk: share wrong", xlim=(0, 1)
    )
    return _svg(figure)


def histograms(answers: Answers) -> bytes:
    present = np.unique(answers.labels)
    rows = -(-len(present) // _HISTOGRAM_COLUMNS)
    figure = Figure((12, 1.5 * rows))
    figure.subplots_adjust(0.03, 0.2 / rows, 0.99, 1 - 0.2 / rows, 0.2, 0.65)
    for position, label in enumerate(present, 1):
        axes, own = (
            figure.add_subplot(rows, _HISTOGRAM_COLUMNS, position),
            answers[answers.labels == label],
        )
        everything, right = (
            np.bincount(confidence_bins(raw), minlength=BINS)
            for raw in (own.raw, own.raw[own.right])
        )
        axes.stairs(everything, np.linspace(0, 1, BINS + 1), fill=True, color=_RED)
        axes.stairs(right, np.linspace(0, 1, BINS + 1), fill=True, color=_GREEN)
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], yticks=[everything.max()])
        axes.set_title(_short_name(answers.classes[label]), fontsize=9)
        axes.tick_params(labelsize=8)
    return _svg(figure)


def confusion(answers: Answers) -> bytes:
    predicted = answers.probabilities.argmax(axis=1)
    present = np.union1d(answers.labels, predicted)
    counts = np.zeros((len(present),) * 2, int)
    np.add.at(
        counts, (np.searchsorted(present, answers.labels), np.searchsorted(present, predicted)), 1
    )
    figure = Figure((3.5 + 0.22 * len(present),) * 2, layout="constrained")
    axes, shares = figure.subplots(), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Greens", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", fontsize=7, color=ink)
    names = [_short_name(answers.classes[label]) for label in present]
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.set(xlabel="Predicted", ylabel="Labelled")
    return _svg(figure)


def _reliability_curve(axes: Axes, answers: Answers, name: str, colour: str) -> None:
    bins = confidence_bins(answers.raw)
    filled = [bins == index for index in np.unique(bins)]
    said, right = (
        [column[rows].mean() for rows in filled] for column in (answers.raw, answers.right)
    )
    error = calibration_error(answers.raw, answers.right)
    axes.plot(said, right, color=colour, label=f"{name}, ECE {error:.3f}")
    axes.scatter(said, right, [8 + 300 * rows.mean() for rows in filled], colour)


def _short_name(leaf: LeafClass) -> str:
    return f"{leaf.plant_id}: {leaf.name}"


def _svg(figure: Figure) -> bytes:
    saved = io.BytesIO()
    figure.savefig(saved, format="svg", metadata={"Date": None})
    return saved.getvalue()
