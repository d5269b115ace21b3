import re

import openpyxl
import pytest

from leafcheck.errors import InputError
from leafcheck.fitting.labels import Reading, read_labels
from leafcheck.fitting.table import Columns, read_table
from leafcheck.fitting.vocabulary import Vocabulary, resolve_label
from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import PLANTVILLAGE, describe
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
    assert CLASSES.labels[CLASSES.index_of(CLASSES.find(spelling))] == label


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
    rows = [
        ("a.jpg", "corrected"),
        ("é b.jpg", "accepted"),
        ("gone.jpg", "model"),
        ("x.jpg", "disputed"),
    ]
    text = "path\tlabel\torigin\n" + "".join(
        f"farm/{name}\tapple scab\t{origin}\n" for name, origin in rows
    )
    photos, skipped = read_labels(table(text), CLASSES)
    assert ([photo.path.name for photo in photos], skipped) == (["a.jpg"], 3)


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


def test_every_bad_row_is_reported_at_once(table):
    rows = [
        "a.jpg\tolive fly",
        "gone.jpg\tapple scab",
        "é b.jpg\tolive fly",
        "a.jpg\tapple scab\tx",
    ]
    with pytest.raises(InputError) as raised:
        read_labels(table("path\tlabel\n" + "".join(f"farm/{row}\n" for row in rows)), CLASSES)
    unknown, missing, ragged = raised.value.args
    assert re.search("line 2, line 4: Unknown label.*other_disease.*leafcheck learn", unknown)
    assert "line 3: there is no file" in missing
    assert "line 5: there are more cells" in ragged


def test_rows_with_no_label_are_skipped_and_counted(table):
    notes = []
    content = "path,label\nfarm/a.jpg,apple scab\nfarm/gone.jpg,\nfarm/é b.jpg\n"
    photos, skipped = read_labels(table(content), CLASSES, Reading(note=notes.append))
    assert (len(photos), skipped, notes) == (1, 2, ["Skipped 2 rows with no label."])


@pytest.mark.parametrize("origin", ["model", "accepted", "confirmed"])
def test_an_edited_label_is_a_correction_whatever_its_origin(origin):
    edits = [("apple healthy", "Apple___Apple_scab"), ("not a leaf", ""), ("A b", "a___B")]
    text = "path,label,origin,exportedLabel\n" + "".join(
        f"a.jpg,{label},{origin},{exported}\n" for label, exported in edits
    )
    rows = read_table(text.encode(), "labels.csv").rows
    assert [row.origin for row in rows] == ["corrected", "corrected", origin]


def test_a_photo_that_is_not_the_labelled_one_is_refused(table):
    text = "path,label,checksum\nfarm/a.jpg,apple scab,crc32-00000000-{}\n"
    assert len(read_labels(table(text.format(0)), CLASSES)[0]) == 1
    with pytest.raises(InputError, match="not the photo that was labelled"):
        read_labels(table(text.format(7)), CLASSES)


def test_a_workbook_with_its_own_columns(table):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet()
    for row in (
        ["Survey", 2026],
        [],
        ["Photo file", "Crop", "Finding"],
        ["farm/a.jpg", "Tomato", "late blight", "a remark"],
        ["farm/é b.jpg", "Tomato", "not a leaf"],
    ):
        sheet.append(row)
    path = table("").with_suffix(".xlsx")
    book.save(path)
    reading = Reading(Columns("photo file", "finding", "crop"))
    assert [photo.shows.class_name for photo in read_labels(path, CLASSES, reading)[0]] == [
        "Tomato___Late_blight",
        "not_a_leaf",
    ]
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="can't be read as an Excel workbook"):
        read_labels(path, CLASSES, reading)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("olive___peacock spot", "Olive___Peacock_spot"),
        ("Olive___Healthy leaves", "Olive___healthy"),
        ("maize___fall armyworm", "Corn_(maize)___Fall_armyworm"),
        ("tomato leaf miner", "Tomato___Leaf_miner"),
        ("=pear___healthy", "Pear___healthy"),
        ("tomato___late blight", "Tomato___Late_blight"),
        ("Another plant", "other_plant"),
        ("another disease", "other_disease"),
    ],
)
def test_new_labels_are_tidied(text, name):
    assert resolve_label(text, CLASSES) == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Tomato___Late_bligth", "'Tomato___Late_bligth' is one typo from Tomato___Late_blight"),
        ("Tomatoe___Leaf_miner", "one typo from Tomato"),
        ("not a leef", "one typo from not_a_leaf"),
        ("Olive___Peacok_spot", "one typo from Olive___Peacock_spot"),
        ("anthracnose", "Plant___Problem"),
        ("___spot", "needs a plant"),
    ],
)
def test_a_doubtful_new_label_is_refused(text, cause):
    vocabulary = Vocabulary(CLASSES, grows=True)
    for label in ("Olive___Peacock_spot", "Olive___Race_1", "Olive___Race_2"):
        vocabulary.resolve(label)
    with pytest.raises(InputError, match=cause):
        vocabulary.resolve(text)


@pytest.mark.parametrize(
    ("folders", "plant"),
    [
        (["Olive___healthy/june", "other_plant/Olive___Leaf_mite"], ""),
        (["train/olive/healthy", "train/olive/leaf mite"], ""),
        (["north/healthy", "olive_leaf_mite"], "olive"),
        (["olive healthy", "Olive___Leaf_mite"], ""),
    ],
)
def test_folders_of_a_new_crop(tmp_path, folders, plant):
    for folder in folders:
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.jpg").touch()
    photos, _ = read_labels(tmp_path, CLASSES, Reading(plant=plant, takes_new_labels=True))
    assert {photo.shows.class_name for photo in photos} == {"Olive___healthy", "Olive___Leaf_mite"}


def test_a_source_named_for_a_plant_stays_a_source(tmp_path):
    (tmp_path / "strawberry" / "other_disease").mkdir(parents=True)
    (tmp_path / "strawberry" / "other_disease" / "a.jpg").touch()
    classes = Classes(PLANTVILLAGE, [describe("Strawberry___other_disease")])
    (photo,), _ = read_labels(tmp_path, classes)
    assert (photo.source, photo.label) == ("strawberry", classes.other_disease)


def test_a_new_label_is_found_by_the_review_pages_title():
    vocabulary = Vocabulary(CLASSES, grows=True)
    vocabulary.remember(["Olive___Peacock_spot", "Olive___healthy"])
    found = [vocabulary.resolve(title) for title in ("Peacock spot on olive", "Healthy olive")]
    assert [info.class_name for info in found] == ["Olive___Peacock_spot", "Olive___healthy"]


def test_a_nas_holds_no_more_photos_and_raw_files_are_named(tmp_path):
    copies = ["@eaDir/1.jpg/SYNOPHOTO_THUMB_M.jpg", "#recycle/2.jpg", "@Recycle/3.jpg"]
    for name in ("1.jpg", "1.DNG", "2.cr3", *copies, ".@__thumb/s1001.jpg", "#recycle/4.nef"):
        (tmp_path / "Apple___healthy" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "Apple___healthy" / name).touch()
    notes = []
    (photo,), _ = read_labels(tmp_path, CLASSES, Reading(note=notes.append))
    assert photo.path == tmp_path / "Apple___healthy" / "1.jpg"
    (note,) = notes
    assert re.search("raw camera files in .*Apple___healthy: 1.DNG, 2.cr3. ", note)
