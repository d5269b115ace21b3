"""A model's scores for symptoms, as the map and the outlines that every interface shows."""

import contourpy
import numpy as np

from leafcheck.confidence.scaling import Floats
from leafcheck.diagnosis.replies import SymptomMap

_OUTLINED_ABOVE = 0.5


def symptom_map_of(scores: Floats, box: tuple[float, float, float, float]) -> SymptomMap:
    cells = np.nan_to_num(scores).clip(0, 1).round(3)
    left, top, right, bottom = box
    # The outer cells reach to the box's edge, where outlines close.
    xs, ys = _places(left, right, cells.shape[1]), _places(top, bottom, cells.shape[0])
    contours = contourpy.contour_generator(xs, ys, np.pad(cells, 1, "edge"), quad_as_tri=True)
    areas, starts = contours.filled(_OUTLINED_ABOVE, 2)[:2]
    outlines = [
        ring.round(4).tolist()
        for area, ring_starts in zip(areas, starts, strict=True)
        for ring in np.split(np.asarray(area), np.asarray(ring_starts)[1:-1])
    ]
    return SymptomMap(box=box, cells=cells.tolist(), outlines=outlines)


def _places(start: float, end: float, count: int) -> Floats:
    """One edge, each cell's centre, and the other edge."""
    return np.array([start, *np.linspace(start, end, 2 * count + 1)[1::2], end])
