"""The evaluation as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader

from app.diagnosis.workers import printable
from app.fitting import charts
from app.fitting.dataset import Answers
from app.fitting.evaluation import TITLES, Evaluation, formatted, source_groups
from app.fitting.labels import LAB_SOURCE, LabelledPhoto
from app.fitting.summary import summary
from app.images import read_photo, upright_picture

_MISTAKES_SHOWN = 24
_THUMBNAIL_PX = 180


def render_report(
    evaluation: Evaluation,
    answers: Answers,
    defaults: Answers,
    photos: Sequence[LabelledPhoto],
) -> str:
    groups, known = source_groups([photo.source for photo in photos]), answers[answers.in_scope]
    names = (LAB_SOURCE, "field") if "field" in groups else ("all",)
    panels = {name: groups[name] & answers.in_scope for name in names}
    drawn = {}
    if answers.in_scope.any():
        drawn = {
            "Reliability": charts.reliability(
                {
                    name: (answers[rows], defaults[rows])
                    for name, rows in panels.items()
                    if rows.any()
                }
            ),
            "Risk against coverage": charts.risk_coverage(known),
            "Confidence by class (green is right, red is wrong)": charts.histograms(known),
            "Confusion matrix": charts.confusion(known),
        }
    raw = answers.raw
    surest_first = np.argsort(-raw)
    mistakes = [
        {
            "thumbnail": _data_url("image/jpeg", _thumbnail(photos[row].path)),
            "path": printable(Path(*photos[row].path.parts[-3:])),
            "label": photos[row].shows.class_name,
            "predicted": answers.classes.labels[answers.probabilities[row].argmax()],
            "raw": raw[row],
        }
        for row in surest_first[answers.mistaken[surest_first]][:_MISTAKES_SHOWN]
    ]
    template = Environment(loader=PackageLoader("app", "fitting"), autoescape=True).get_template(
        "report.html"
    )
    return template.render(
        evaluation=evaluation,
        summary=list(summary(evaluation)),
        titles=TITLES,
        formatted=formatted,
        charts={title: _data_url("image/svg+xml", svg) for title, svg in drawn.items()},
        mistakes=mistakes,
    )


def _thumbnail(path: Path) -> bytes:
    saved = io.BytesIO()
    upright_picture(read_photo(path), _THUMBNAIL_PX).save(saved, "JPEG")
    return saved.getvalue()


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
