"""What each disease is, how to tell it from others, and what to do first."""

from pathlib import Path

from pydantic import RootModel

from leafcheck.errors import ModelError
from leafcheck.model.classes import Classes, LeafClass
from leafcheck.model.documents import read_document
from leafcheck.schema import Schema

_FILE_NAME = "guide.json"


class LookAlike(Schema):
    class_name: str | None = None
    """Null for a look-alike outside the classes."""
    name: str
    how_to_tell: str


class Source(Schema):
    title: str
    url: str


class Guide(Schema):
    """Model-written, with its main facts checked against excerpts of its sources."""

    eppo_codes: list[str] = []
    """The EPPO Global Database's codes for the main organisms behind it, where confirmed."""
    cause: str
    symptoms: str
    tell_tale: str
    """The most distinctive sign."""
    look_alikes: list[LookAlike] = []
    first_steps: list[str] = []
    sources: list[Source] = []


class GuidedClass(LeafClass):
    guide: Guide | None
    """Null for a healthy class, and for a disease that no guide describes."""


def guided_classes(classes: Classes, folder: Path) -> list[GuidedClass]:
    """The model folder's own entries, over those for PlantVillage's diseases."""
    guides = _read(Path(__file__).with_name(_FILE_NAME), classes)
    if (folder / _FILE_NAME).exists():
        guides |= _read(folder / _FILE_NAME, classes)
    served = {leaf.class_name: leaf for leaf in classes.served}
    guides = {name: guides[name] for name in served if name in guides}

    look_alikes = {name: list(guide.look_alikes) for name, guide in guides.items()}
    # A file describes each pair once, under either disease.
    for name, guide in guides.items():
        own = {"class_name": name, "name": f"{served[name].name} on {served[name].plant_id}"}
        for other in guide.look_alikes:
            if other.class_name in look_alikes:
                look_alikes[other.class_name].append(other.model_copy(update=own))
    for name, others in look_alikes.items():
        linked = [
            other if other.class_name in served else other.model_copy(update={"class_name": None})
            for other in others
        ]
        guides[name] = guides[name].model_copy(update={"look_alikes": linked})
    return [GuidedClass(**dict(leaf), guide=guides.get(name)) for name, leaf in served.items()]


def _read(path: Path, classes: Classes) -> dict[str, Guide]:
    guides = {}
    for label, guide in read_document(RootModel[dict[str, Guide]], path).root.items():
        if not (info := classes.find(label)):
            raise ModelError(f"{path} describes {label!r}, which is not one of the model's labels.")
        guides[info.class_name] = guide
    return guides
