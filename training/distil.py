"""Train the large teacher, then the small student that is served."""

from typing import TypedDict

import torch
from torch import Tensor

from training.augment import resized
from training.batches import Batches
from training.finetune import finetune
from training.network import Network
from training.recipe import Recipe
from training.run_folder import RunFolder
from training.taxonomy import Taxonomy

_TYPICAL_PICTURES = 64


class Student(TypedDict):
    """All that an export needs."""

    weights: dict[str, Tensor]
    pooled: Tensor  # features of varied samples
    allowed: Tensor  # those samples' classes
    pictures: Tensor  # a few samples, as bytes, to tune quantisation on


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def distil(recipe: Recipe, taxonomy: Taxonomy, batches: Batches, run: RunFolder) -> Student:
    torch.manual_seed(recipe.seed)
    torch.set_float32_matmul_precision("high")
    teacher, student = (
        Network(stage, taxonomy).to(best_device()) for stage in (recipe.teacher, recipe.student)
    )
    finetune(teacher, recipe.teacher, batches, run.checkpoint("teacher"), None)
    finetune(student, recipe.student, batches, run.checkpoint("student"), teacher)
    return _described(student, recipe, batches)


@torch.no_grad()
def _described(network: Network, recipe: Recipe, batches: Batches) -> Student:
    pooled, allowed, sizes_px = [], [], recipe.student.sizes_px
    for index in range(recipe.described_batches):
        batch = batches.draw(recipe.student.batch, smallest_area=0.6)
        pooled.append(network(resized(batch.pixels, sizes_px[index % len(sizes_px)])).pooled)
        allowed.append(batch.allowed)
    return Student(
        weights={name: tensor.cpu() for name, tensor in network.state_dict().items()},
        pooled=torch.cat(pooled).half().cpu(),
        allowed=torch.cat(allowed).cpu(),
        pictures=(255 * batches.draw(_TYPICAL_PICTURES).pixels).round().byte().cpu(),
    )
