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
