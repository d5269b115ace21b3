"""Bring the catalogues up to date: `python -m leafcheck.text.catalogues [NEW_LANGUAGE...]`."""

import sys
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import write_po
from pydantic import TypeAdapter

from leafcheck.model.guide import Guide
from leafcheck.text.languages import ENGLISH, LOCALES, read_catalogue
from leafcheck.text.names import GUIDE, guide_texts

_PACKAGE = Path(__file__).parent.parent
_SOURCES = [
    ("text/*.py", "python"),
    ("web/index.html", "jinja2.ext:babel_extract"),
    ("web/**.js", "javascript"),
]


def template() -> Catalog:
    """All that a language must translate. en.po is the list of plants and problems."""
    wanted = Catalog()
    for file, _, english, _, _ in extract_from_dir(_PACKAGE, _SOURCES):
        wanted.add(english, locations=[(f"leafcheck/{file}", 0)])
    for entry in read_catalogue(LOCALES / f"{ENGLISH}.po"):
        if entry.id:
            everyday = [f"In English: {entry.string}"] if entry.string else []
            wanted.add(entry.id, context=entry.context, auto_comments=everyday)
    guides = (_PACKAGE / "model" / "guide.json").read_bytes()
    for guide in TypeAdapter(dict[str, Guide]).validate_json(guides).values():
        for english in guide_texts(guide):
            wanted.add(english, context=GUIDE)
    return wanted


def update(code: str) -> None:
    path = LOCALES / f"{code}.po"
    catalogue = read_catalogue(path) if path.exists() else Catalog(code, project="leafcheck")
    catalogue.update(template(), update_creation_date=False)
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
    missing = sum(1 for entry in catalogue if entry.id and (entry.fuzzy or not entry.string))
    print(f"{path}: {missing} to translate")


if __name__ == "__main__":
    for code in sorted({path.stem for path in LOCALES.glob("*.po")}.union(sys.argv[1:])):
        if code != ENGLISH:
            update(code)
