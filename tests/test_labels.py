import pytest

from app.errors import InputError
from app.fitting.labels import read_labels
from tests.models import CLASSES


@pytest.fixture
def table(tmp_path):
    (tmp_path / "farm").mkdir()
    for name in ("a.jpg", "é b.jpg"):
        (tmp_path / "farm" / name).touch()

    def write(content):
        (tmp_path / "labels.tsv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return tmp_path / "labels.tsv"

    return write


@pytest.mark.parametrize(
    ("spelling", "label"),
    [
        ("Pepper__bell___Bacterial_spot", "Pepper,_bell___Bacterial_spot"),
        ("Tomato_Late_blight", "Tomato___Late_blight"),
        ("Tomato__Tomato_YellowLeaf__Curl_Virus", "Tomato___Tomato_Yellow_Leaf_Curl_Virus"),
        ("Tomato_Spider_mites_Two_spotted_spider_mite", CLASSES.labels[33]),
        ("corn common rust", "Corn_(maize)___Common_rust_"),
        ("APPLE SCAB", "Apple___Apple_scab"),
        ("Not a leaf", "not_a_leaf"),
    ],
)
def test_spellings(spelling, label):
    assert CLASSES.labels[CLASSES.label_index(spelling)] == label


@pytest.mark.parametrize(
    "content",
    [
        "path\tlabel\nfarm/a.jpg\tApple scab\n./farm/é b.jpg\tPepper,_bell___healthy\n",
        "\ufeffLabel,Path\r\nApple scab,farm\\a.jpg\r\n"
        '"Pepper,_bell___healthy",farm\\é b.jpg\r\n,\r\n',
        "My farm;;\n\n path ;label;notes\nfarm/a.jpg ;apple_scab;x\n"
        "farm/e\u0301 b.jpg;pepper healthy\nfarm/a.jpg;apple scab",
    ],
)
def test_tables_as_people_save_them(table, content):
    photos, _ = read_labels(table(content), CLASSES)
    assert [(photo.path.name, photo.label) for photo in photos] == [("a.jpg", 0), ("é b.jpg", 19)]


def test_only_checked_labels_are_used(table):
    rows = [("a.jpg", "corrected"), ("é b.jpg", "accepted"), ("gone.jpg", "model")]
    text = "path\tlabel\torigin\n" + "".join(
        f"farm/{name}\tapple scab\t{origin}\n" for name, origin in rows
    )
    photos, skipped = read_labels(table(text), CLASSES)
    assert ([photo.path.name for photo in photos], skipped) == (["a.jpg"], 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("path\tlabel\nfarm/a.jpg\ttomato late blite", "line 2.*nearest are: Tomato___Late_blight"),
        ("path\tlabel\nfarm/gone.jpg\tapple scab", "line 2.*no file"),
        (
            "path\tlabel\nfarm/a.jpg\tapple scab\nfarm/a.jpg\tapple healthy",
            "line 3.*different label",
        ),
        ("path,label\nfarm/a.jpg,Pepper,_bell___healthy", "line 2.*quotes"),
        ("path\tlabel\torigin\nfarm/a.jpg\tapple scab\tmodel", "confirm or correct"),
        ("file\tclass\n", "no header"),
        ("path\tlabel".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_table_names_the_cause(table, content, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(table(content), CLASSES)


def test_folders(tmp_path):
    for name in (
        "north/Tomato_healthy/june/1.jpg",
        "north/Tomato_healthy/.DS_Store",
        "Tomato/Late blight/2.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [(photo.label, photo.source) for photo in read_labels(tmp_path, CLASSES)[0]] == [
        (37, "north"),
        (30, ""),
    ]
    (tmp_path / "loose.jpg").touch()
    with pytest.raises(InputError, match=r"loose\.jpg is not in a folder named for a label"):
        read_labels(tmp_path, CLASSES)
