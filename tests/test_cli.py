import csv
import json

import pytest
from PIL import ExifTags, Image

from tests.pictures import PICTURE
from tests.running import leafcheck


def test_identify_goes_on_past_an_unreadable_file(tmp_path, server):
    (tmp_path / "sub").mkdir()
    (tmp_path / "=1+1.jpg").write_bytes(b"text")
    (tmp_path / "sub" / "tab\there.jpg").write_bytes(PICTURE)
    result = leafcheck("identify", ".", "gone.jpg", "--format", "tsv", cwd=tmp_path)
    rows = [
        (row["path"], row["verdict"])
        for row in csv.DictReader(result.stdout.splitlines(), dialect="excel-tab")
    ]
    assert rows == [
        ("./=1+1.jpg", "error"),
        ("sub/tab\there.jpg", "uncertain"),
        ("gone.jpg", "error"),
    ]
    assert (result.returncode, result.stderr) == (1, "")

    result = leafcheck("identify", "sub", "--format", "jsonl", cwd=tmp_path)
    assert json.loads(result.stdout)["probabilities"] == pytest.approx(
        server.identify(PICTURE)["probabilities"], abs=1e-5
    )
    assert "sub/tab?here.jpg" in leafcheck("identify", "sub", cwd=tmp_path).stdout


@pytest.mark.parametrize("by_time", [False, True])
def test_series_order(tmp_path, photos, by_time):
    leaves = (
        photos("plantvillage", "Grape___healthy")[:2]
        + photos("plantvillage", "Grape___Black_rot")[:3]
    )
    for day, leaf in enumerate(leaves, 8):
        exif = Image.Exif()
        if by_time:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
                f"2026:06:{day:02} 09:00:00"
            )
        Image.open(leaf).save(
            tmp_path / f"day{20 - day if by_time else day}.jpg", exif=exif, quality=95
        )
    (tmp_path / "day13.CR2").touch()
    run = leafcheck("series", tmp_path)
    assert "Plant: grape\nDisease: Black rot\nOnset: Photo 3, day10.jpg" in run.stdout
    assert "day13.CR2" in run.stderr
