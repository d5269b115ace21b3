"""Classes and tiny models, for tests that must not depend on the shipped model."""

import io
import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from leafcheck.taxonomy.classes import Classes
from leafcheck.taxonomy.labels import PLANTVILLAGE

CLASSES = Classes(PLANTVILLAGE)
COLOURS = [
    (255, 0, 0),
    (0, 255, 0),
    (0, 0, 255),
    (255, 255, 0),
    (0, 255, 255),
    (255, 0, 255),
    (255, 255, 255),
    (0, 0, 0),
]


def coloured(index, size=(64, 48)):
    """A photo that a colour model gives to its label at this index."""
    file = io.BytesIO()
    Image.new("RGB", size, COLOURS[index]).save(file, "PNG")
    return file.getvalue()


def colour_graph(count, sharpness=20, shape=(1, 3, 32, 32)):
    """Each logit says how near the mean colour, from 0 to 1, is to one of COLOURS."""
    weights = sharpness * (np.resize(COLOURS, (count, 3)).T / 127.5 - 1)
    constants = {"weights": weights, "half": 0.5}
    nodes = [
        helper.make_node("GlobalAveragePool", ["image"], ["pooled"]),
        helper.make_node("Flatten", ["pooled"], ["colour"]),
        helper.make_node("Sub", ["colour", "half"], ["centred"]),
        helper.make_node("MatMul", ["centred", "weights"], ["logits"]),
        helper.make_node("ReduceMean", ["image"], ["symptoms"], axes=[1], keepdims=0),
    ]
    graph = helper.make_graph(
        nodes,
        "colours",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in ("logits", "symptoms")
        ],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def colour_model(folder, labels, graph=None, **manifest):
    """Write a model folder. Keyword arguments are manifest keys."""
    folder.mkdir(exist_ok=True)
    onnx.save(graph or colour_graph(len(labels)), folder / "model.onnx")
    usual = {"labels": list(labels), "inputSize": 32, "layout": "NCHW"}
    (folder / "manifest.json").write_text(json.dumps(usual | manifest))
    return folder
