"""The usual PlantVillage model: MobileNetV2 in fp32, with a head fitted on lab photos alone."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression

from benchmarks.inputs import data_folder
from benchmarks.plain import plainly_decoded
from training.graph import INPUT_NAME, Graph

_REPOSITORY, _REVISION = "timm/mobilenetv2_100.ra_in1k", "5afa12513b048c79b9147a5d210e9bdc50035481"
_SIZE_PX = 224
_STAGES = [(1, 1), (2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1)]  # blocks, and the first's stride


class _Network:
    """Written straight to ONNX, as timm would bring torch and torchvision, several GB."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights, self.graph = weights, Graph(_SIZE_PX)
        graph = self.graph
        pixels = graph("Cast", INPUT_NAME, to=TensorProto.FLOAT)
        pixels = graph("Sub", pixels, 255 * np.array([0.485, 0.456, 0.406], "f4"))
        pixels = graph("Div", pixels, 255 * np.array([0.229, 0.224, 0.225], "f4"))
        rows = self._convolve(graph("Transpose", pixels, perm=[0, 3, 1, 2]), "conv_stem", "bn1", 2)
        for stage, (blocks, stride) in enumerate(_STAGES):
            for block in range(blocks):
                changed = self._block(rows, f"blocks.{stage}.{block}.", 1 if block else stride)
                rows = graph("Add", rows, changed) if block else changed
        rows = self._convolve(rows, "conv_head", "bn2")
        self.features = graph("Flatten", graph("GlobalAveragePool", rows))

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
        weight, graph = self._weights[f"{layer}.weight"], self.graph
        group, pads = len(weight) if weight.shape[1] == 1 else 1, [weight.shape[2] // 2] * 4
        rows = graph("Conv", rows, weight, group=group, pads=pads, strides=[stride] * 2)
        parts = ("weight", "bias", "running_mean", "running_var")
        rows = graph("BatchNormalization", rows, *(self._weights[f"{norm}.{at}"] for at in parts))
        return graph("Clip", rows, np.float32(0), np.float32(6)) if clipped else rows


def write_mobilenet(path: Path) -> None:
    weights = hf_hub_download(_REPOSITORY, "model.safetensors", revision=_REVISION)
    network = _Network(load_file(weights))
    graph = network.graph
    session = onnxruntime.InferenceSession(
        graph.finish({"features": (network.features, [1, 1280])})
    )
    photos = sorted((data_folder() / "train" / "plantvillage").glob("*/*"))[::3]
    pictures = (plainly_decoded(photo.read_bytes(), _SIZE_PX) for photo in photos)
    features = [session.run(None, {INPUT_NAME: picture[None]})[0][0] for picture in pictures]
    head = LogisticRegression(max_iter=300).fit(features, [photo.parent.name for photo in photos])
    logits = graph(
        "Gemm", network.features, head.coef_.T.astype("f4"), head.intercept_.astype("f4")
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(graph.finish({"logits": (logits, [1, len(head.classes_)])}))
