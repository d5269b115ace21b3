"""Write the backbone as a fast graph: int8 layers and fused attention."""

import torch
from onnx import TensorProto
from torch import Tensor, nn
from torch.nn import functional

from training.graph import INPUT_NAME, Graph
from training.network import FULL_BLOCKS, Block, Network
from training.quantise import InputStatistics, QuantisedLayer, observe, quantise


class FastBackbone:
    def __init__(self, graph: Graph, network: Network, pixels: Tensor) -> None:
        """`pixels` are typical pictures at the graph's size, which quantisation is tuned on."""
        self._graph, self._network, self._pixels = graph, network, pixels
        self._inputs = observe(network, pixels)

    def add(self) -> tuple[str, str, str]:
        """The (1, width) class token, the (kept, width) patches, and each cell's stand-in.

        A cell's stand-in is the row of the kept patch most like its own: itself, if it was kept.
        """
        graph, backbone = self._graph, self._network.backbone
        *blocks, last = backbone.encoder.layer
        tokens, stand_ins = self._chosen(self._blocks(blocks[:FULL_BLOCKS], self._embedding()))
        tokens = self._blocks(blocks[FULL_BLOCKS:], tokens)
        class_token = self._mlp(last, self._attention(last, tokens, class_token_only=True))
        return (
            graph("Squeeze", self._norm(class_token, backbone.layernorm), [0]),
            graph("Squeeze", self._norm(self._patches(tokens), backbone.layernorm), [0]),
            stand_ins,
        )

    def _blocks(self, blocks: list[Block], tokens: str) -> str:
        for block in blocks:
            tokens = self._mlp(block, self._attention(block, tokens))
        return tokens

    def _chosen(self, tokens: str) -> tuple[str, str]:
        """The class token with the kept patches, and each cell's stand-in."""
        graph, network, patches = self._graph, self._network, self._patches(tokens)
        rows = graph("Squeeze", patches, [0])
        standardised = graph("LayerNormalization", rows, torch.ones(network.width))
        count = network.kept_patches(network.side(graph.size_px) ** 2)
        _, kept = graph.largest(graph("MatMul", standardised, network.chooser), count)
        likeness = graph("Gemm", standardised, graph("Gather", standardised, kept), transB=1)
        class_token = graph("Slice", tokens, [0], [1], [1])
        return (
            graph("Concat", class_token, graph("Gather", patches, kept, axis=1), axis=1),
            graph("ArgMax", likeness, axis=1, keepdims=0),
        )

    def _patches(self, tokens: str) -> str:
        return self._graph("Slice", tokens, [1], [2**31], [1])

    def _embedding(self) -> str:
        graph, network = self._graph, self._network
        embeddings, patch_px = network.backbone.embeddings, network.backbone.config.patch_size
        side = network.side(graph.size_px)
        rows = graph("Reshape", INPUT_NAME, [side, patch_px, side, patch_px * 3])
        rows = graph("Reshape", graph("Transpose", rows, perm=[0, 2, 1, 3]), [1, side * side, -1])
        typical = functional.unfold(255 * self._pixels, patch_px, stride=patch_px)
        typical = typical.unflatten(1, (3, -1)).permute(0, 3, 2, 1).flatten(2)
        # Pixel normalisation is folded into the weights, and a black picture gives all the rest.
        weight = embeddings.patch_embeddings.projection.weight / (255 * network.pixel_std)
        weight = weight.permute(0, 2, 3, 1).flatten(1)
        black = embeddings((0 * self._pixels[:1] - network.pixel_mean) / network.pixel_std)
        layer = quantise(weight, torch.zeros(len(weight)), InputStatistics.of(typical))
        patches = self._smoothed_linear(graph("Cast", rows, to=TensorProto.FLOAT), layer)
        return graph("Concat", black[:, :1], graph("Add", patches, black[:, 1:]), axis=1)

    def _attention(self, block: Block, tokens: str, class_token_only: bool = False) -> str:
        graph, attention = self._graph, block.attention
        output = self._quantised(attention.o_proj, block.layer_scale1.lambda1)
        query = self._quantised(attention.q_proj)
        key = self._quantised(attention.k_proj)
        # Attention only averages values, so they can be smoothed beforehand for nothing.
        value = self._quantised(attention.v_proj, 1 / output.divisor)
        asking = normalised = self._norm(tokens, block.norm1, query.divisor)
        if class_token_only:
            asking, tokens = (graph("Slice", rows, [0], [1], [1]) for rows in (normalised, tokens))
        attended = graph(
            "MultiHeadAttention",
            self._linear(asking, query),
            self._linear(normalised, key),
            self._linear(normalised, value),
            num_heads=attention.num_attention_heads,
            domain="com.microsoft",
        )
        return graph("Add", tokens, self._linear(attended, output))

    def _mlp(self, block: Block, tokens: str) -> str:
        widening = self._quantised(block.mlp.fc1)
        narrowing = self._quantised(block.mlp.fc2, block.layer_scale2.lambda1)
        hidden = self._linear(self._norm(tokens, block.norm2, widening.divisor), widening)
        hidden = self._graph("Gelu", hidden, domain="com.microsoft")
        return self._graph("Add", tokens, self._smoothed_linear(hidden, narrowing))

    def _quantised(self, layer: nn.Linear, gain: Tensor | None = None) -> QuantisedLayer:
        gain = torch.ones(layer.out_features) if gain is None else gain
        return quantise(layer.weight * gain[:, None], layer.bias * gain, self._inputs[layer])

    def _linear(self, tokens: str, layer: QuantisedLayer) -> str:
        """`tokens` are divided by the layer's divisor already."""
        weights = layer.integers, layer.scale, "", layer.bias
        return self._graph("DynamicQuantizeMatMul", tokens, *weights, domain="com.microsoft")

    def _smoothed_linear(self, tokens: str, layer: QuantisedLayer) -> str:
        return self._linear(self._graph("Mul", tokens, 1 / layer.divisor), layer)

    def _norm(self, tokens: str, norm: nn.LayerNorm, divisor: Tensor | float = 1.0) -> str:
        weight, bias = norm.weight / divisor, norm.bias / divisor
        return self._graph("LayerNormalization", tokens, weight, bias, epsilon=norm.eps)
