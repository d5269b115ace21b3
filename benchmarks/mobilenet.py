"""The usual PlantVillage model: MobileNetV2 in fp32, with a head fitted on lab photos alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression

from benchmarks.inputs import data_folder
from benchmarks.plain import plainly_decoded

_REPOSITORY, _REVISION = "timm/mobilenetv2_100.ra_in1k", "5afa12513b048c79b9147a5d210e9bdc50035481"
_SIZE_PX = 224
_STAGES = [(1, 1), (2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1)]  # blocks, and the first's stride


class _Network:
    """Written straight to ONNX, as timm would bring torch and torchvision, several GB."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        pixels = self.add("Cast", "image", to=TensorProto.FLOAT)
        pixels = self.add("Sub", pixels, 255 * np.array([0.485, 0.456, 0.406]))
        pixels = self.add("Div", pixels, 255 * np.array([0.229, 0.224, 0.225]))
        rows = self._convolve(
            self.add("Transpose", pixels, perm=[0, 3, 1, 2]), "conv_stem", "bn1", 2
        )
        for stage, (blocks, stride) in enumerate(_STAGES):
            for block in range(blocks):
                changed = self._block(rows, f"blocks.{stage}.{block}.", 1 if block else stride)
                rows = self.add("Add", rows, changed) if block else changed
        rows = self._convolve(rows, "conv_head", "bn2")
        self.features = self.add("Flatten", self.add("GlobalAveragePool", rows))

    def add(self, operator: str, first: str, *others: Any, **attributes: Any) -> str:
        output, inputs = f"{operator}_{len(self._nodes)}", [first]
        for other in others:
            inputs.append(other if isinstance(other, str) else f"{output}_{len(inputs)}")
            if not isinstance(other, str):
                self._constants.append(numpy_helper.from_array(np.asarray(other, "f4"), inputs[-1]))
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def up_to(self, output: str) -> bytes:
        image = helper.make_tensor_value_info(
            "image", TensorProto.UINT8, [1, _SIZE_PX, _SIZE_PX, 3]
        )
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "mobilenet", [image], [result], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
        return bytes(model.SerializeToString())

    def _block(self, rows: str, prefix: str, stride: int) -> str:
        widens = f"{prefix}conv_pwl.weight" in self._weights
        layers = ["conv_pw", "conv_dw", "conv_pwl"] if widens else ["conv_dw", "conv_pw"]
        for number, layer in enumerate(layers, 1):
            step, clipped = stride if layer == "conv_dw" else 1, number < len(layers)
            rows = self._convolve(rows, prefix + layer, f"{prefix}bn{number}", step, clipped)
        return rows

    def _convolve(
        self, rows: str, layer: str, norm: str, stride: int = 1, clipped: bool = True
    ) -> str:
        weight = self._weights[f"{layer}.weight"]
        group, pads = len(weight) if weight.shape[1] == 1 else 1, [weight.shape[2] // 2] * 4
        rows = self.add("Conv", rows, weight, group=group, pads=pads, strides=[stride] * 2)
        parts = ("weight", "bias", "running_mean", "running_var")
        rows = self.add(
            "BatchNormalization", rows, *(self._weights[f"{norm}.{at}"] for at in parts)
        )
        return self.add("Clip", rows, 0, 6) if clipped else rows


def write_mobilenet(path: Path) -> None:
    weights = hf_hub_download(_REPOSITORY, "model.safetensors", revision=_REVISION)
    network = _Network(load_file(weights))
    session = onnxruntime.InferenceSession(network.up_to(network.features))
    photos = sorted((data_folder() / "train" / "plantvillage").glob("*/*"))[::3]
    pictures = (plainly_decoded(photo.read_bytes(), _SIZE_PX) for photo in photos)
    features = [session.run(None, {"image": picture[None]})[0][0] for picture in pictures]
    head = LogisticRegression(max_iter=300).fit(features, [photo.parent.name for photo in photos])
    logits = network.add("Gemm", network.features, head.coef_.T, head.intercept_)
    path.write_bytes(network.up_to(logits))
