"""The evaluation as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader

from leafcheck.diagnosis.workers import printable
from leafcheck.fitting import charts
from leafcheck.fitting.dataset import Answers
from leafcheck.fitting.evaluation import TITLES, Evaluation, formatted, percent, source_groups
from leafcheck.fitting.labels import LAB_SOURCE, LabelledPhoto
from leafcheck.fitting.summary import in_words, summarised_group, summary
from leafcheck.images import read_photo, upright_picture

_MISTAKES_SHOWN = 24
_THUMBNAIL_PX = 180


def render_report(
    evaluation: Evaluation,
    answers: Answers,
    defaults: Answers,
    photos: Sequence[LabelledPhoto],
) -> str:
    raw = answers.raw
    surest_first = np.argsort(-raw)
    mistakes = [
        {
            "thumbnail": _data_url("image/jpeg", _thumbnail(photos[row].path)),
            "path": printable(Path(*photos[row].path.parts[-3:])),
            "label": in_words(photos[row].shows),
            "predicted": in_words(answers.classes.scored[answers.probabilities[row].argmax()]),
            "raw": percent(min(raw[row], 0.999)),
            "verdict": f"{answers.verdicts[row]}, {answers.confidence_labels[row]} confidence",
        }
        for row in surest_first[answers.mistaken[surest_first]][:_MISTAKES_SHOWN]
    ]
    template = Environment(
        loader=PackageLoader("leafcheck", "fitting"), autoescape=True
    ).get_template("report.html")
    return template.render(
        evaluation=evaluation,
        summary=list(summary(evaluation)),
        titles=TITLES,
        formatted=formatted,
        summarised=summarised_group(evaluation).name,
        charts=_charts(answers, defaults, photos) if answers.in_scope.any() else None,
        data_url=_data_url,
        mistakes=mistakes,
    )


def _charts(
    answers: Answers, defaults: Answers, photos: Sequence[LabelledPhoto]
) -> dict[str, object]:
    """Lab photos get a reliability chart, and stay out of the rest if there are others."""
    groups = source_groups([photo.source for photo in photos])
    places = {"field": "Field", LAB_SOURCE: "Lab"} if "field" in groups else {"all": "All"}
    covered = {
        f"{place} photos": rows
        for name, place in places.items()
        if (rows := groups[name] & answers.in_scope).any()
    }
    place, rows = next(iter(covered.items()))
    return {
        "reliability": [
            charts.reliability(title, answers[own], defaults[own]) for title, own in covered.items()
        ],
        "covers": f"{place} of covered leaves: {rows.sum()}.",
        "risk": charts.risk_coverage(answers[rows]),
        "histograms": charts.histograms(answers[rows]),
        "confusion": charts.confusion(answers[rows]),
    }


def _thumbnail(path: Path) -> bytes:
    saved = io.BytesIO()
    upright_picture(read_photo(path), _THUMBNAIL_PX).save(saved, "JPEG")
    return saved.getvalue()


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
