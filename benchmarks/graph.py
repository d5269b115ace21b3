"""The shipped graph against a stock fp32 export of the same weights. Needs the `train` extra."""

import io
import time
from pathlib import Path

import numpy as np
import onnx
import torch
import typer
from onnx.utils import Extractor
from torch import Tensor, nn

from app.fitting.labels import LAB_SOURCE
from app.model import SHIPPED_MODEL
from app.model.session import Model
from benchmarks.inputs import data_folder
from training.backbone import WIDTH
from training.finetune import Network, single_threaded
from training.head import POOLED_WIDTH
from training.photos import prepared_photos


class _Stock(nn.Module):
    """Every block computes every token, as the published model does."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.backbone = network.backbone

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        pooled: Tensor = self.backbone(self.backbone.embed(pixels), last_kept=slice(None))
        return pooled, pooled[:, :WIDTH]


def _after_backbone(shipped: bytes) -> onnx.ModelProto:
    """The head and the votes, which are fp32 already."""
    model = onnx.load_from_string(shipped)
    head = next(node for node in model.graph.node if node.op_type == "Gemm")
    pooling = next(node for node in model.graph.node if head.input[0] in node.output)
    widths = {pooling.output[0]: POOLED_WIDTH, pooling.input[0]: WIDTH}
    model.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, width])
        for name, width in widths.items()
    )
    return Extractor(model).extract_model(list(widths), ["logits"])


def compare(weights: Path) -> None:
    model = Model(SHIPPED_MODEL)
    network, size_px = Network(), model.framing.width
    network.load_state_dict(torch.load(weights))
    exported, sample = io.BytesIO(), torch.zeros(1, size_px, size_px, 3, dtype=torch.uint8)
    torch.onnx.export(_Stock(network).eval(), (sample,), exported, dynamo=False)  # type: ignore[arg-type]
    shipped = (SHIPPED_MODEL / "model.onnx").read_bytes()
    stock = (exported.getvalue(), _after_backbone(shipped).SerializeToString())
    sessions = {
        "stock fp32": [single_threaded(graph) for graph in stock],
        "shipped": [single_threaded(shipped)],
    }

    photos = [
        photo
        for photo in prepared_photos(data_folder())
        if photo.split == "test" and photo.source != LAB_SOURCE and photo.label < len(model.classes)
    ]
    seconds, answers = np.zeros((2, len(photos), len(sessions)))
    for row, photo in enumerate(photos):
        for column, stages in enumerate(sessions.values()):
            values = [np.asarray(photo.load(size_px))[None]]
            started = time.perf_counter()
            for session in stages:
                names = (port.name for port in session.get_inputs())
                values = session.run(None, dict(zip(names, values, strict=True)))
            answers[row, column] = values[0].argmax()
            seconds[row, column] = time.perf_counter() - started
    for name, own_seconds, own_answers in zip(sessions, seconds.T, answers.T, strict=True):
        accuracy = np.mean(own_answers == [photo.label for photo in photos])
        print(
            f"{name}: {1000 * np.median(own_seconds):.1f} ms, top-1 {accuracy:.1%} of {len(photos)}"
        )
    print(f"Same top class: {np.mean(answers[:, 0] == answers[:, 1]):.1%}")


if __name__ == "__main__":
    typer.run(compare)
