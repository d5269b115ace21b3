"""Fine-tune the network, phase by phase."""

import math
import time
from pathlib import Path

import torch
from rich.progress import track
from torch import nn

from training.batches import Batches
from training.losses import loss
from training.network import Network
from training.recipe import Backbone, Recipe
from training.run_folder import save
from training.samples import Sampler

_CHECKPOINT_EVERY_S = 240
_HEAD_RATE = 2.5e-4


def finetune(sampler: Sampler, recipe: Recipe, checkpoint: Path) -> Network:
    """On the best device that there is. Resumes from the checkpoint, if there is one."""
    torch.manual_seed(recipe.seed)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    network = Network(recipe.backbone, sampler.taxonomy).to(device).train()
    optimiser = _optimiser(network, recipe.backbone)
    done, saved_at = 0, time.monotonic()
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        network.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]

    phases = [phase for phase in recipe.phases for _ in range(phase.steps)]
    sizes_px = [phase.sizes_px[step % len(phase.sizes_px)] for step, phase in enumerate(phases)]
    batches = Batches(sampler, recipe, sizes_px).starting_at(done)
    for step, drawn in enumerate(track(batches, "Fine-tuning", len(phases) - done), done + 1):
        _freeze(network, phases[step - 1].frozen_blocks)
        _set_rates(optimiser, step / len(phases))
        batch = drawn.to(device)
        optimiser.zero_grad()
        loss(network(batch.pixels), batch, network).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        if time.monotonic() > saved_at + _CHECKPOINT_EVERY_S or step == len(phases):
            state = {"weights": network.state_dict(), "optimiser": optimiser.state_dict()}
            save({**state, "step": step}, checkpoint)
            saved_at = time.monotonic()
    return network.eval()


def _freeze(network: Network, blocks: int) -> None:
    network.backbone.embeddings.requires_grad_(blocks == 0)
    for index, block in enumerate(network.backbone.encoder.layer):
        block.requires_grad_(index >= blocks)


def _optimiser(network: Network, recipe: Backbone) -> torch.optim.AdamW:
    backbone = network.backbone
    layers = [backbone.embeddings, *backbone.encoder.layer, backbone.layernorm]
    # The backbone warms up slowly, so that the head works before its gradients change much.
    groups = [
        {
            "params": layer.parameters(),
            "peak": recipe.rate * recipe.rate_decay_per_block**depth,
            "warm_up": 0.12,
        }
        for depth, layer in enumerate(reversed(layers))
    ]
    head = [tensor for name, tensor in network.named_parameters() if "backbone" not in name]
    groups.append({"params": head, "peak": _HEAD_RATE, "warm_up": 0.002})
    return torch.optim.AdamW(groups, weight_decay=0.02, fused=True)


def _set_rates(optimiser: torch.optim.AdamW, progress: float) -> None:
    for group in optimiser.param_groups:
        rise = min(1.0, progress / group["warm_up"])
        group["lr"] = group["peak"] * rise * (0.505 + 0.495 * math.cos(math.pi * progress))
