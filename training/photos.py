"""List the labelled photos."""

import csv
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from leafcheck.images import decode_photo
from leafcheck.taxonomy.labels import describe


@dataclass(frozen=True)
class Photo:
    path: Path
    split: str
    source: str
    label: str
    group: str = ""
    detail: str = ""  # the outside class that an out-of-scope photo shows, where it is known

    def load(self, size_px: int) -> Image.Image:
        """Through the service's own decoder, so that training sees what serving will."""
        return Image.fromarray(decode_photo(self.path.read_bytes(), size_px))


def prepared_photos(folder: Path) -> list[Photo]:
    with (folder / "photos.csv").open(encoding="utf-8-sig", newline="") as table:
        return [
            Photo(
                folder / row["path"],
                row["split"],
                row["source"],
                describe(row["label"]).class_name,
                row["group"],
                row.get("detail") or "",
            )
            for row in csv.DictReader(table)
        ]
