"""The languages on offer: one for each gettext catalogue in locales/."""

import copy
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from babel import Locale
from babel.lists import format_list
from babel.messages import Catalog
from babel.messages.pofile import read_po

LOCALES = Path(__file__).with_name("locales")
CODES = tuple(sorted(path.stem.replace("_", "-") for path in LOCALES.glob("*.po")))
ENGLISH = "en"

_LONGEST_HEADER = 1000
_WEIGHTED_TAG = re.compile(r"([\w*-]+)\s*(?:;\s*q=([01](?:\.\d*)?))?", re.IGNORECASE)


def _(english: str) -> str:
    """Marks a sentence for the catalogues. `Language.say` translates it."""
    return english


class Language:
    """Whatever its catalogue lacks stays in English."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._locale = Locale.parse(code, sep="-")
        self._translations = {
            (entry.context, str(entry.id)): str(entry.string)
            for entry in read_catalogue(LOCALES / f"{code.replace('-', '_')}.po")
            if entry.id and entry.string and not entry.fuzzy
        }
        # What a page's scripts need: names and the guide reach them through the API.
        self.sentences = {
            english: own for (context, english), own in self._translations.items() if not context
        }

    @property
    def headers(self) -> dict[str, str]:
        return {"Content-Language": self.code, "Vary": "Accept-Language"}

    def extended(self, code: str, own: Mapping[tuple[str, str], str]) -> "Language":
        """With further translations, each by its context and its English."""
        wider = copy.copy(self)
        wider.code, wider._translations = code, self._translations.copy()
        wider._translations.update(own.items())
        return wider

    def translate(self, english: str, context: str | None = None) -> str:
        return self._translations.get((context, english), english)

    def say(self, english: str, **values: str) -> str:
        """A sentence, with each {name} filled."""
        return self.translate(english).format_map(values)

    def either(self, items: Iterable[str]) -> str:
        return format_list(list(items), "or", self._locale)


def read_catalogue(path: Path) -> Catalog:
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


@cache
def language(code: str) -> Language:
    return Language(code)


def negotiate(lang: str = "", accept_language: str = "") -> Language:
    """Among the catalogues alone.

    >>> negotiate("", "de, fr;q=0.5, pt-BR;q=0.8").code, negotiate("ES", "fr").code
    ('pt', 'es')
    """
    return language(chosen_code(lang, accept_language, CODES))


def chosen_code(lang: str, accept_language: str, codes: Sequence[str]) -> str:
    """The first on offer of `lang`, the header's choices by weight (RFC 9110), and English."""
    choices = _WEIGHTED_TAG.findall(accept_language[:_LONGEST_HEADER])
    weights = {tag.lower(): float(q or 1) for tag, q in choices}
    # The weight that the header gives each language by name, or None if it leaves that to "*".
    named = {
        code: weights.get(code.lower(), weights.get(code.partition("-")[0]))
        for code in (ENGLISH, *codes)
    }
    unnamed = [code for code, weight in named.items() if weight is None]
    accepted = [
        code
        for tag in sorted(weights, key=lambda tag: -weights[tag])
        for code in (unnamed if tag == "*" else _on_offer(tag, codes))
        if weights[tag] > 0 and named[code] != 0
    ]
    return [*_on_offer(lang, codes), *accepted, *unnamed, ENGLISH][0]


def _on_offer(tag: str, codes: Sequence[str]) -> list[str]:
    """The tag's own region, and then its language."""
    exact = tag.strip().lower().replace("_", "-")
    return [
        code for near in (exact, exact.partition("-")[0]) for code in codes if code.lower() == near
    ]
