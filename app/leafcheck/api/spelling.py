"""A vocabulary for the labels of one request."""

from collections.abc import Iterable

from leafcheck.errors import InputError
from leafcheck.fitting.vocabulary import Vocabulary
from leafcheck.model.classes import Classes

MOST_NEW_LABELS = 200  # each is compared with every known spelling


def vocabulary_for(
    labels: Iterable[str], classes: Classes, known: Iterable[str] = ()
) -> Vocabulary:
    """`labels` are still to be resolved; `known` are the new ones that the client has in use."""
    vocabulary = Vocabulary(classes, grows=True)
    vocabulary.remember(known)
    if sum(not vocabulary.find(text[:200]) for text in labels if text) > MOST_NEW_LABELS:
        raise InputError(f"There are over {MOST_NEW_LABELS} labels that the model lacks.")
    return vocabulary
