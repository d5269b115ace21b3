"""The evaluation as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image

from app.confidence.params import CalibrationParams
from app.diagnosis.workers import printable
from app.fitting import charts
from app.fitting.dataset import Dataset
from app.fitting.evaluation import TITLES, Evaluation, formatted, source_groups
from app.fitting.labels import LAB_SOURCE, LabelledPhoto
from app.images import decode_photo, read_photo

_MISTAKES_SHOWN = 24
_THUMBNAIL_PX = 180


def render_report(
    evaluation: Evaluation,
    data: Dataset,
    photos: Sequence[LabelledPhoto],
    params: CalibrationParams,
) -> str:
    answers, defaults = data.answers(params), data.answers(CalibrationParams())
    groups, known = source_groups([photo.source for photo in photos]), answers[answers.in_scope]
    names = (LAB_SOURCE, "field") if "field" in groups else ("all",)
    panels = {name: groups[name] & data.in_scope for name in names}
    drawn = {}
    if data.in_scope.any():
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
    surest_first = np.argsort(-answers.raw)
    mistakes = [
        {
            "thumbnail": _data_url("image/jpeg", _thumbnail(photos[row].path)),
            "path": printable(Path(*photos[row].path.parts[-3:])),
            "label": data.classes.labels[photos[row].label],
            "predicted": data.classes.labels[answers.probabilities[row].argmax()],
            "raw": answers.raw[row],
        }
        for row in surest_first[~answers.right[surest_first]][:_MISTAKES_SHOWN]
    ]
    template = Environment(loader=PackageLoader("app", "fitting"), autoescape=True).get_template(
        "report.html"
    )
    return template.render(
        evaluation=evaluation,
        titles=TITLES,
        formatted=formatted,
        charts={title: _data_url("image/svg+xml", svg) for title, svg in drawn.items()},
        mistakes=mistakes,
    )


def _thumbnail(path: Path) -> bytes:
    saved = io.BytesIO()
    Image.fromarray(decode_photo(read_photo(path), _THUMBNAIL_PX)).save(saved, "JPEG")
    return saved.getvalue()


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
