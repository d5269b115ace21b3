"""Write a trained network as a model folder."""

import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn

from leafcheck.model.manifest import FILE_NAME, Manifest
from training.batches import Batch, Batches
from training.colour import add_colourlessness
from training.fast_backbone import FastBackbone
from training.graph import Graph
from training.neighbours import Neighbours
from training.network import Network, worst_patches
from training.recipe import Recipe
from training.run_folder import save
from training.samples import Sampler
from training.taxonomy import Taxonomy

_TYPICAL_BATCHES = 2  # that quantisation is tuned on
_SIGNALS = ["sick", "damage"]


@torch.no_grad()
def finish(network: Network, sampler: Sampler, recipe: Recipe, kept_at: Path) -> Neighbours:
    """Make the recipe's adjustments to the network, and find its neighbours, unless kept before."""
    settings = recipe.export
    published = Network(recipe.backbone, sampler.taxonomy).backbone
    network.move_towards(published.parameters(), settings.published_share)
    network.symptom.bias.add_(settings.symptom_offset)
    for tensor in network.problem.parameters():
        tensor.mul_(settings.problem_scale)
    network.kept_share = settings.kept_share
    if not kept_at.exists():
        save(vars(Neighbours.fit(*_described(network, sampler, recipe))), kept_at)
    return Neighbours(**torch.load(kept_at))


@torch.no_grad()
def export(
    network: Network,
    neighbours: Neighbours,
    sampler: Sampler,
    recipe: Recipe,
    folder: Path,
    version: str,
) -> None:
    taxonomy, settings = sampler.taxonomy, recipe.export
    typical = _batches(sampler, recipe, _TYPICAL_BATCHES)
    graph, pixels = Graph(settings.size_px), torch.cat([batch.pixels for batch in typical])
    class_token, patches, stand_ins = FastBackbone(graph, network.cpu(), pixels).add()
    features = graph("Concat", class_token, graph("ReduceMean", patches, [0]), axis=1)
    logits, signals, symptoms = _add_head(graph, network, features, patches)
    map_shape = [1, *[network.side(settings.size_px)] * 2]
    cells = graph("Reshape", graph("Gather", symptoms, stand_ins, axis=1), map_shape)

    standardised = graph("Div", graph("Sub", features, neighbours.mean), neighbours.spread)
    vote = neighbours.add_vote(graph, standardised, settings.neighbours_weight)
    outputs = {
        "logits": (graph("Add", logits, vote), [1, len(taxonomy.names)]),
        "signals": (signals, [1, len(_SIGNALS)]),
        "embedding": (graph("LpNormalization", standardised), [1, len(neighbours.mean)]),
        "symptoms": (cells, map_shape),
    }
    manifest = _manifest(taxonomy, recipe, version)
    folder.mkdir(exist_ok=True)
    (folder / manifest.file).write_bytes(graph.finish(outputs))
    (folder / FILE_NAME).write_text(manifest.model_dump_json(indent=2, exclude_unset=True) + "\n")


def _batches(sampler: Sampler, recipe: Recipe, count: int) -> Iterable[Batch]:
    """As the last phase draws them, at the size that is served."""
    phase = recipe.phases[-1].model_copy(update={"sizes_px": [recipe.export.size_px]})
    return Batches(sampler, recipe, [phase] * count).starting_at(0)


def _described(network: Network, sampler: Sampler, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """The pooled features and classes of every photo as it is, and of samples as training draws."""
    size_px, count = recipe.export.size_px, math.ceil(recipe.export.samples / recipe.batch)
    rows = torch.arange(len(sampler.photos)).split(recipe.batch)
    pictures = (np.array([sampler.photos[row].load(size_px) for row in some]) for some in rows)
    real = zip(
        (torch.tensor(some).permute(0, 3, 1, 2) / 255 for some in pictures),
        torch.tensor(sampler.allowed).split(recipe.batch),
        strict=True,
    )
    drawn = ((batch.pixels, batch.allowed) for batch in _batches(sampler, recipe, count))
    pooled, allowed = [], []
    for pixels, classes in track(chain(real, drawn), "Finding neighbours", len(rows) + count):
        pooled.append(network(pixels.to(network.plant_of.device)).pooled.cpu())
        allowed.append(classes)
    return torch.cat(pooled), torch.cat(allowed)


def _add_head(graph: Graph, network: Network, pooled: str, patches: str) -> tuple[str, str, str]:
    """The logits, the signals and each kept patch's chance of symptoms."""

    def linear(rows: str, layer: nn.Linear) -> str:
        return graph("Gemm", rows, layer.weight, layer.bias, transB=1)

    symptoms = graph("Transpose", linear(patches, network.symptom))
    worst, _ = graph.largest(symptoms, worst_patches(network.side(graph.size_px) ** 2))
    sick = graph("ReduceMean", worst, [1])
    lesions = graph("MatMul", graph("Softmax", symptoms), patches)

    plants = graph("LogSoftmax", linear(pooled, network.plant))
    health = graph("Softplus", graph("Mul", sick, -network.health_sign))
    problems = linear(graph("Concat", pooled, lesions, axis=1), network.problem)
    rivals = graph("ReduceLogSumExp", graph("Add", problems, network.rivals), [1])
    logits = graph(
        "Sum",
        graph("Gather", plants, network.plant_of, axis=1),
        graph("Mul", health, -network.health_sign.abs()),
        graph("Sub", problems, graph("Transpose", rivals)),
    )
    learnt_damage = graph("Sigmoid", linear(pooled, network.damage))
    damage = graph("Max", learnt_damage, add_colourlessness(graph))
    return logits, graph("Concat", sick, damage, axis=1), graph("Sigmoid", symptoms)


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
