"""What `leafcheck series` prints for one folder, from its photos' results in their order."""

import json
from posixpath import basename

from leafcheck.cli.terminal import plain
from leafcheck.diagnosis.folders import FolderSeries
from leafcheck.diagnosis.frames import EarlierResult, frames_of
from leafcheck.diagnosis.series import Findings
from leafcheck.diagnosis.sightings import sightings_of
from leafcheck.taxonomy.classes import Classes
from leafcheck.text.cells import number_cell


def as_json(scored: FolderSeries, results: list[EarlierResult], classes: Classes) -> str:
    """The reply of /series, with the folder's own fields."""
    fields = scored.model_dump(mode="json")
    frames = [frame.model_dump() for frame in frames_of(results, classes)]
    series = {"frames": frames, **(fields.pop("findings") or {})}
    return json.dumps(series | fields | {"needsReview": bool(scored.flags)})


def in_words(scored: FolderSeries, results: list[EarlierResult], classes: Classes) -> str:
    lines = [f"{scored.folder}, ordered by {scored.order.replace('_', ' ')}"]
    for index, one in enumerate(sightings_of(results, classes)):
        sure = number_cell(one.confidence, 2)
        lines.append(
            f"{index + 1:>4}  {one.verdict:<10}{sure}  {_file(scored, index)}  {one.finding}"
        )
    if scored.findings:
        lines += _findings(scored, scored.findings)
    lines.append(f"Needs review: {'yes' if scored.flags else 'no'}")
    lines += [f"  {warning}" for warning in scored.warnings]
    return "".join(f"{plain(line)}\n" for line in lines)


def _findings(scored: FolderSeries, findings: Findings) -> list[str]:
    def photo(index: int) -> str:
        return f"Photo {index + 1}, {_file(scored, index)}"

    lines = [
        f"Photos {run.start + 1} to {run.end + 1}: "
        f"{run.class_name} ({number_cell(run.confidence, 2)})"
        for run in findings.segments
    ]
    facts = {"Plant": findings.plant, "Disease": findings.disease, "Onset": "none"}
    if onset := findings.onset:
        sure = "at the edge" if onset.at_edge else f"confidence {number_cell(onset.confidence, 2)}"
        facts["Onset"] = f"{photo(onset.index)}, {sure}"
    later = {"Recovery": findings.recovery, "Relapse": findings.relapse}
    facts |= {name: photo(index) for name, index in later.items() if index}
    facts["Model confidence"] = number_cell(findings.model_confidence, 2)
    return lines + [f"{name}: {fact}" for name, fact in facts.items() if fact]


def _file(scored: FolderSeries, index: int) -> str:
    photo = scored.photos[index]
    return basename(photo.path) + (f", {photo.taken_at}" if photo.taken_at else "")
