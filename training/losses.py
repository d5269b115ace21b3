"""What a network is asked to learn: from the labels, and from a teacher."""

from torch import Tensor, nn
from torch.nn import functional

from training.batches import Batch
from training.network import Network, Outputs

_SMOOTHING = 0.02
_DOUBT_OF_LABELS = 0.15
_TEMPERATURE = 2.0


def label_loss(outputs: Outputs, batch: Batch, network: Network) -> Tensor:
    """Over the first rows of `outputs`, which are the batch's."""
    count = len(batch.pixels)
    log_p = (outputs.log_p[:count] + batch.log_prior).log_softmax(1)
    right = log_p.masked_fill(~batch.allowed, -1e4).logsumexp(1)
    # Generalised cross-entropy: a photo that the network firmly disputes, often a mislabelled
    # one, pulls less than under plain cross-entropy.
    naming = (1 - (_DOUBT_OF_LABELS * right).exp()) / _DOUBT_OF_LABELS - _SMOOTHING * log_p.mean(1)

    may_be_sick = (batch.allowed & (network.health_sign >= 0)).any(1)[:, None, None, None]
    suspect = functional.adaptive_max_pool2d(batch.suspect, outputs.symptoms.shape[2:]) > 0.5
    # The small weight on suspect patches keeps a lesion's score from spreading over the leaf.
    marks = functional.softplus(outputs.symptoms[:count]) * (1 - 0.9 * (suspect & may_be_sick))
    damage = functional.binary_cross_entropy_with_logits(outputs.damage[:count], 0.01 + 0.98 * batch.damage)
    return naming.mean() + marks.mean() + 2 * damage


class Imitation(nn.Module):
    """The teacher's answers, and its features, which keep what the labels never ask about."""

    def __init__(self, student: Network, teacher: Network) -> None:
        super().__init__()
        self.pooled = nn.Linear(2 * student.width, 2 * teacher.width)
        self.patches = nn.Conv2d(student.width, teacher.width, 1)
        for layer in (self.pooled, self.patches):
            nn.init.normal_(layer.weight, std=1e-3)

    def forward(self, own: Outputs, taught: Outputs) -> Tensor:
        soft, target = ((one.log_p / _TEMPERATURE).log_softmax(1) for one in (own, taught))
        answers = functional.kl_div(soft, target, reduction="batchmean", log_target=True)
        marks, patches = (
            functional.interpolate(grid, own.symptoms.shape[2:], mode="bilinear", antialias=True)
            for grid in (taught.symptoms.sigmoid(), taught.patches)
        )
        features = _unexplained(self.pooled(own.pooled), taught.pooled) + _unexplained(
            self.patches(own.patches), patches
        )
        symptoms = functional.binary_cross_entropy_with_logits(own.symptoms, marks)
        return _TEMPERATURE**2 / 2 * answers + symptoms + 2 * features


def _unexplained(guess: Tensor, features: Tensor) -> Tensor:
    """The share of the features' variance that the guess misses."""
    centred = features - features.mean(0)
    return functional.mse_loss(guess, centred / centred.std())
