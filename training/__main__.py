"""python -m training: from folders of photos to a calibrated model folder."""

from pathlib import Path
from typing import Annotated

import typer

from training.finetune import finetune
from training.photos import prepared_photos
from training.recipe import SHIPPED_RECIPE, Recipe
from training.run_folder import RunFolder
from training.samples import Sampler
from training.taxonomy import Taxonomy


def train(data: Annotated[Path, typer.Option()], run: Annotated[Path, typer.Option()]) -> None:
    recipe = Recipe.read(SHIPPED_RECIPE)
    photos = [photo for photo in prepared_photos(data) if photo.split == "train"]
    folder = RunFolder(run, recipe, photos)
    finetune(Sampler(photos, Taxonomy(photos), recipe), recipe, folder.checkpoint)


if __name__ == "__main__":
    typer.run(train)
