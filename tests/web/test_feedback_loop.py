"""From a wrong answer in production to a right one."""

from PIL import Image

from tests.models import colour_model
from tests.running import leafcheck
from tests.test_learn import paint
from tests.web.browsing import CASSAVA, Review

MITE = "Cassava___Green_mite"


def test_feedback_review_and_learn_mend_a_wrong_answer(page, start_server, tmp_path):
    model, kept = colour_model(tmp_path / "model", CASSAVA), tmp_path / "feedback"
    server = start_server(model=model, feedback_dir=kept)
    sent = paint(tmp_path / "sent", {MITE: (230, 40, 140)}, count=12)
    later = tmp_path / "later.png"
    Image.new("RGB", (32, 32), (230, 40, 140)).save(later)
    assert server.identify(later)["predictions"][0]["className"] != MITE
    for photo in sent.glob("*/*"):
        assert server.post("/feedback", photo, label="cassava green mite").status_code == 201

    review = Review(page, server.url)
    review.add(kept, 12)
    review.confirm_suggestions()
    (tmp_path / "labels.tsv").write_text(review.export_text(), encoding="utf-8")
    run = leafcheck("learn", "labels.tsv", "--out", "farm", cwd=tmp_path, model=model)
    assert run.returncode == 0, run.stderr

    answer = start_server(model=tmp_path / "farm").identify(later)
    assert (answer["verdict"], answer["predictions"][0]["className"]) == ("diseased", MITE)
