"""Fine-tune a network, on the labels alone or also after a teacher."""

import math
import time
from pathlib import Path

import torch
from rich.progress import track
from torch import nn

from training.augment import resized
from training.batches import Batches
from training.losses import Imitation, label_loss
from training.network import Network
from training.recipe import Stage
from training.run_folder import save

_CHECKPOINT_EVERY_S = 300
_LABELS_BESIDE_TEACHER = 0.5
_BLENDS_SHARE = 0.375


def finetune(
    network: Network, stage: Stage, batches: Batches, checkpoint: Path, teacher: Network | None
) -> None:
    """Resumes from the checkpoint, if there is one."""
    device = network.plant_of.device
    imitation = Imitation(network, teacher).to(device) if teacher else nn.Identity()
    trained = nn.ModuleList([network, imitation])
    optimiser = _optimiser(trained, network, stage)
    done, saved_at = 0, time.monotonic()
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        trained.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    if device.type == "cuda":
        for block in network.backbone.encoder.layer:
            block.compile(dynamic=False)

    network.train()
    for step in track(range(done + 1, stage.steps + 1), f"Fine-tuning {stage.repository}"):
        size_px = stage.sizes_px[step % len(stage.sizes_px)]
        if teacher:
            blends = math.ceil(_BLENDS_SHARE * stage.batch)
            batch = batches.draw(stage.batch - blends)
            pixels = torch.cat([batch.pixels, batches.blends(blends)])
            with torch.no_grad():
                taught = teacher(pixels)
            own = network(resized(pixels, size_px))
            loss = _LABELS_BESIDE_TEACHER * label_loss(own, batch, network) + imitation(own, taught)
        else:
            batch = batches.draw(stage.batch)
            loss = label_loss(network(resized(batch.pixels, size_px)), batch, network)
        _set_rates(optimiser, step / stage.steps)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trained.parameters(), 5.0)
        optimiser.step()
        if time.monotonic() > saved_at + _CHECKPOINT_EVERY_S or step == stage.steps:
            state = {"weights": trained.state_dict(), "optimiser": optimiser.state_dict()}
            save({**state, "step": step}, checkpoint)
            saved_at = time.monotonic()
    network.eval()


def _optimiser(trained: nn.Module, network: Network, stage: Stage) -> torch.optim.AdamW:
    backbone = network.backbone
    layers = [backbone.embeddings, *backbone.encoder.layer, backbone.layernorm]
    first = stage.frozen_blocks and stage.frozen_blocks + 1
    nn.ModuleList(layers[:first]).requires_grad_(False)
    # The backbone warms up slowly, so that the head works before its gradients change much.
    groups = [
        {
            "params": layer.parameters(),
            "peak": stage.backbone_rate * stage.rate_decay_per_block**depth,
            "warm_up": 0.1,
        }
        for depth, layer in enumerate(reversed(layers[first:]))
    ]
    head = [tensor for name, tensor in trained.named_parameters() if "backbone" not in name]
    groups.append({"params": head, "peak": stage.head_rate, "warm_up": 0.01})
    return torch.optim.AdamW(groups, weight_decay=0.02, fused=True)


def _set_rates(optimiser: torch.optim.AdamW, progress: float) -> None:
    for group in optimiser.param_groups:
        rise = min(1.0, progress / group["warm_up"])
        group["lr"] = group["peak"] * rise * (0.505 + 0.495 * math.cos(math.pi * progress))
