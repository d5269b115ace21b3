"""Measure whether a photo has usable colour. The backbone was taught to ignore it, so can't say."""

import torch
from onnx import TensorProto

from training.graph import INPUT_NAME, Graph

_GREENEST_SHARE = 0.02
_BANDS = 32  # of brightness
# Of 255. Compression leaves up to 5 in a toned photo, as much as a leaf with no green may have. So
# the measure falls slowly: between the two, a photo isn't refused, but can't be labelled high.
_ENOUGH_LEVELS = 12.0


def add_colourlessness(graph: Graph) -> str:
    """(1, 1): 1 for a grey photo, nearly that for a toned one, and under 0 for a colourful one.

    Such a photo has no green in it, and no colour but what follows from each pixel's brightness.
    """
    coarse = graph("Slice", INPUT_NAME, [0, 0], [graph.size_px] * 2, [1, 2], [3, 3])
    pixels = graph("Cast", graph("Reshape", coarse, [-1, 3]), to=TensorProto.FLOAT)
    channels = graph("Transpose", pixels)
    green, others = (graph("Gather", channels, rows) for rows in ([1], [0, 2]))
    greenness = graph("Relu", graph("Sub", green, graph("ReduceMax", others, [0])))
    count = max(1, round(_GREENEST_SHARE * (graph.size_px / 3) ** 2))
    greenest = graph("ReduceMean", graph.largest(greenness, count)[0], [1])

    brightness = graph("ReduceMean", channels, [0])
    tint = graph("Sub", channels, brightness)
    band = graph("Floor", graph("Mul", brightness, torch.tensor(_BANDS / 256)))
    in_band = graph("Equal", band, torch.arange(float(_BANDS))[:, None])
    members = graph("Cast", in_band, to=TensorProto.FLOAT)
    shares = graph("LpNormalization", members, p=1)
    usual_tint = graph("MatMul", graph("Gemm", tint, shares, transB=1), members)
    rest = graph("Sub", tint, usual_tint)
    unexplained = graph("Sqrt", graph("ReduceMean", graph("Mul", rest, rest)))
    colour = graph("Div", graph("Add", greenest, unexplained), torch.tensor(_ENOUGH_LEVELS))
    return graph("Sub", torch.tensor(1.0), colour)
