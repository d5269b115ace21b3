"""Read a label, however it is spelt, as a plant and a problem."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from leafcheck.errors import InputError
from leafcheck.taxonomy import plantvillage

SEPARATOR = "___"
_BETWEEN_WORDS = re.compile(rf"[\s{re.escape(string.punctuation)}\u2010-\u2027]+")
_FILLER_WORDS = ("with", "on", "and", "or", "plant")
_HEALTHY = re.compile("(?<!un)(?<!non)(?<!not)healthy")
_UNNAMED_DISEASE = "other-disease"


@dataclass(frozen=True)
class ClassInfo:
    """What a class is, wherever it stands in a model."""

    class_name: str
    plant_id: str  # empty for not_a_leaf, other_plant and other_disease
    disease_id: str | None
    name: str
    is_healthy: bool = False

    @property
    def is_named(self) -> bool:
        """False for a catch-all, such as other_plant or Tomato___other_disease."""
        return bool(self.plant_id) and self.disease_id != _UNNAMED_DISEASE


NOT_A_LEAF = ClassInfo("not_a_leaf", "", None, "Not a leaf")
OTHER_PLANT = ClassInfo("other_plant", "", None, "Other plant")
OTHER_DISEASE = ClassInfo("other_disease", "", _UNNAMED_DISEASE, "Other disease")
KINDS = (NOT_A_LEAF, OTHER_PLANT, OTHER_DISEASE)  # the ways of being out of scope


class Spellings:
    """Finds a class by name, whatever the letter case, punctuation and order of its halves."""

    def __init__(self, classes: Iterable[ClassInfo], only_plant: str | None = None) -> None:
        """The classes of `only_plant` are also found by their problem alone."""
        classes, meanings = list(classes), defaultdict(set)
        for info in classes:
            for spelling in _spellings(info, plant_is_optional=info.plant_id == only_plant):
                meanings[letters(spelling)].add(info)
        self.known = {key: found.pop() for key, found in meanings.items() if len(found) == 1}
        self.known |= {letters(info.class_name): info for info in classes}

    def find(self, label: str) -> ClassInfo | None:
        plain = "".join(word for word in _words(label) if word not in _FILLER_WORDS)
        return self.known.get(letters(label)) or self.known.get(plain)


def letters(text: str) -> str:
    return "".join(_words(text))


def describe(label: str, plant: str | None = None) -> ClassInfo:
    """The class that a model's label names. `plant` is that of a label which names none.

    >>> describe("Apple with Black Rot").class_name, describe("cbb", "Cassava").class_name
    ('Apple___Black_rot', 'Cassava___cbb')
    """
    label = label.strip()
    if known := FAMILIAR.find(label):
        return known
    if SEPARATOR in label:
        return _from_name(label)
    if not plant:
        raise InputError(
            f"The label {label!r} names no plant. Write it as Plant___Problem, or give the plant "
            'in manifest.json, as {"plant": "Cassava"}.'
        )
    return describe(f"{plant.strip()}{SEPARATOR}{label}")


def _words(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return [word for word in _BETWEEN_WORDS.split(folded) if word]


def _plant_id(plant: str) -> str:
    for plant_id, names in plantvillage.OTHER_PLANT_NAMES.items():
        if letters(plant) in map(letters, names):
            return plant_id
    return "-".join(_words(plant))


def _from_name(class_name: str) -> ClassInfo:
    plant, problem = class_name.split(SEPARATOR, 1)
    if not (_plant_id(plant) and letters(problem)):
        raise InputError(f"The label {class_name!r} needs a plant before ___ and a problem after.")
    if _HEALTHY.search(letters(problem)):
        return ClassInfo(class_name, _plant_id(plant), None, "Healthy", is_healthy=True)
    name = " ".join(problem.replace("_", " ").split())
    return ClassInfo(
        class_name, _plant_id(plant), "-".join(_words(problem)), name[0].upper() + name[1:]
    )


def _spellings(info: ClassInfo, *, plant_is_optional: bool) -> Iterator[str]:
    if not info.plant_id:
        yield from [plantvillage.BACKGROUND] if info == NOT_A_LEAF else []
        return
    plant, problem = info.class_name.split(SEPARATOR, 1)
    plants = (plant, info.plant_id, *plantvillage.OTHER_PLANT_NAMES.get(info.plant_id, ()))
    problems = [
        problem,
        info.name,
        *re.findall(r"\((.+)\)", problem),
        letters(problem).removeprefix(letters(info.plant_id)),  # Apple___Apple_scab
        *plantvillage.OTHER_DISEASE_NAMES.get((info.plant_id, info.disease_id), ()),
    ]
    for one, other in product(plants, problems):
        yield from (f"{one} {other}", f"{other} {one}")
    yield from (text for text in problems if plant_is_optional or info.plant_id in _words(text))


PLANTVILLAGE = tuple(
    ClassInfo(class_name, _plant_id(class_name.split(SEPARATOR)[0]), id_, name, id_ is None)
    for class_name, (id_, name) in plantvillage.CLASSES.items()
)
FAMILIAR = Spellings((*PLANTVILLAGE, *KINDS))
