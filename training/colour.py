"""Measure whether a photo has usable colour. The backbone was taught to ignore it, so can't say."""

import torch
from onnx import TensorProto

from training.graph import INPUT_NAME, Graph

_GREENEST_SHARE = _WARMEST_SHARE = 0.02
_GROUND_SHARE = 0.1
_NOISE_LEVELS = 3.0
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
    greenest = _mean_of_top(graph, greenness, _GREENEST_SHARE)

    brightness = graph("ReduceMean", channels, [0])
    tint = graph("Sub", channels, brightness)
    band = graph("Floor", graph("Mul", brightness, torch.tensor(_BANDS / 256)))
    in_band = graph("Equal", band, torch.arange(float(_BANDS))[:, None])
    members = graph("Cast", in_band, to=TensorProto.FLOAT)
    shares = graph("LpNormalization", members, p=1)
    usual_tint = graph("MatMul", graph("Gemm", tint, shares, transB=1), members)
    rest = graph("Sub", tint, usual_tint)
    unexplained = graph("Sqrt", graph("ReduceMean", graph("Mul", rest, rest)))
    levels = graph("Sum", greenest, unexplained, _brown_on_plain(graph, channels, brightness))
    return graph("Sub", torch.tensor(1.0), graph("Div", levels, torch.tensor(_ENOUGH_LEVELS)))


def _brown_on_plain(graph: Graph, channels: str, brightness: str) -> str:
    """A dead leaf on paper has no green either, but toning would have tinted the paper too."""
    warmth = graph("Sub", *(graph("Gather", channels, rows) for rows in ([0], [2])))
    warmest = _mean_of_top(graph, warmth, _WARMEST_SHARE)
    # Toning fades towards black and white. This is half of the least that it would leave.
    from_ends = graph("Min", brightness, graph("Sub", torch.tensor(255.0), brightness))
    toned = graph("Mul", from_ends, graph("Div", warmest, torch.tensor(256.0)))
    untinted = _mean_of_top(graph, graph("Sub", toned, warmth), _GROUND_SHARE)
    return graph("Relu", graph("Sub", graph("Min", warmest, untinted), torch.tensor(_NOISE_LEVELS)))


def _mean_of_top(graph: Graph, row: str, share: float) -> str:
    count = max(1, round(share * (graph.size_px / 3) ** 2))
    return graph("ReduceMean", graph.largest(row, count)[0], [1])
