"""A published backbone, and a head that asks: which plant, is it sick, and with what?"""

from collections.abc import Iterable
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
FULL_BLOCKS = 3  # see every patch; the later ones see only those that the chooser keeps
_CHOICE_NOISE = 0.5  # in training, so that the chooser finds out what it would have missed


def worst_patches(count: int) -> int:
    """How many patches' mean score says whether the leaf is sick."""
    return max(1, round(0.04 * count))


@dataclass(frozen=True)
class Outputs:
    log_p: Tensor  # (batch, classes)
    kept: Tensor  # (batch, kept patches): their positions, row by row
    symptoms: Tensor  # (batch, kept patches) of log-odds
    promise: Tensor  # (batch, kept patches): the chooser's scores
    use: Tensor  # (batch, kept patches): each one's share in the answer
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
        self.chooser = nn.Parameter(torch.zeros(self.width))
        self.kept_share = 1.0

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
        *blocks, last = backbone.encoder.layer
        halved = pixels.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16", False)
        precision = torch.autocast(pixels.device.type, torch.bfloat16, enabled=halved)
        with precision:
            every = backbone.embeddings((pixels - self.pixel_mean) / self.pixel_std)
            every = nn.Sequential(*blocks[:FULL_BLOCKS])(every)
        kept, promise = self._choose(every[:, 1:])
        tokens = torch.cat([every[:, :1], every[:, 1:].take_along_dim(kept[..., None], 1)], 1)
        with precision:
            tokens = nn.Sequential(*blocks[FULL_BLOCKS:])(tokens)
            class_token, attention = _class_token(last, tokens)

        patches = backbone.layernorm(tokens[:, 1:])
        pooled = torch.cat([backbone.layernorm(class_token), patches.mean(1)], 1)
        symptoms = self.symptom(patches)[..., 0]
        sick = symptoms.topk(worst_patches(every.shape[1] - 1)).values.mean(1, keepdim=True)
        focus = symptoms.detach().softmax(1)
        log_p = self._answer(pooled, sick, lesions=(focus[..., None] * patches).sum(1))
        use = (focus + functional.normalize(attention.detach().float(), p=1)) / 2
        return Outputs(log_p, kept, symptoms, promise, use, self.damage(pooled)[:, 0], pooled)

    def side(self, size_px: int) -> int:
        """In patches."""
        return int(size_px // self.backbone.config.patch_size)

    def kept_patches(self, count: int) -> int:
        return max(worst_patches(count), round(self.kept_share * count))

    @torch.no_grad()
    def move_towards(self, backbone: Iterable[Tensor], share: float) -> None:
        """`backbone` is another copy's parameters."""
        for own, other in zip(self.backbone.parameters(), backbone, strict=True):
            own.lerp_(other.to(own.device), share)

    def _choose(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """The positions and scores of those that promise to matter most."""
        promise = functional.layer_norm(patches.detach(), [self.width]) @ self.chooser
        gumbel = -torch.empty_like(promise).exponential_().log() if self.training else 0
        kept = (promise + _CHOICE_NOISE * gumbel).topk(self.kept_patches(patches.shape[1])).indices
        return kept, promise.gather(1, kept)

    def _answer(self, pooled: Tensor, sick: Tensor, lesions: Tensor) -> Tensor:
        features = functional.dropout(torch.cat([pooled, lesions], 1), 0.1, self.training)
        problems = self.problem(features)
        log_p: Tensor = (
            self.plant(features[:, : 2 * self.width]).log_softmax(1)[:, self.plant_of]
            + functional.logsigmoid(sick * self.health_sign) * self.health_sign.abs()
            + (problems - (problems[:, None] + self.rivals).logsumexp(2))
        )
        return log_p


def _class_token(block: Block, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """What the block makes of the class token, and how much that attends to each patch.

    Skipping the patches' own outputs saves most of the block's work.
    """
    attention, normalised = block.attention, block.norm1(tokens)
    query, key, value = (
        rows.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for rows in (
            attention.q_proj(normalised[:, :1]),
            attention.k_proj(normalised),
            attention.v_proj(normalised),
        )
    )
    weights = (query @ key.mT * attention.scaling).softmax(3)
    token = tokens[:, 0] + block.layer_scale1(attention.o_proj((weights @ value).flatten(1)))
    return token + block.layer_scale2(block.mlp(block.norm2(token))), weights[:, :, 0, 1:].mean(1)
