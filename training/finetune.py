"""Fine-tune the network, phase by phase."""

import time
from pathlib import Path
from typing import Any, cast

import torch
from rich.progress import track
from torch import nn
from torch.optim.swa_utils import AveragedModel

from training.batches import Batches
from training.losses import loss
from training.network import Network
from training.recipe import Backbone, Phase, Recipe
from training.run_folder import save
from training.samples import Sampler

_CHECKPOINT_EVERY_S = 240
_HEAD_RATE = 3.5e-4
_AVERAGE_EVERY_STEPS = 10
# While it is averaged, the backbone slips back towards its published weights over about this many
# steps, so that it keeps only what the photos go on teaching.
_MEMORY_STEPS = 6000


def finetune(sampler: Sampler, recipe: Recipe, checkpoint: Path) -> Network:
    """On the best device that there is. Resumes from the checkpoint, if there is one."""
    torch.manual_seed(recipe.seed)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    network = Network(recipe.backbone, sampler.taxonomy).to(device).train()
    published = [tensor.detach().clone() for tensor in network.backbone.parameters()]
    optimiser, mean = _optimiser(network, recipe.backbone), AveragedModel(network)
    parts: dict[str, Any] = {"weights": network, "optimiser": optimiser, "mean": mean}
    if recipe.compiled:
        for block in network.backbone.encoder.layer:
            block.compile(dynamic=True)
    done, saved_at = 0, time.monotonic()
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        done = saved["step"]

    phases = [phase for phase in recipe.phases for _ in range(phase.steps)]
    batches = Batches(sampler, recipe, phases).starting_at(done)
    for step, drawn in enumerate(track(batches, "Fine-tuning", len(phases) - done), done + 1):
        phase, batch = phases[step - 1], drawn.to(device)
        _enter(network, phase)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(1.0, step / len(phases) / group["warm_up"])
        optimiser.zero_grad()
        loss(network(batch.pixels), batch, network).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        if phase is phases[-1] and (len(phases) - step) % _AVERAGE_EVERY_STEPS == 0:
            network.move_towards(published, _AVERAGE_EVERY_STEPS / _MEMORY_STEPS)
            mean.update_parameters(network)
        if time.monotonic() > saved_at + _CHECKPOINT_EVERY_S or step == len(phases):
            state = {name: part.state_dict() for name, part in parts.items()}
            save({**state, "step": step}, checkpoint)
            saved_at = time.monotonic()
    return cast(Network, mean.module).eval()


def _enter(network: Network, phase: Phase) -> None:
    network.kept_share = phase.kept_share
    network.chooser.requires_grad_(phase.kept_share < 1)
    network.backbone.embeddings.requires_grad_(phase.frozen_blocks == 0)
    for index, block in enumerate(network.backbone.encoder.layer):
        block.requires_grad_(index >= phase.frozen_blocks)


def _optimiser(network: Network, recipe: Backbone) -> torch.optim.AdamW:
    backbone = network.backbone
    layers = [backbone.embeddings, *backbone.encoder.layer, backbone.layernorm]
    # The backbone warms up slowly, so that the head works before its gradients change much.
    groups = [
        {
            "params": layer.parameters(),
            "peak": recipe.rate * recipe.rate_decay_per_block**depth,
            "warm_up": 0.08,
        }
        for depth, layer in enumerate(reversed(layers))
    ]
    head = [tensor for name, tensor in network.named_parameters() if "backbone" not in name]
    groups.append({"params": head, "peak": _HEAD_RATE, "warm_up": 0.002})
    return torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
