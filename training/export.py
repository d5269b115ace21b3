"""Write a trained network as a model folder."""

from pathlib import Path

import torch
from rich.progress import track
from torch import Tensor, nn

from app.model.manifest import FILE_NAME, Manifest
from training.batches import Batches
from training.fast_backbone import FastBackbone
from training.gaussians import Gaussians
from training.graph import Graph
from training.network import Network, worst_patches
from training.recipe import Recipe
from training.samples import Sampler
from training.taxonomy import Taxonomy

_TYPICAL_PICTURES = 48  # that quantisation is tuned on
_SIGNALS = ["sick", "damage", "novelty"]
_VOTE = 0.05


@torch.no_grad()
def export(network: Network, sampler: Sampler, recipe: Recipe, folder: Path, version: str) -> None:
    taxonomy, size_px = sampler.taxonomy, recipe.export.size_px
    published = Network(recipe.backbone, taxonomy).backbone
    for own, original in zip(network.backbone.parameters(), published.parameters(), strict=True):
        own.lerp_(original.to(own.device), recipe.export.published_share)
    pixels, pooled, allowed = describe(network, sampler, recipe)

    graph = Graph(size_px)
    class_token, patches = FastBackbone(graph, network.cpu(), pixels).add()
    outputs = _add_head(graph, network, Gaussians.fit(pooled, allowed), class_token, patches)
    manifest = _manifest(taxonomy, recipe, version)
    folder.mkdir(exist_ok=True)
    (folder / manifest.file).write_bytes(graph.finish(outputs))
    (folder / FILE_NAME).write_text(manifest.model_dump_json(indent=2, exclude_unset=True) + "\n")


def describe(network: Network, sampler: Sampler, recipe: Recipe) -> tuple[Tensor, Tensor, Tensor]:
    """A few typical pictures, and many samples' pooled features and classes."""
    count = -(-recipe.export.described_samples // recipe.batch)
    batches = Batches(sampler, recipe, [recipe.export.size_px] * count).starting_at(0)
    pixels: list[Tensor] = []
    pooled, allowed = [], []
    for batch in track(batches, "Describing the classes", count):
        if len(pixels) < _TYPICAL_PICTURES:
            pixels.extend(batch.pixels)
        pooled.append(network(batch.pixels.to(network.plant_of.device)).pooled.cpu())
        allowed.append(batch.allowed)
    return torch.stack(pixels), torch.cat(pooled), torch.cat(allowed)


def _add_head(
    graph: Graph, network: Network, gaussians: Gaussians, class_token: str, patches: str
) -> dict[str, tuple[str, list[int]]]:
    """Network's own head, with the Gaussians. A test checks that the two agree."""

    def linear(rows: str, layer: nn.Linear) -> str:
        return graph("Gemm", rows, layer.weight, layer.bias, transB=1)

    side = graph.size_px // network.backbone.config.patch_size
    pooled = graph("Concat", class_token, graph("ReduceMean", patches, [0]), axis=1)
    symptoms = graph("Transpose", linear(patches, network.symptom))
    sick = graph("ReduceMean", graph.largest(symptoms, worst_patches(side * side)), [1])
    lesions = graph("MatMul", graph("Softmax", symptoms), patches)

    plants = graph("LogSoftmax", linear(pooled, network.plant))
    health = graph("Softplus", graph("Mul", sick, -network.health_sign))
    problems = linear(graph("Concat", pooled, lesions, axis=1), network.problem)
    rivals = graph(
        "Transpose", graph("ReduceLogSumExp", graph("Add", problems, network.rivals), [1])
    )
    logits = graph(
        "Sum",
        graph("Gather", plants, network.plant_of, axis=1),
        graph("Mul", health, -network.health_sign.abs()),
        graph("Sub", problems, rivals),
    )

    standardised = graph("Div", graph("Sub", pooled, gaussians.centre), gaussians.spread)
    offsets = graph("Sub", graph("MatMul", standardised, gaussians.whitening), gaussians.means)
    nearest = graph("ReduceMin", graph("ReduceSumSquare", offsets, [1]), [0])
    novelty = graph("Log", graph("Div", nearest, torch.tensor(float(len(gaussians.centre)))))
    damage = graph("Sigmoid", linear(pooled, network.damage))
    return {
        "logits": (logits, [1, len(network.plant_of)]),
        "signals": (graph("Concat", sick, damage, novelty, axis=1), [1, len(_SIGNALS)]),
        "embedding": (graph("LpNormalization", standardised), [1, len(gaussians.centre)]),
        "symptoms": (
            graph("Reshape", graph("Sigmoid", symptoms), [1, side, side]),
            [1, side, side],
        ),
    }


def _manifest(taxonomy: Taxonomy, recipe: Recipe, version: str) -> Manifest:
    return Manifest(
        format_version=1,
        name=recipe.name,
        version=version,
        labels=taxonomy.names,
        outside=taxonomy.names[len(taxonomy.served) :],
        input_size=recipe.export.size_px,
        layout="NHWC",
        output="logits",
        signals=_SIGNALS,
    )
