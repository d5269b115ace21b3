"""Loading the shipped model, and somebody else's."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import ModelError
from leafcheck.images import decode_photo
from leafcheck.model import SHIPPED_MODEL
from leafcheck.model.session import Model
from tests.models import CLASSES
from tests.pictures import PICTURE
from tests.running import leafcheck

SIZE = json.loads((SHIPPED_MODEL / "manifest.json").read_text())["inputSize"]
PIXELS = decode_photo(PICTURE, SIZE)


@pytest.fixture(scope="module")
def foreign_graph(tmp_path_factory):
    """The shipped weights behind another interface: NCHW floats in, reversed probabilities out."""
    model = onnx.load(SHIPPED_MODEL / "model.onnx")
    graph, node = model.graph, helper.make_node
    before = [
        node("Transpose", ["input"], ["last"], perm=[0, 2, 3, 1]),
        node("Mul", ["last", "half"], ["centred"]),
        node("Add", ["centred", "half"], ["floats"]),
        node("Round", ["floats"], ["whole"]),
        node("Cast", ["whole"], ["image"], to=TensorProto.UINT8),
    ]
    after = [
        node("Gather", ["logits", "reverse"], ["flipped"], axis=1),
        node("Softmax", ["flipped"], ["output"]),
    ]
    constants = [
        numpy_helper.from_array(np.array(127.5, np.float32), "half"),
        numpy_helper.from_array(np.arange(38)[::-1], "reverse"),
    ]
    model.graph.CopyFrom(
        helper.make_graph(
            [*before, *graph.node, *after],
            "foreign",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["batch", 3, SIZE, SIZE])],
            [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
            [*graph.initializer, *constants],
        )
    )
    path = tmp_path_factory.mktemp("foreign") / "model.onnx"
    onnx.save(model, path)
    return path


@pytest.fixture
def foreign(foreign_graph, tmp_path):
    def folder(**changes):
        labels = [label.lower().replace("_", " ") for label in CLASSES.labels[37::-1]]
        manifest = {
            "file": str(foreign_graph),
            "labels": labels,
            "inputSize": SIZE,
            "layout": "NCHW",
            "mean": [0.5] * 3,
            "std": [0.5] * 3,
        }
        (tmp_path / "manifest.json").write_text(json.dumps(manifest | changes))
        return tmp_path

    return folder


def test_probabilities_are_recognised_and_labels_reordered(foreign):
    ours, theirs = (Model(folder).run(PIXELS).logits[:38] for folder in (SHIPPED_MODEL, foreign()))
    assert theirs - theirs.max() == pytest.approx(ours - ours.max(), abs=1e-3)
    assert Model(foreign(output="logits")).run(PIXELS).logits.sum() == pytest.approx(1)


def test_an_uncalibrated_model_says_so(foreign, start_server):
    server = start_server("--model", foreign())
    params = server.client.get("/calibration-params").json()
    assert (params["calibrated"], params["temperature"], params["fittedOn"]) == (False, 1.5, [])
    assert server.identify(PICTURE)["calibration"]["temperature"] == 1.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels": CLASSES.labels[:37]}, "38 outputs, but the manifest lists 37"),
        ({"labels": CLASSES.labels[:37] + CLASSES.labels[:1]}, "more than once"),
        ({"labels": ["Tomato blite", *CLASSES.labels[1:38]]}, "names no plant"),
        ({"layout": "NHWC"}, "inputSize and layout"),
        ({"file": "missing.onnx"}, "missing.onnx"),
        ({"inputsize": 3}, "inputsize"),
    ],
)
def test_a_wrong_manifest_is_refused(foreign, changes, cause):
    with pytest.raises(ModelError, match=cause):
        Model(foreign(**changes))


def test_another_models_calibration_stops_the_service(foreign):
    result = leafcheck(
        "serve", "--model", foreign(), "--calibration", SHIPPED_MODEL / "calibration.json"
    )
    assert result.returncode == 2
    assert "fitted for another model" in result.stderr


def test_swapped_labels_no_longer_fit_the_calibration(tmp_path):
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["labels"].reverse()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match="other labels"):
        Pipeline(folder)


def test_a_calibration_file_may_set_just_some_keys(tmp_path):
    (tmp_path / "few.json").write_text('\ufeff{"rule": "focus", "window": 2}')
    shipped, changed = (
        Pipeline(SHIPPED_MODEL, file).params for file in (None, tmp_path / "few.json")
    )
    assert changed == shipped.model_copy(update={"rule": "focus", "window": 2})
    assert shipped.calibrated


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"temprature": 2}', "temprature"),
        ('{"temperature": 0}', "temperature"),
        ('{"formatVersion": 3}', "formatVersion"),
        ('{"temperatureWeights": {"mood": 1}}', "lacks: mood"),
        ("{", "JSON"),
    ],
)
def test_a_wrong_calibration_file_is_refused(tmp_path, text, cause):
    (tmp_path / "wrong.json").write_text(text)
    with pytest.raises(ModelError, match=cause):
        Pipeline(SHIPPED_MODEL, tmp_path / "wrong.json")


def test_evaluate_notices_a_wrong_label_order(foreign, photos):
    folder = photos("plantvillage", "Grape___healthy")[0].parent
    result = leafcheck("evaluate", folder, "--model", foreign(labels=CLASSES.labels[:38]))
    assert "label order" in result.stderr


def test_no_weight_can_saturate_avx2():
    tensors = onnx.load(SHIPPED_MODEL / "model.onnx").graph.initializer
    peaks = [
        np.abs(numpy_helper.to_array(tensor).astype(int)).max()
        for tensor in tensors
        if tensor.data_type == TensorProto.INT8
    ]
    assert 2 * 255 * max(peaks) < 2**15


def test_a_cpu_without_vnni_gives_the_same_answer(program, photos):
    photo = photos("plantvillage", "Grape___Black_rot")[0]
    script = (
        "import sys, pathlib, leafcheck.model.session as s, leafcheck.images as i; "
        f"model = s.Model(pathlib.Path({str(SHIPPED_MODEL)!r})); "
        "pixels = i.decode_photo(pathlib.Path(sys.argv[1]).read_bytes(), int(sys.argv[2])); "
        "print(model.run(pixels).logits.tolist())"
    )
    command = [
        program("qemu-x86_64"),
        "-cpu",
        "Haswell",
        sys.executable,
        "-c",
        script,
        photo,
        str(SIZE),
    ]
    emulated = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    native = Model(SHIPPED_MODEL).run(decode_photo(photo.read_bytes(), SIZE)).logits
    assert emulated == pytest.approx(native, abs=0.6)
    assert np.argmax(emulated) == native.argmax()
