"""Collect ONNX nodes into a graph that takes one photo."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

Operand: TypeAlias = str | ArrayLike
INPUT_NAME = "image"


class Graph:
    """Collects nodes. An operand is an earlier output's name, or a constant."""

    def __init__(self, size_px: int) -> None:
        self.size_px = size_px
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        output = f"{operator}_{len(self._nodes)}_0"
        inputs = [self._name(operand) for operand in operands]
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def largest(self, rows: str, count: int) -> tuple[str, str]:
        """Their values and their positions."""
        values = self("TopK", rows, [count])
        self._nodes[-1].output.append(positions := f"{values}_positions")
        return values, positions

    def finish(self, outputs: Mapping[str, tuple[str, Sequence[int]]]) -> bytes:
        """`outputs` maps each public name to its source and its shape."""
        renames = [helper.make_node("Identity", [at], [name]) for name, (at, _) in outputs.items()]
        shape = [1, self.size_px, self.size_px, 3]
        graph = helper.make_graph(
            self._nodes + renames,
            "leafcheck",
            [helper.make_tensor_value_info(INPUT_NAME, TensorProto.UINT8, shape)],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, dimensions)
                for name, (_, dimensions) in outputs.items()
            ],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name
