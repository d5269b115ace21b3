"""The languages that one model is served in: the catalogues', with its folder's own words."""

from collections.abc import Mapping

from babel import Locale, UnknownLocaleError

from leafcheck.errors import ModelError
from leafcheck.model.guide import EVERY_LANGUAGE, Wording
from leafcheck.text.languages import CODES, Language, chosen_code, negotiate
from leafcheck.text.names import PLANT, DescribedClass, described, plant_words


class Offer:
    """In a language with no catalogue, the folder's names and advice stand among English."""

    def __init__(self, wordings: Mapping[str, Wording]) -> None:
        self._wordings = wordings
        self._languages: dict[str, Language] = {}
        self.codes = tuple(sorted({*CODES, *wordings} - {EVERY_LANGUAGE}))
        self.own_names = {code: _own_name(code) for code in self.codes}

    def negotiate(self, lang: str = "", accept_language: str = "") -> Language:
        code = chosen_code(lang, accept_language, self.codes)
        if code not in self._languages:
            wording = self._wording(code)
            own = {(info.plant_id, info.name): name for info, name in wording.names.items()}
            own |= {(PLANT, plant_words(id_)): name for id_, name in wording.plant_names.items()}
            self._languages[code] = negotiate(code).extended(code, own)
        return self._languages[code]

    def classes(self, language: Language) -> list[DescribedClass]:
        return described(self._wording(language.code).classes, language)

    def _wording(self, code: str) -> Wording:
        return self._wordings.get(code, self._wordings[EVERY_LANGUAGE])


def _own_name(code: str) -> str:
    try:
        return Locale.parse(code, sep="-").display_name or code
    except (ValueError, UnknownLocaleError) as error:
        raise ModelError(
            f"guide.{code}.json isn't named for a language, as guide.sw.json is."
        ) from error
