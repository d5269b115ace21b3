from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import CalibrationFile, ModelFolder, PlantId, SummaryFormat, settings_with
from app.cli.terminal import note, plain, with_progress
from app.diagnosis.series import EarlierResult, Series, score_series
from app.diagnosis.workers import Workers
from app.errors import InputError, PhotoError
from app.images import capture_time, find_photos


def series(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    output: Annotated[SummaryFormat, typer.Option("--format")] = SummaryFormat.TABLE,
    plant: PlantId = "",
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Follow one plant through a folder of photos, ordered by capture time, else by name."""
    paths = _in_order(folder)
    workers = Workers(settings_with(model=model, calibration=calibration))
    hint, results = workers.pipeline.classes.plant_index(plant), []
    for path, result in with_progress(workers.observe_files(paths), len(paths)):
        if isinstance(result, PhotoError):
            raise InputError(f"{path} {result}.")
        results.append(EarlierResult.of(workers.pipeline.diagnose([result], hint)))
    scored = score_series(results, workers.pipeline.params, workers.pipeline.classes)
    print(scored.model_dump_json() if output is SummaryFormat.JSON else _summary(scored))


def _in_order(folder: Path) -> list[Path]:
    paths = list(find_photos(folder))
    if not paths:
        raise InputError(f"No photos were found in {folder}.")
    times = {path: taken for path in paths if (taken := capture_time(path))}
    if len(times) == len(paths):
        return sorted(paths, key=times.__getitem__)
    if times:
        note(f"Ordered by name: {len(paths) - len(times)} of the photos have no capture time.")
    return paths


def _summary(scored: Series) -> str:
    lines = [
        f"{index:>4}  {frame.verdict:<10}{frame.entropy_confidence:.2f}  {plain(frame.filename)}  "
        f"{frame.prediction.class_name}"
        for index, frame in enumerate(scored.frames)
    ]
    lines += [
        f"Photos {segment.start} to {segment.end}: {segment.class_name} ({segment.confidence:.2f})"
        for segment in scored.segments
    ]
    if onset := scored.onset:
        sure = (
            "at the edge, so perhaps outside the series"
            if onset.at_edge
            else f"confidence {onset.confidence:.2f}"
        )
        lines.append(f"Onset: photo {onset.index}, {sure}")
    else:
        lines.append("Onset: none")
    lines.append(f"Model confidence: {scored.model_confidence:.2f}")
    lines.append(f"Needs review: {'yes' if scored.needs_review else 'no'}")
    return "\n".join(lines)
