"""POST /feedback, and the folder that it writes."""

import base64
import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from leafcheck.errors import FeedbackFullError, InputError
from leafcheck.feedback import FeedbackFolder
from leafcheck.fitting.labels import Reading, read_labels
from tests.models import CLASSES
from tests.pictures import PICTURE, pattern, png_claiming, saved
from tests.running import Server
from tests.spots import SHAPES, spotted
from tests.test_errors import problem

KEY = {"X-API-Key": "sesame"}
BLIGHT, HEALTHY = "Tomato___Late_blight", "Tomato___healthy"


@pytest.fixture(scope="module")
def collecting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collecting")
    server = Server(
        folder / "log", feedback_dir=folder / "kept", feedback_max_mb=1, api_key="sesame"
    )
    server.client.headers.update(KEY)
    yield server
    server.stop()


@pytest.fixture
def kept(collecting):
    folder = collecting.log.with_name("kept")
    yield folder
    for label in folder.glob("[!.]*"):
        shutil.rmtree(label)


def listing(folder):
    paths = (path for path in folder.rglob("*") if path.name != ".lock")
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def test_it_is_off_by_default(server):
    for reply in (
        server.post("/feedback", PICTURE, label=BLIGHT),
        server.client.delete("/feedback/0"),
    ):
        assert problem(reply) == (404, "not_found")
        assert "LEAFCHECK_FEEDBACK_DIR" in reply.json()["detail"]


def test_the_stored_format(collecting, kept):
    photo = ("private-name.jpg", spotted(*SHAPES["large"]))
    reply = collecting.post("/feedback", photo, label="late blight on tomato")
    (path,) = kept.glob("*/*")
    photo_id = hashlib.sha256(path.read_bytes()).hexdigest()
    assert (reply.status_code, reply.json()) == (201, {"id": photo_id, "label": BLIGHT})
    assert listing(kept) == [BLIGHT, f"{BLIGHT}/{photo_id}.jpg"]
    with Image.open(path) as stored:
        assert (stored.format, [name for name, _ in stored.applist]) == ("JPEG", ["APP0"])
        assert stored.width / stored.height == pytest.approx(3 / 4, abs=0.01)
        assert 224 <= stored.width < stored.height <= 640
    (labelled,), _ = read_labels(kept, CLASSES)
    assert (labelled.path, labelled.shows.class_name) == (path, BLIGHT)
    assert "private-name" not in collecting.log.read_text()


def test_a_photo_is_kept_once_under_its_latest_label_until_it_is_removed(collecting, kept):
    post, encoded = collecting.client.post, base64.b64encode(PICTURE).decode()
    replies = [
        collecting.post("/feedback", PICTURE, label="other disease"),
        post("/feedback", json={"images": [encoded], "label": BLIGHT}),
        post(
            "/feedback?label=healthy&plantId=tomato",
            content=PICTURE,
            headers={"Content-Type": "image/jpeg"},
        ),
    ]
    (photo_id,) = {reply.json()["id"] for reply in replies}
    assert listing(kept) == [HEALTHY, f"{HEALTHY}/{photo_id}.jpg"]
    assert problem(collecting.client.delete("/feedback/*")) == (404, "not_found")
    statuses = [collecting.client.delete(f"/feedback/{photo_id}").status_code for _ in range(2)]
    assert (statuses, listing(kept)) == ([204, 404], [])


def test_what_is_refused_or_only_diagnosed_is_not_kept(collecting, kept):
    def refusal(*photos, **fields):
        return problem(collecting.post("/feedback", *photos, **{"label": BLIGHT} | fields))

    assert refusal(PICTURE, headers={"X-API-Key": "wrong"}) == (401, "unauthorized")
    assert refusal(PICTURE, PICTURE) == (422, "too_many_photos")
    assert refusal(b"just text") == (415, "not_an_image")
    assert refusal(png_claiming(9000, 9000)) == (413, "photo_too_large")
    for label in ("", "../../up", "Tomato___Late_blihgt", "Olive___" + "葉" * 100):
        assert refusal(PICTURE, label=label) == (422, "invalid_field")
    collecting.identify(PICTURE)
    assert listing(kept) == []


def test_a_full_folder_says_so_and_still_takes_corrections(collecting, kept):
    collecting.post("/feedback", PICTURE, label=BLIGHT)
    (kept / BLIGHT / "large.jpg").write_bytes(bytes(2**20))
    reply = collecting.post("/feedback", saved(pattern(300, 300), "WEBP"), label=BLIGHT)
    assert (problem(reply), "1 MB" in reply.json()["detail"]) == ((507, "feedback_full"), True)
    assert collecting.post("/feedback", PICTURE, label=HEALTHY).status_code == 201


@pytest.mark.parametrize(
    "label",
    ["../../up___out", "/etc___a/../b", "C:\\Olive___..\\spot.", ".olive___spot", "Olive/_/___?a"],
)
def test_a_label_never_becomes_a_path(tmp_path, label):
    folder = FeedbackFolder(root := tmp_path / "a" / "b" / "kept", 1, CLASSES)
    photo_id, name = folder.keep(PICTURE, label)
    assert list(tmp_path.rglob("*.jpg")) == [root / name / f"{photo_id}.jpg"]
    assert name.replace("_", "").isalpha()
    assert len(read_labels(root, CLASSES, Reading(takes_new_labels=True))[0]) == 1


def test_a_new_label_has_one_spelling(tmp_path):
    folder = FeedbackFolder(tmp_path, 1, CLASSES)
    assert folder.keep(b"1", "olive___peacock spot")[1] == "Olive___Peacock_spot"
    assert folder.keep(b"2", "Peacock-Spot", "olive")[1] == "Olive___Peacock_spot"
    with pytest.raises(InputError, match="one typo"):
        folder.keep(b"3", "Olive___Peacok_spot")


def test_replicas_keep_one_copy_and_one_limit(tmp_path):
    def send(number):
        replica = FeedbackFolder(tmp_path, 5 * 1000 / 2**20, CLASSES)
        try:
            return replica.keep(bytes([number // 3]) * 1000, CLASSES[number].class_name)[0]
        except FeedbackFullError:
            return None

    with ThreadPoolExecutor(8) as threads:
        accepted = set(threads.map(send, range(30))) - {None}
    paths = list(tmp_path.glob("*/*"))
    assert sorted(path.stem for path in paths) == sorted(accepted)
    assert [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths] == [
        path.stem for path in paths
    ]
    assert len(paths) == 5


def test_a_folder_that_cant_be_written_stops_the_start(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="can't be written"):
        FeedbackFolder(tmp_path / "file" / "kept", 1, CLASSES)
