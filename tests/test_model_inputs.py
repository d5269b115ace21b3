"""Models as people export them: their preprocessing, their files and their fingerprints."""

import io
import json

import numpy as np
import onnx
import pytest
from PIL import Image

from leafcheck.diagnosis.pipeline import Pipeline
from leafcheck.errors import ModelError
from leafcheck.model.manifest import read_manifest
from leafcheck.model.session import Model
from tests.models import colour_graph, colour_model, coloured
from tests.running import leafcheck

LABELS = ["Tea___Red_rust", "Tea___healthy", "Tea___Blister_blight"]
ANY_SHAPE = ("batch", "channels", "height", "width")
NORMALISED = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.5, 0.25, 0.2]}


def observe(folder, photo):
    return Pipeline(folder).observe("", photo)


def test_bgr_and_scalar_normalisation(tmp_path):
    folder = colour_model(tmp_path, LABELS, channels="BGR", mean=0.25, std=0.5)
    output = observe(folder, coloured(0)).output
    assert output.logits.argmax() == 2
    assert output.symptoms == pytest.approx((1 / 3 - 0.25) / 0.5)


def test_a_wide_input_sees_the_middle_of_the_photo(tmp_path):
    graph = colour_graph(3, shape=(1, 3, 32, 64))
    folder = colour_model(tmp_path, LABELS, graph, inputSize=[32, 64], crop=0.5)
    photo, file = Image.new("RGB", (400, 400), "red"), io.BytesIO()
    photo.paste("lime", (90, 140, 310, 260))
    photo.save(file, "PNG")
    seen = observe(folder, file.getvalue())
    assert (seen.output.logits.argmax(), seen.output.symptoms.shape) == (1, (32, 64))
    assert seen.box == (0.25, 0.375, 0.75, 0.625)


def test_a_wrong_layout_on_free_shapes_is_one_message(tmp_path):
    folder = colour_model(tmp_path, LABELS, colour_graph(3, shape=ANY_SHAPE), layout="NHWC")
    result = leafcheck("serve", "--model", folder)
    (message,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "inputSize and layout" in message


def hugging_face(folder, labels=LABELS, **preprocessor):
    (folder / "onnx").mkdir()
    onnx.save(colour_graph(3, shape=ANY_SHAPE), folder / "onnx" / "model_int8.onnx")
    config = {"id2label": dict(reversed(list(enumerate(labels))))}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(NORMALISED | preprocessor))
    return folder


@pytest.mark.parametrize(
    ("processor", "keys", "expected"),
    [
        ("ViT", {"size": 224}, (224, 224, None, False)),
        ("ViT", {"size": {"height": 160, "width": 240}}, (240, 160, None, False)),
        ("ConvNext", {"size": 224, "crop_pct": 0.875}, (224, 224, 0.875, False)),
        ("ConvNext", {"size": {"shortest_edge": 384}, "crop_pct": 0.875}, (384, 384, None, False)),
        ("MobileNetV2", {"size": {"shortest_edge": 256}}, (224, 224, 0.875, False)),
        ("Levit", {"size": 224}, (224, 224, 0.875, False)),
        ("DeiT", {"size": 256}, (224, 224, 0.875, True)),
    ],
)
def test_hugging_face_framing(tmp_path, processor, keys, expected):
    if processor in ("MobileNetV2", "Levit", "DeiT"):
        keys = keys | {"do_center_crop": True, "crop_size": {"height": 224, "width": 224}}
    folder = hugging_face(tmp_path, image_processor_type=f"{processor}ImageProcessor", **keys)
    framing = read_manifest(folder).framing()
    assert (framing.width, framing.height, framing.crop, framing.squash) == expected


@pytest.mark.parametrize(
    ("keys", "fed"),
    [
        ({}, [1.2, -2, -3]),
        ({"do_normalize": False, "do_rescale": False}, [255, 0, 0]),
        ({"include_top": True}, [2.4, -8, -15]),
        ({"feature_extractor_type": "MobileViTFeatureExtractor"}, [0, 0, 1]),
    ],
)
def test_hugging_face_normalisation(tmp_path, keys, fed):
    logits = observe(hugging_face(tmp_path, size=32, **keys), coloured(0)).output.logits
    assert logits == pytest.approx(20 * (2 * np.eye(3) - 1) @ (np.array(fed) - 0.5), rel=1e-4)


def test_a_manifest_names_the_plant_of_a_hugging_face_folder(tmp_path):
    folder = hugging_face(tmp_path, ["angular_leaf_spot", "bean_rust", "healthy"], size=32)
    with pytest.raises(ModelError, match=r"give the plant in manifest\.json"):
        Model(folder)
    (folder / "manifest.json").write_text('{"plant": "Bean"}')
    assert Model(folder).classes[1].class_name == "Bean___bean_rust"


def test_unnamed_classes_and_other_folders_are_refused(tmp_path):
    with pytest.raises(ModelError, match="not a model folder"):
        Model(tmp_path)
    with pytest.raises(ModelError, match="put their names in its id2label"):
        Model(hugging_face(tmp_path, ["LABEL_0", "LABEL_1", "LABEL_2"], size=32))


def test_whatever_changes_the_logits_changes_the_fingerprint(tmp_path):
    def fingerprint(labels=LABELS, **manifest):
        graph = colour_graph(3, shape=ANY_SHAPE)
        return Model(colour_model(tmp_path, labels, graph, **manifest)).fingerprint

    changes = [
        {},
        {"labels": LABELS[::-1]},
        {"outside": LABELS[:1]},
        {"inputSize": [32, 48]},
        {"crop": 0.9},
        {"crop": 0.9, "squash": True},
        {"channels": "BGR"},
        {"interpolation": "bilinear"},
    ]
    assert len({fingerprint(**change) for change in changes}) == len(changes)
    assert fingerprint(name="x", names={LABELS[0]: "Algal spot"}, mean=0) == fingerprint()


def test_retrained_external_weights_refuse_the_old_calibration(tmp_path):
    def export(sharpness):
        weights = tmp_path / ("w" * 130)
        weights.unlink(missing_ok=True)
        options = {"save_as_external_data": True, "location": weights.name, "size_threshold": 16}
        onnx.save(colour_graph(3, sharpness), tmp_path / "model.onnx", **options)
        return (tmp_path / "model.onnx").read_bytes()

    colour_model(tmp_path, LABELS)
    graph = export(20)
    calibration = {"modelFingerprint": Model(tmp_path).fingerprint}
    (tmp_path / "calibration.json").write_text(json.dumps(calibration))
    Pipeline(tmp_path)
    assert export(10) == graph
    with pytest.raises(ModelError, match=r"`leafcheck calibrate` again.*serve the model folder"):
        Pipeline(tmp_path)
