"""What /identify adds about each photo: its symptom map, preview and capture time."""

import base64
import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.models import colour_graph, colour_model, coloured
from tests.spots import SHAPES, SPOT, bounds, spotted

LABELS = ["Bean___Rust", "Bean___healthy"]


@pytest.mark.parametrize("manifest", [{}, {"crop": 0.875}], ids=["stretched", "cropped"])
def test_the_map_and_preview_line_up_with_the_upright_photo(start_server, tmp_path, manifest):
    server = start_server("--model", colour_model(tmp_path / "model", LABELS, **manifest))
    shapes = [shape for name, shape in SHAPES.items() if not (manifest and "long" in name)]
    files = [spotted(*shape) for shape in shapes]
    for photo in server.identify(*files, symptomMap="true", preview="true")["photos"]:
        left, top, right, bottom = photo["symptomMap"]["box"]
        within = bounds(np.array(photo["symptomMap"]["cells"]) >= 0.5)
        found = within * ([right - left, bottom - top] * 2) + [left, top] * 2
        assert found == pytest.approx(SPOT, abs=0.03)
        (outline,) = np.array(photo["symptomMap"]["outlines"])
        assert [*outline.min(0), *outline.max(0)] == pytest.approx(SPOT, abs=0.03)
        jpeg = base64.b64decode(photo["preview"].removeprefix("data:image/jpeg;base64,"))
        preview = np.asarray(Image.open(io.BytesIO(jpeg)))
        assert bounds(preview[..., 1] > 200) == pytest.approx(SPOT, abs=0.02)
    assert not {"symptomMap", "preview"} & set(server.identify(files[0])["photos"][0])


def test_a_model_with_no_map_and_a_photo_with_no_time_give_null(start_server, tmp_path):
    graph = colour_graph(2)
    graph.graph.output.pop()
    server = start_server("--model", colour_model(tmp_path / "model", LABELS, graph))
    exif, dated = Image.Exif(), io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:05:31 14:30:00"
    Image.new("RGB", (64, 64), "red").save(dated, "JPEG", exif=exif)
    photos = server.identify(coloured(0), dated.getvalue(), symptomMap="true")["photos"]
    assert [(photo["symptomMap"], photo["takenAt"]) for photo in photos] == [
        (None, None),
        (None, "2026-05-31T14:30:00"),
    ]
    assert "2026-05-31" not in server.log.read_text()
