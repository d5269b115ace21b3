"""Measure whether a photo has usable colour. The backbone was taught to ignore it, so can't say."""

import torch
from onnx import TensorProto

from training.graph import INPUT_NAME, Graph

_GREENEST_SHARE = 0.02
_LEAST_LEVELS = 4.0  # of 255


def add_colourlessness(graph: Graph) -> str:
    """(1, 1): near 1 for a grey or toned photo, and near 0 for any other.

    Such a photo has no green in it, and no colour but what follows from each pixel's brightness.
    """
    coarse = graph("Slice", INPUT_NAME, [0, 0], [graph.size_px] * 2, [1, 2], [3, 3])
    pixels = graph("Cast", graph("Reshape", coarse, [-1, 3]), to=TensorProto.FLOAT)
    channels = graph("Transpose", pixels)
    green, others = (graph("Gather", channels, rows) for rows in ([1], [0, 2]))
    greenness = graph("Relu", graph("Sub", green, graph("ReduceMax", others, [0])))
    count = max(1, round(_GREENEST_SHARE * (graph.size_px / 3) ** 2))
    greenest = graph("ReduceMean", graph.largest(greenness, count)[0], [1])

    def centred(rows: str) -> str:
        return graph("Sub", rows, graph("ReduceMean", rows, [1]))

    def without(rows: str, unit: str) -> str:
        return graph("Sub", rows, graph("MatMul", graph("Gemm", rows, unit, transB=1), unit))

    brightness = graph("ReduceMean", channels, [0])
    line = graph("LpNormalization", centred(brightness))
    curve = graph("LpNormalization", without(centred(graph("Mul", line, line)), line))
    rest = without(without(centred(graph("Sub", channels, brightness)), line), curve)
    unexplained = graph("Sqrt", graph("ReduceMean", graph("Mul", rest, rest)))
    lack = graph("Sub", torch.tensor(_LEAST_LEVELS), graph("Add", greenest, unexplained))
    return graph("Sigmoid", graph("Mul", lack, torch.tensor(4.0)))
