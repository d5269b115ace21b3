"""What each disease is, how to tell it from others, and what to do first."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict, RootModel

from leafcheck.errors import ModelError
from leafcheck.model.documents import read_document
from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import Classes, LeafClass
from leafcheck.taxonomy.labels import ClassInfo

_FILE_NAME = "guide.json"
EVERY_LANGUAGE = ""


class _Written(Schema):
    """A misspelt key would otherwise drop a person's advice in silence."""

    model_config = ConfigDict(extra="forbid")


class LookAlike(_Written):
    class_name: str | None = None
    """Null for a look-alike outside the classes."""
    name: str
    how_to_tell: str


class Source(_Written):
    title: str
    url: str


class Guide(_Written):
    """The built-in ones are model-written, and checked against excerpts of their sources.

    In a model folder's own, any text may be empty.
    """

    eppo_codes: list[str] = []
    """The EPPO Global Database's codes for the main organisms behind it, where confirmed."""
    cause: str = ""
    symptoms: str = ""
    tell_tale: str = ""
    """The most distinctive sign."""
    look_alikes: list[LookAlike] = []
    first_steps: list[str] = []
    sources: list[Source] = []


class GuidedClass(LeafClass):
    guide: Guide | None
    """Null for a healthy class, and for a disease that no guide describes."""


class _Entry(Guide):
    name: str = ""
    plant_name: str = ""


@dataclass(frozen=True)
class Wording:
    """What a model's classes are called in one language, and what is said of them."""

    classes: list[GuidedClass]
    names: dict[ClassInfo, str]
    plant_names: dict[str, str]  # by plant id


def read_wordings(classes: Classes, folder: Path) -> dict[str, Wording]:
    """By language. guide.sw.json lies over guide.json, and that over the built-in guide."""
    shared = [Path(__file__).with_name(_FILE_NAME), folder / _FILE_NAME]
    entries = [pair for path in shared if path.exists() for pair in _read(path, classes)]
    own = {path.suffixes[0][1:]: _read(path, classes) for path in folder.glob("guide.*.json")}
    own.setdefault(EVERY_LANGUAGE, [])
    return {code: _wording(classes, entries + further) for code, further in own.items()}


def _wording(classes: Classes, entries: list[tuple[ClassInfo, _Entry]]) -> Wording:
    guides = {
        info.class_name: Guide(**{key: getattr(entry, key) for key in Guide.model_fields})
        for info, entry in entries
        if entry.model_fields_set & set(Guide.model_fields)
    }
    return Wording(
        _guided(classes, guides),
        {info: entry.name for info, entry in entries if entry.name},
        {info.plant_id: entry.plant_name for info, entry in entries if entry.plant_name},
    )


def _guided(classes: Classes, guides: dict[str, Guide]) -> list[GuidedClass]:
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


def _read(path: Path, classes: Classes) -> list[tuple[ClassInfo, _Entry]]:
    entries = []
    for label, entry in read_document(RootModel[dict[str, _Entry]], path).root.items():
        if not (info := classes.find(label)):
            raise ModelError(f"{path} describes {label!r}, which is not one of the model's labels.")
        entries.append((info, entry))
    return entries
