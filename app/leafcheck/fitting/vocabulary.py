"""Read a person's labels as a model's classes, or as new ones for it to learn."""

import re
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from leafcheck.errors import InputError
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import (
    FAMILIAR,
    KINDS,
    OTHER_DISEASE,
    OTHER_PLANT,
    SEPARATOR,
    ClassInfo,
    Spellings,
    describe,
    letters,
)

# The labels that name no plant, also in the review page's words.
KIND_SPELLINGS = {letters(kind.class_name): kind for kind in KINDS} | {
    "anotherplant": OTHER_PLANT,
    "anotherdisease": OTHER_DISEASE,
}
_LONGEST_LABEL = 120
_SHORTEST_CHECKED_PLANT = 5  # pea, pear and tea are each one letter from another


class Vocabulary:
    """Remembers each new label, so that its other spellings, and its typos, are recognised."""

    def __init__(self, classes: Classes, plant: str = "", *, grows: bool = False) -> None:
        """`plant` is that of labels which name none. Only one that `grows` takes new labels."""
        self.classes, self.plant, self.grows = classes, plant.strip(), grows
        self._spellings = FAMILIAR.known | KIND_SPELLINGS | Spellings(classes.scored).known

    def remember(self, class_names: Iterable[str]) -> None:
        """Takes labels that are in use already, however like each other they are."""
        for info in (describe(name) for name in class_names if SEPARATOR in name):
            as_titled = {letters(f"{info.name} on {info.plant_id}"): info}
            self._spellings = Spellings([info]).known | as_titled | self._spellings

    @property
    def plants(self) -> dict[str, str]:
        """Each plant's half of a class name, by its id."""
        named = (info for info in self._spellings.values() if info.plant_id)
        return {info.plant_id: info.class_name.split(SEPARATOR)[0] for info in named}

    def find(self, text: str) -> ClassInfo | None:
        found = self._spellings.get(letters(text))
        if self.plant:
            return found or self._spellings.get(letters(self.plant + text)) or FAMILIAR.find(text)
        return found or self.classes.find(text)

    def resolve(self, text: str) -> ClassInfo:
        if len(text) > _LONGEST_LABEL:
            raise InputError(f"A label may have {_LONGEST_LABEL} characters at most.")
        if known := self.find(text):
            return known
        if not self.grows:
            raise InputError(
                f"{self.classes.unknown_label(text)} Label a problem that the model doesn't know "
                "other_disease, and a crop other_plant, or add it with `leafcheck learn`."
            )
        self._refuse_typo(text, letters(text))
        info = self._described(*self._halves(text))
        if known := self.find(info.class_name):
            return known
        self._refuse_typo(text, letters(info.class_name))
        self.remember([info.class_name])
        return info

    def lacks_plant(self, text: str) -> bool:
        is_whole = SEPARATOR in text or letters(text) in self._spellings or FAMILIAR.find(text)
        return not (is_whole or self._split_at_plant(text, list(self.plants)))

    def _halves(self, text: str) -> tuple[str, str]:
        if SEPARATOR in text:
            plant, problem = text.split(SEPARATOR, 1)
            return plant, problem
        if self.plant:
            return self._split_at_plant(text, [self.plant]) or (self.plant, text)
        if halves := self._split_at_plant(text, list(self.plants)):
            return halves
        if len(self.classes.plant_ids) == 1:
            return self.classes.plant_ids[0], text
        raise InputError(
            f"{self.classes.unknown_label(text)} Write a new label as Plant___Problem or "
            "Plant___healthy."
        )

    @staticmethod
    def _split_at_plant(text: str, plants: list[str]) -> tuple[str, str] | None:
        for gap in re.finditer(r"[\W_]+(?=[^\W_])", text):
            if letters(text[: gap.start()]) in map(letters, plants):
                return text[: gap.start()], text[gap.end() :]
        return None

    def _described(self, plant: str, problem: str) -> ClassInfo:
        info = describe(f"{_tidy(plant)}{SEPARATOR}{_tidy(problem)}")
        plants = self.plants
        if info.plant_id not in plants and len(info.plant_id) >= _SHORTEST_CHECKED_PLANT:
            near = _one_typo_from(info.plant_id, list(plants))
            if near and len(near) >= _SHORTEST_CHECKED_PLANT:
                raise InputError(_typo_message(f"{plant}{SEPARATOR}{problem}", plants[near]))
        if not info.plant_id:
            return info
        ending = "healthy" if info.is_healthy else _tidy(problem)
        return describe(f"{plants.get(info.plant_id, _tidy(plant))}{SEPARATOR}{ending}")

    def _refuse_typo(self, text: str, spelling: str) -> None:
        if near := _one_typo_from(spelling, list(self._spellings)):
            raise InputError(_typo_message(text, self._spellings[near].class_name))


def resolve_label(text: str, classes: Classes) -> str:
    """The model's spelling of a label that it knows, or a tidy name for a new one."""
    return Vocabulary(classes, grows=True).resolve(text).class_name


def _tidy(half: str) -> str:
    """
    >>> _tidy(" =peacock  spot")
    'Peacock_spot'
    """
    printable = "".join(letter if letter.isprintable() else " " for letter in half)
    joined = "_".join(printable.replace("_", " ").split()).lstrip("=+-@'_")
    return joined[:1].upper() + joined[1:]


def _one_typo_from(spelling: str, known: list[str]) -> str | None:
    """A digit is no typo: race 1 and race 2 are different problems."""
    near = process.extract(spelling, known, scorer=OSA.distance, score_cutoff=1, limit=None)
    digits = re.findall(r"\d", spelling)
    return next((other for other, _, _ in near if re.findall(r"\d", other) == digits), None)


def _typo_message(text: str, known: str) -> str:
    return (
        f"The label {text!r} is one typo from {known}. Spell them alike or, if it is really "
        "something else, give it a name that differs more."
    )
