"""What a recipe file holds."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from leafcheck.errors import InputError

SHIPPED_RECIPE = Path(__file__).with_name("recipe.toml")
Composition = Literal[
    "pasted", "infected", "discoloured", "withered", "paired", "damaged", "drawn", "tiled"
]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Backbone(_Table):
    repository: str
    revision: str
    rate: float
    rate_decay_per_block: float


class Phase(_Table):
    steps: PositiveInt
    sizes_px: list[PositiveInt] = Field(min_length=1)  # taken in turn
    frozen_blocks: NonNegativeInt
    kept_share: float = Field(default=1, gt=0, le=1)  # of the patches, after the first blocks


class Export(_Table):
    size_px: PositiveInt
    kept_share: float = Field(gt=0, le=1)
    published_share: float = Field(ge=0, le=1)  # of the backbone's weights, averaged back in
    symptom_offset: float  # added to every patch's log-odds
    problem_scale: PositiveFloat  # of the logits that choose between one plant's problems
    samples: PositiveInt  # varied and composed ones, that join the photos as neighbours
    neighbours_weight: NonNegativeFloat


class Calibration(_Table):
    varied_sources: list[str]  # each photo is from another place, so training flatters them little
    error_rate: float = Field(gt=0, le=0.5)
    start: dict[str, Any]  # keys of a calibration file


class Source(_Table):
    share: NonNegativeFloat
    plain: bool = False


_UNLISTED_SOURCE = Source(share=3)


class Recipe(_Table):
    name: str
    seed: int
    stored_px: PositiveInt
    batch: PositiveInt
    compiled: bool  # a sixth quicker after a minute or two, but needs a C++ compiler
    backbone: Backbone
    phases: list[Phase] = Field(min_length=1)  # the model is the mean of the last one's weights
    export: Export
    calibration: Calibration
    test_only: list[str]  # sources that may decide nothing in the model folder
    sources: dict[str, Source]
    composed: dict[Composition, NonNegativeFloat]

    def source(self, name: str) -> Source:
        return self.sources.get(name, _UNLISTED_SOURCE)

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValueError as error:
            raise InputError(f"{path} is not a valid recipe: {error}") from error

    def cut_to(self, steps: int) -> "Recipe":
        """For a trial: this many steps in each phase."""
        phases = [phase.model_copy(update={"steps": steps}) for phase in self.phases]
        samples = min(self.export.samples, len(phases) * steps * self.batch)
        export = self.export.model_copy(update={"samples": samples})
        return self.model_copy(update={"phases": phases, "export": export, "compiled": False})
