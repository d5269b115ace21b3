"""A published backbone, and a head that asks: which plant, is it sick, and with what?"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model

from training.recipe import Backbone
from training.taxonomy import Taxonomy

Block: TypeAlias = Any  # a Dinov2Layer, whose parts transformers types too loosely to check
_PIXEL_MEAN = (0.485, 0.456, 0.406)
_PIXEL_STD = (0.229, 0.224, 0.225)


def worst_patches(count: int) -> int:
    """How many patches' mean score says whether the leaf is sick."""
    return max(1, round(0.04 * count))


@dataclass(frozen=True)
class Outputs:
    log_p: Tensor  # (batch, classes)
    symptoms: Tensor  # (batch, 1, rows, columns) of log-odds
    damage: Tensor  # (batch,) of log-odds
    pooled: Tensor  # (batch, 2 × width): the class token and the mean patch


class Network(nn.Module):
    pixel_mean: Tensor
    pixel_std: Tensor
    plant_of: Tensor
    health_sign: Tensor
    rivals: Tensor

    def __init__(self, published: Backbone, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.backbone: Any = Dinov2Model.from_pretrained(
            published.repository,
            revision=published.revision,
            dtype=torch.float32,
            attn_implementation="eager",  # with so few tokens, the fused kernel is slower on a CPU
        )
        self.width = self.backbone.config.hidden_size

        self.plant = nn.Linear(2 * self.width, len(taxonomy.plants))
        self.symptom = nn.Linear(self.width, 1)
        self.problem = nn.Linear(3 * self.width, len(taxonomy.names))
        self.damage = nn.Linear(2 * self.width, 1)
        for layer in (self.plant, self.symptom, self.problem, self.damage):
            nn.init.normal_(layer.weight, std=1e-3)

        plant_of, sick = torch.tensor(taxonomy.plant_of), torch.tensor(taxonomy.sick)
        # 1 for a sick class, −1 for a healthy one, and 0 where health isn't asked.
        health_sign = sick.float() - torch.tensor(taxonomy.healthy).float()
        rivals = (plant_of[:, None] == plant_of) & (health_sign[:, None] == health_sign)
        self.register_buffer("pixel_mean", torch.tensor(_PIXEL_MEAN)[:, None, None])
        self.register_buffer("pixel_std", torch.tensor(_PIXEL_STD)[:, None, None])
        self.register_buffer("plant_of", plant_of)
        self.register_buffer("health_sign", health_sign)
        self.register_buffer("rivals", torch.where(rivals, 0, -1e4))

    def forward(self, pixels: Tensor) -> Outputs:
        """`pixels` is (batch, 3, side, side), from 0 to 1."""
        backbone = self.backbone
        *earlier, last = backbone.encoder.layer
        halved = pixels.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16", False)
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=halved):
            tokens = backbone.embeddings((pixels - self.pixel_mean) / self.pixel_std)
            for block in earlier:
                tokens = block(tokens)
            class_token = _class_token(last, tokens)
        return self._answer(backbone.layernorm(class_token), backbone.layernorm(tokens[:, 1:]))

    def _answer(self, class_token: Tensor, patches: Tensor) -> Outputs:
        pooled = torch.cat([class_token, patches.mean(1)], 1)
        symptoms = self.symptom(patches)
        sick = symptoms.topk(worst_patches(patches.shape[1]), 1).values.mean(1)
        lesions = (symptoms.detach().softmax(1) * patches).sum(1)
        features = functional.dropout(torch.cat([pooled, lesions], 1), 0.1, self.training)
        problems = self.problem(features)
        log_p = (
            self.plant(features[:, : 2 * self.width]).log_softmax(1)[:, self.plant_of]
            + functional.logsigmoid(sick * self.health_sign) * self.health_sign.abs()
            + (problems - (problems[:, None] + self.rivals).logsumexp(2))
        )
        side = math.isqrt(patches.shape[1])
        return Outputs(log_p, symptoms.view(-1, 1, side, side), self.damage(pooled)[:, 0], pooled)


def _class_token(block: Block, tokens: Tensor) -> Tensor:
    """What the block makes of the class token. Skipping its patches saves most of its work."""
    attention, normalised = block.attention, block.norm1(tokens)
    query, key, value = (
        rows.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for rows in (
            attention.q_proj(normalised[:, :1]),
            attention.k_proj(normalised),
            attention.v_proj(normalised),
        )
    )
    attended = ((query @ key.mT * attention.scaling).softmax(3) @ value).flatten(1)
    token = tokens[:, 0] + block.layer_scale1(attention.o_proj(attended))
    return token + block.layer_scale2(block.mlp(block.norm2(token)))
