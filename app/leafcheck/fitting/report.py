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
from leafcheck.fitting.evaluation import TITLES, Evaluation, formatted, source_groups
from leafcheck.fitting.labels import LAB_SOURCE, LabelledPhoto
from leafcheck.fitting.summary import summarised_group, summary
from leafcheck.images import read_photo, upright_picture
from leafcheck.model.labels import ClassInfo
from leafcheck.text.languages import ENGLISH, language
from leafcheck.text.names import title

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
            "label": _title(photos[row].shows),
            "predicted": _title(answers.classes.scored[answers.probabilities[row].argmax()]),
            "raw": raw[row],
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
    groups, known = source_groups([photo.source for photo in photos]), answers[answers.in_scope]
    places = {"field": "Field", LAB_SOURCE: "Lab"} if "field" in groups else {"all": "All"}
    return {
        "reliability": [
            charts.reliability(f"{place} photos", answers[rows], defaults[rows])
            for name, place in places.items()
            if (rows := groups[name] & answers.in_scope).any()
        ],
        "risk": charts.risk_coverage(known),
        "histograms": charts.histograms(known),
        "confusion": charts.confusion(known),
    }


def _title(info: ClassInfo) -> str:
    return title(info, language(ENGLISH)) if info.plant_id else info.name


def _thumbnail(path: Path) -> bytes:
    saved = io.BytesIO()
    upright_picture(read_photo(path), _THUMBNAIL_PX).save(saved, "JPEG")
    return saved.getvalue()


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
