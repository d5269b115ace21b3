import json
import re
from pathlib import Path

import pytest

from leafcheck.model import SHIPPED_MODEL
from leafcheck.taxonomy.labels import PLANTVILLAGE, describe
from leafcheck.text.catalogues import template
from leafcheck.text.languages import CODES, ENGLISH, LOCALES, language, negotiate, read_catalogue
from leafcheck.text.names import PLANT, title
from tests.models import colour_model, coloured

OTHERS = [code for code in CODES if code != ENGLISH]


@pytest.fixture(scope="module")
def wanted():
    return {(entry.context, entry.id) for entry in template() if entry.id}


def test_the_promised_languages():
    assert {"en", "es", "fr", "pt"} <= set(CODES)


@pytest.mark.parametrize("path", sorted(LOCALES.glob("*.po")), ids=lambda path: path.stem)
def test_a_catalogue_is_complete_and_keeps_its_placeholders(path, wanted):
    done = [
        entry for entry in read_catalogue(path) if entry.id and entry.string and not entry.fuzzy
    ]
    if path.stem != ENGLISH:
        found = {(entry.context, entry.id) for entry in done}
        assert found == wanted, (
            "run `python -m leafcheck.text.catalogues`, and translate what it adds"
        )
    for entry in done:
        english, own = (
            sorted(re.findall(r"{.*?}|[{}]", text)) for text in (entry.id, entry.string)
        )
        assert english == own, entry.id


def test_babel_finds_every_sentence_in_the_scripts(wanted):
    scripts = "".join(path.read_text() for path in Path(LOCALES, "../../web").glob("*/*.js"))
    starts = re.findall(r'\b_\(\s*"([^"]+)"', scripts)
    assert len(starts) > 50
    assert [s for s in starts if not any(text.startswith(s) for _, text in wanted)] == []


def test_every_shipped_class_has_its_names(wanted):
    labels = json.loads((SHIPPED_MODEL / "manifest.json").read_bytes())["labels"]
    classes = [info for info in (*PLANTVILLAGE, *map(describe, labels)) if info.is_named]
    names = {(PLANT, info.plant_id.replace("-", " ")) for info in classes}
    names |= {(info.plant_id, info.name) for info in classes if not info.is_healthy}
    assert names - wanted == set(), "add them to en.po"


@pytest.mark.parametrize(
    ("label", "code", "expected"),
    [
        ("Tomato___Late_blight", "pt", "Requeima em tomateiro"),
        ("Grape___Black_rot", "fr", "Black-rot sur vigne"),
        ("Coffee___Rust", "en", "Leaf rust on coffee"),
        ("Blackgram___healthy", "en", "Healthy black gram"),
        ("Sweet_potato___Weevil_damage", "es", "Weevil damage en sweet potato"),
        ("Celery___Late_blight", "fr", "Late blight sur celery"),  # there it is no mildiou
    ],
)
def test_titles(label, code, expected):
    assert title(describe(label), language(code)) == expected


@pytest.mark.parametrize(
    ("lang", "header", "code"),
    [
        ("", "", "en"),
        ("", "es-419,es;q=0.9,en;q=0.8", "es"),
        ("", "en-GB, fr;q=0.9", "en"),
        ("", "es;q=0, de, *;q=0.5", "en"),
        ("", "fr;q=0.2, PT ; Q=0.7", "pt"),
        ("", ";;q=,=,q=x", "en"),
        ("", "*", "en"),
        ("", "fr;q=0.5, *", "en"),
        ("", "en;q=0.1, *", "es"),
        ("", "en;q=0, es;q=0.000, *;q=0.1", "fr"),
        ("", "es-MX, es;q=0, pt;q=0.1", "pt"),
        ("", "pt-BR;q=0, pt", "pt"),
        ("", "en;q=0", "es"),
        ("", "*;q=0", "en"),
        ("pt_BR", "fr", "pt"),
        ("../en", "fr", "fr"),
    ],
)
def test_negotiation(lang, header, code):
    assert negotiate(lang, header).code == code


def test_repeated_headers_are_one_list(server):
    headers = [("Accept-Language", "de, es;q=0.5"), ("Accept-Language", "fr")]
    assert server.client.get("/classes", headers=headers).headers["Content-Language"] == "fr"


def without_words(value):
    if isinstance(value, list):
        return [without_words(item) for item in value]
    if isinstance(value, dict):
        varying = {"message", "name", "plantName", "guide", "inferenceTimeMs"}
        return {key: without_words(item) for key, item in value.items() if key not in varying}
    return value


@pytest.mark.parametrize("code", OTHERS)
def test_only_the_words_change(server, photos, code):
    photo, asking = photos("plantvillage", "Grape___Black_rot")[0], {"Accept-Language": code}
    replies = [
        server.post("/identify", photo, headers=asking),
        server.post("/identify", photo, headers={"Accept-Language": "en"}, lang=code),
        server.client.get("/classes", headers=asking),
        server.client.get("/classes", params={"lang": code}),
        server.client.get("/", headers=asking),
    ]
    for reply in replies:
        assert reply.headers["Content-Language"] == code
        assert "Accept-Language" in reply.headers["Vary"]
    answer, classes = replies[0].json(), replies[2].json()
    english, english_classes = server.identify(photo), server.client.get("/classes").json()
    assert without_words([answer, classes]) == without_words([english, english_classes])
    top = answer["predictions"][0]
    assert top["name"] == classes[top["classIndex"]]["name"] != english["predictions"][0]["name"]
    assert answer["message"].startswith(top["name"])

    def sentences(classes):
        guides = [leaf["guide"] | {"sources": None} for leaf in classes if leaf["guide"]]
        return set(re.findall(r'"[^"]* [^"]*\."', json.dumps(guides, ensure_ascii=False)))

    assert len(sentences(classes)) > 200
    assert sentences(classes) & sentences(english_classes) == set()


def test_a_class_that_no_catalogue_has_stays_text(start_server, tmp_path):
    labels = ["Olive___{plant} spot", "Olive___healthy"]
    server = start_server("--model", colour_model(tmp_path / "model", labels))
    answer = server.identify(coloured(0), lang="es", plantId="olive")
    assert answer["message"] == "{plant} spot en olivo. " + language("es").say(
        "A problem that this model doesn't cover can look the same."
    )


def test_the_guide_has_plain_links_and_well_formed_codes(server):
    guides = [leaf["guide"] for leaf in server.client.get("/classes").json() if leaf["guide"]]
    for guide in guides:
        assert guide["sources"]
        assert all(re.match(r"https://([\w-]+\.)+[a-z]+/", one["url"]) for one in guide["sources"])
        assert all(re.fullmatch("[A-Z0-9]{6}", code) for code in guide["eppoCodes"])
    blights = [guide["eppoCodes"] for guide in guides if "Phytophthora" in guide["cause"]]
    assert blights == [["PHYTIN"]] * 2
