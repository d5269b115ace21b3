"""What a recipe file holds."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveInt

SHIPPED_RECIPE = Path(__file__).with_name("recipe.toml")
Composition = Literal["pasted", "infected", "discoloured", "paired", "damaged", "drawn"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Stage(_Table):
    """One network, and how it is fine-tuned."""

    repository: str
    revision: str
    sizes_px: list[PositiveInt]  # taken in turn, so that any of them can be served
    patch_blocks: PositiveInt  # patches are read after this many blocks; the class token after all
    frozen_blocks: int
    steps: PositiveInt
    batch: PositiveInt
    backbone_rate: float
    rate_decay_per_block: float
    head_rate: float


class Source(_Table):
    share: NonNegativeFloat
    plain: bool = False


class Composed(_Table):
    share: NonNegativeFloat
    count: PositiveInt


class Recipe(_Table):
    name: str
    seed: int
    stored_px: PositiveInt
    served_px: PositiveInt
    described_batches: PositiveInt  # of the student's features, for the export to fit on
    teacher: Stage
    student: Stage
    sources: dict[str, Source]
    composed: dict[Composition, Composed]

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))

    def cut_to(self, steps: int) -> "Recipe":
        stages = {"teacher": self.teacher, "student": self.student}
        cut = {name: stage.model_copy(update={"steps": steps}) for name, stage in stages.items()}
        return self.model_copy(update=cut)
