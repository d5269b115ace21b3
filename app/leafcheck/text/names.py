"""Classes and their guide in a grower's language. A class that no catalogue has keeps its name."""

from collections.abc import Iterator, Sequence

from leafcheck.model.guide import Guide, GuidedClass
from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import LeafClass
from leafcheck.taxonomy.labels import ClassInfo
from leafcheck.text.languages import Language, _

# The catalogues' contexts. A problem's is its plant's id: "Black rot" is another disease, with
# another local name, on each plant.
PLANT, GUIDE = "plant", "guide"


class PlantName(Schema):
    plant_name: str
    """The plant's everyday name, as it stands inside a sentence."""


class DescribedClass(PlantName, GuidedClass):
    pass


def plant_words(plant_id: str) -> str:
    return plant_id.replace("-", " ")


def plant_name(plant_id: str, language: Language) -> str:
    return language.translate(plant_words(plant_id), PLANT)


def class_name(leaf: LeafClass | ClassInfo, language: Language) -> str:
    name = language.translate(leaf.name, leaf.plant_id)
    return language.say(_("Healthy")) if name == "Healthy" else name


def named(leaf: LeafClass | ClassInfo, language: Language) -> dict[str, str]:
    """The fields of a class that depend on the language."""
    return {"name": class_name(leaf, language), "plant_name": plant_name(leaf.plant_id, language)}


def title(leaf: LeafClass | ClassInfo, language: Language) -> str:
    sentence = _("Healthy {plant}") if leaf.is_healthy else _("{problem} on {plant}")
    plant = plant_name(leaf.plant_id, language)
    return language.say(sentence, problem=class_name(leaf, language), plant=plant)


def described(classes: Sequence[GuidedClass], language: Language) -> list[DescribedClass]:
    titles = {leaf.class_name: title(leaf, language) for leaf in classes}
    return [
        DescribedClass.model_validate(
            dict(leaf)
            | named(leaf, language)
            | {"guide": leaf.guide and _translated(leaf.guide, titles, language)}
        )
        for leaf in classes
    ]


def guide_texts(guide: Guide) -> Iterator[str]:
    """What `described` translates. Sources keep the titles under which they were published."""
    yield from (guide.cause, guide.symptoms, guide.tell_tale)
    for other in guide.look_alikes:
        yield from (other.name, other.how_to_tell)
    yield from guide.first_steps


def _translated(guide: Guide, titles: dict[str, str], language: Language) -> Guide:
    own = {english: language.translate(english, GUIDE) for english in guide_texts(guide)}
    look_alikes = [
        other.model_copy(
            update={
                "name": titles[other.class_name] if other.class_name else own[other.name],
                "how_to_tell": own[other.how_to_tell],
            }
        )
        for other in guide.look_alikes
    ]
    return guide.model_copy(
        update={
            "cause": own[guide.cause],
            "symptoms": own[guide.symptoms],
            "tell_tale": own[guide.tell_tale],
            "look_alikes": look_alikes,
            "first_steps": [own[step] for step in guide.first_steps],
        }
    )
