import json

import pytest

FRAME = {"verdict": "healthy", "diseaseProbability": 0, "probabilities": [1] + [0] * 37}


@pytest.mark.parametrize("field", ["reasons", "probabilities", "filename", "ignored"])
@pytest.mark.parametrize(("count", "status"), [(5000, 422), (1_100_000, 413)])
def test_every_list_is_bounded(server, field, count, status):
    frame = FRAME | {field: ["?"] * count} | ({"verdict": "?"} if field == "ignored" else {})
    bodies = {"score": {"frames": [frame]}, "folders": {"photos": [{"path": "a", "result": frame}]}}
    for route, body in bodies.items():
        reply = server.client.post(f"/series/{route}", content=json.dumps(body))
        assert (reply.status_code, len(reply.text) < 500) == (status, True)


def test_a_full_batch_is_scored_and_one_more_is_refused(server):
    for count, status in ((2000, 200), (2001, 422)):
        photos = [{"path": f"{n % 50}/{n}.jpg", "result": FRAME} for n in range(count)]
        assert server.client.post("/series/folders", json={"photos": photos}).status_code == status
        reply = server.client.post("/series/score", json={"frames": [FRAME] * count})
        assert reply.status_code == status


def test_a_folder_with_no_readable_photo_is_still_reported(server):
    (series,) = server.client.post(
        "/series/folders", json={"photos": [{"path": "a/1.jpg"}]}
    ).json()["series"]
    assert (series["findings"], series["flags"]) == (None, ["unreadable_photo"])


@pytest.mark.parametrize(
    ("plant", "problem", "label"),
    [
        ("maize", "common rust", "Corn_(maize)___Common_rust_"),
        ("tomato", "sun scald", "Tomato___Sun_scald"),
        ("=olive", "Healthy", "Olive___healthy"),
    ],
)
def test_a_label_is_spelt_as_the_commands_spell_it(server, plant, problem, label):
    reply = server.client.post("/labels/name", json={"plant": plant, "problem": problem})
    assert reply.json() == {"label": label}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"path,label\n" + b"a,not_a_leaf\n" * 10_001, "10,000 rows"),
        (b"path,label\n" + b"".join(b"a,Olive___race %d\n" % n for n in range(201)), "200 labels"),
        (b"x" * (4 * 2**20 + 1), "4 MB"),
    ],
    ids=["rows", "labels", "bytes"],
)
def test_a_table_past_a_limit_is_refused(server, body, cause):
    assert cause in server.client.post("/labels/table", content=body).json()["detail"]


def test_a_typo_of_a_label_in_use_is_refused(server):
    known = ["Mango___Gall_midge"]
    named = {"plant": "mango", "problem": "Gall mige", "known": known}
    assert "typo from Mango___Gall_midge" in server.client.post("/labels/name", json=named).text
    body = "path,label\na.jpg,Mango___Gall mige\nb.jpg,Gall midge on mango\nc.jpg,\n"
    table = server.client.post("/labels/table", params={"known": known}, content=body).json()
    lines = [[row["line"] for row in table[part]] for part in ("problems", "rows", "unlabelled")]
    assert (lines, table["rows"][0]["label"]) == ([[2], [3], [4]], known[0])


def test_a_typo_in_a_series_label_is_refused(server):
    photo = {"path": "a/1.jpg", "result": FRAME, "label": "Tomato___helthy"}
    reply = server.client.post("/series/folders", json={"photos": [photo]})
    assert (reply.status_code, "Tomato___healthy" in reply.json()["detail"]) == (422, True)


def test_files_are_sorted_as_the_commands_sort_them(server):
    hashed = f"{'0a' * 32}.jpg"
    photos = [".a/1.JPG", "a/Tomato___healthy/1.jpg", f"a/June/{hashed}", f"a/other_plant/{hashed}"]
    unseen = ["a/@eaDir/1.jpg/SYNOPHOTO_THUMB_M.jpg", "a/#recycle/2.dng", "a/.1.jpg"]
    paths = [*photos, *unseen, "a/1.NEF", "a/notes.txt"]
    assert server.client.post("/batch-files", json={"paths": paths}).json() == {
        "photos": photos,
        "raw": ["a/1.NEF"],
        "others": ["a/notes.txt"],
        "suggestions": {photos[3]: "other_plant"},
    }
