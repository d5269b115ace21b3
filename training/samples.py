"""Make training samples: real photos, and composed ones where real ones are missing."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image
from rich.progress import track

from leafcheck.fitting.dataset import Mask
from training import compose, symptoms
from training.cutouts import leaf_mask
from training.damage import degrade, without_colour
from training.non_leaves import non_leaf
from training.photos import Photo
from training.recipe import Composition, Recipe
from training.taxonomy import NOT_A_LEAF, OTHER_PLANT, Taxonomy
from training.withering import wither

_ATTEMPTS = 20
# How common a class is taken to be, relative to the others, in a source that never shows it.
_ABSENT_CLASS_PRIOR = 0.2


@dataclass(frozen=True)
class Sample:
    picture: Image.Image
    allowed: Mask  # any of these classes is right
    suspect: Image.Image | None = None  # outside this mask there are no symptoms
    damage: float = 0.0
    # Added to the logits in training alone. It accounts for how often the source shows each
    # class, so that the network needn't learn "this camera, so not that class".
    log_prior: np.ndarray | float = 0.0

    def with_suspect(self) -> Image.Image:
        suspect = self.suspect or Image.new("L", self.picture.size, 255)
        return Image.merge("RGBA", (*self.picture.split(), suspect))


class Sampler:
    def __init__(self, photos: Sequence[Photo], taxonomy: Taxonomy, recipe: Recipe) -> None:
        self.photos, self.taxonomy, self._size_px = photos, taxonomy, recipe.stored_px
        self.allowed = np.array([taxonomy.allowed(photo) for photo in photos])
        sources = np.array([photo.source for photo in photos])
        # Within a source, rare labels come up more often than their share.
        kinds = [(photo.source, photo.label, photo.detail) for photo in photos]
        counts = Counter(kinds)
        self.weights = np.array([counts[kind] ** -0.5 for kind in kinds])
        self._log_priors = {}
        for source in set(sources):
            own = sources == source
            self.weights[own] *= recipe.source(source).share / self.weights[own].sum()
            totals = (self.weights[own] / self.allowed[own].sum(axis=1)) @ self.allowed[own]
            relative = totals / totals[totals > 0].mean()
            self._log_priors[source] = np.log(np.maximum(relative, _ABSENT_CLASS_PRIOR))

        self._plain = np.array([recipe.source(photo.source).plain for photo in photos])
        self._healthy = ~self._may_be(~taxonomy.healthy)
        self._sick = ~self._may_be(~taxonomy.sick)
        self._leaves = self._may_be(taxonomy.healthy | taxonomy.sick)
        self._uncovered = self._leaves & ~self._may_be(taxonomy.covered)
        with ThreadPoolExecutor() as threads:
            read = threads.map(self._read, range(len(photos)))
            self._samples = list(track(read, "Reading photos", len(photos)))

    def _read(self, row: int) -> Sample:
        photo = self.photos[row]
        picture = photo.load(self._size_px)
        suspect = leaf_mask(picture) if self._plain[row] else None
        return Sample(picture, self.allowed[row], suspect, 0, self._log_priors[photo.source])

    def any(self, composed: Mapping[Composition, float], rng: Generator) -> Sample:
        """Where the photos can't make the kind of sample that is drawn, a real one stands in."""
        shares = np.array([self.weights.sum(), *composed.values()])
        kind = rng.choice(["real", *composed], p=shares / shares.sum())
        make: Callable[[Generator], Sample | None] = getattr(self, f"_{kind}")
        attempts = (make(rng) for _ in range(_ATTEMPTS))
        return next(filter(None, attempts), None) or self._real(rng)

    def _draw(self, rows: Mask, rng: Generator) -> Sample:
        # The small constant leaves something to draw when no photo is of the wanted kind.
        weights = self.weights * (rows + 1e-12)
        return self._samples[rng.choice(len(weights), p=weights / weights.sum())]

    def _real(self, rng: Generator) -> Sample:
        return self._draw(np.ones(len(self.photos), bool), rng)

    def _may_be(self, classes: Mask) -> Mask:
        return np.asarray(self.allowed[:, classes].any(axis=1))

    def _of_plant(self, sample: Sample) -> Mask:
        return self._may_be(self.taxonomy.same_plant(sample.allowed))

    def _grows_beside(self, leaf: Sample) -> Mask:
        """The photos that could join it in a picture without changing its label."""
        same: Mask = (self.allowed == leaf.allowed).all(axis=1)
        return same | (self._healthy & self._of_plant(leaf))

    def _pasted(self, rng: Generator) -> Sample | None:
        leaf = self._draw(self._plain, rng)
        if leaf.suspect is None:
            return None
        alike = self._plain & self._grows_beside(leaf)
        behind = [self._draw(alike, rng) for _ in range(rng.choice([0, 0, 0, 1, 3]))]
        cutouts = [cutout for one in (*behind, leaf) if (cutout := _cutout(one))]
        scene, covered = compose.paste_leaves(self._backdrop(rng), cutouts, rng)
        return Sample(scene, leaf.allowed, covered)

    def _infected(self, rng: Generator) -> Sample | None:
        """Another plant's lesions are an unnamed problem, and never make the leaf that plant."""
        leaf = self._draw(self._healthy | self._uncovered, rng)
        donors = self._plain & self._sick
        own = donors & self._of_plant(leaf)
        donor = self._draw(own if own.any() and rng.random() < 0.5 else donors, rng)
        cutout = _cutout(donor)
        if not cutout or not (infected := symptoms.infect(leaf.picture, cutout, rng)):
            return None
        picture, lesions = infected
        allowed = self.taxonomy.with_problem(leaf.allowed, like=donor.allowed)
        was_sick = leaf.allowed & self.taxonomy.sick
        return Sample(picture, allowed | was_sick, None if was_sick.any() else lesions)

    def _discoloured(self, rng: Generator) -> Sample | None:
        leaf = self._draw(self._healthy, rng)
        if not (turned := symptoms.discolour(leaf.picture, rng)):
            return None
        return Sample(turned[0], self.taxonomy.with_problem(leaf.allowed), turned[1])

    def _withered(self, rng: Generator) -> Sample | None:
        """A dead leaf is still a leaf, though little is left to say of which plant."""
        leaf = self._draw(self._plain, rng)
        if not (cutout := _cutout(leaf)):
            return None
        ground = compose.paper(self._size_px, rng) if rng.random() < 0.6 else self._backdrop(rng)
        scene, covered = compose.paste_leaves(ground, [wither(cutout, rng)], rng)
        allowed = self.taxonomy.with_problem(leaf.allowed) | self.taxonomy.only(OTHER_PLANT)
        return Sample(scene, allowed, covered)

    def _backdrop(self, rng: Generator) -> Image.Image:
        # Sick foliage behind a leaf would contradict its label.
        scenery = self._draw(~self._plain & (self._healthy | ~self._leaves), rng)
        return compose.backdrop(scenery.picture, rng)

    def _paired(self, rng: Generator) -> Sample | None:
        """A leaf beside a healthy one of its plant, so that symptoms are marked where they are."""
        leaf = self._draw(self._leaves, rng)
        neighbours = self._healthy & self._of_plant(leaf)
        if not neighbours.any():
            return None
        scene, own = compose.side_by_side(leaf.picture, self._draw(neighbours, rng).picture, rng)
        return Sample(scene, leaf.allowed, own)

    def _tiled(self, rng: Generator) -> Sample:
        """Several photos of one plant, so that its leaves are as small as in a photo of it all."""
        leaf = self._draw(self._leaves & ~self._plain, rng)
        alike = ~self._plain & self._grows_beside(leaf)
        others = [self._draw(alike, rng) for _ in range(3)]
        scene = compose.tile([one.picture for one in (leaf, *others)], rng)
        return Sample(scene, leaf.allowed)

    def _damaged(self, rng: Generator) -> Sample:
        leaf, damage = self._draw(self._leaves, rng), rng.uniform(0, 1)
        if rng.random() < 0.25:
            picture, damage = without_colour(leaf.picture, rng), 1.0
        else:
            picture = degrade(leaf.picture, damage, rng)
        allowed = self.taxonomy.same_plant(leaf.allowed) if damage > 0.7 else leaf.allowed
        return Sample(picture, allowed, damage=damage)

    def _drawn(self, rng: Generator) -> Sample:
        return Sample(non_leaf(rng).resize((self._size_px,) * 2), self.taxonomy.only(NOT_A_LEAF))


def _cutout(sample: Sample) -> Image.Image | None:
    return sample.suspect and sample.with_suspect()
