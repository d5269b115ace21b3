"""What the network is asked to learn."""

from torch import Tensor
from torch.nn import functional

from training.batches import Batch
from training.network import Network, Outputs

_SMOOTHING = 0.02
_DOUBT_OF_LABELS = 0.15
_CHOICE_WEIGHT = 0.1  # it reaches the chooser alone, but counts when gradients are clipped


def loss(outputs: Outputs, batch: Batch, network: Network) -> Tensor:
    log_p = (outputs.log_p + batch.log_prior).log_softmax(1)
    right = log_p.masked_fill(~batch.allowed, -1e4).logsumexp(1)
    # Generalised cross-entropy: a photo that the network firmly disputes, often a mislabelled
    # one, pulls less than under plain cross-entropy.
    naming = (1 - (_DOUBT_OF_LABELS * right).exp()) / _DOUBT_OF_LABELS - _SMOOTHING * log_p.mean(1)

    may_be_sick = (batch.allowed & (network.health_sign >= 0)).any(1, keepdim=True)
    cells = functional.max_pool2d(batch.suspect, network.backbone.config.patch_size)
    suspect = cells.flatten(1).gather(1, outputs.kept) > 0.5
    # The small weight on suspect patches keeps a lesion's score from spreading over the leaf.
    marks = functional.softplus(outputs.symptoms) * (1 - 0.9 * (suspect & may_be_sick))
    damage = functional.binary_cross_entropy_with_logits(outputs.damage, 0.01 + 0.98 * batch.damage)
    choice = functional.cross_entropy(outputs.promise, outputs.use)
    return naming.mean() + marks.mean() + 2 * damage + _CHOICE_WEIGHT * choice
