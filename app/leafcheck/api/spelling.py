"""A vocabulary for the labels of one request."""

from collections.abc import Iterable, Sequence

from leafcheck.errors import InputError
from leafcheck.fitting.vocabulary import Vocabulary
from leafcheck.taxonomy.classes import Classes

_MOST_NEW_LABELS = 200  # each is compared with every known spelling
_LONGEST_TEXT = 250


def vocabulary_for(
    labels: Iterable[str], classes: Classes, known: Sequence[str] = ()
) -> Vocabulary:
    """`labels` are still to be resolved; `known` are the new ones that the client has in use."""
    vocabulary = Vocabulary(classes, grows=True)
    vocabulary.remember(text[:_LONGEST_TEXT] for text in known[:_MOST_NEW_LABELS])
    unknown = sum(not vocabulary.find(text[:_LONGEST_TEXT]) for text in labels if text)
    if len(known) + unknown > _MOST_NEW_LABELS:
        raise InputError(f"There are over {_MOST_NEW_LABELS} labels that the model lacks.")
    return vocabulary
