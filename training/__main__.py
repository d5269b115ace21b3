"""python -m training: from folders of photos to a calibrated model folder."""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from leafcheck.errors import InputError, LeafcheckError
from training import published
from training.calibration import calibrate_folder, store_examples
from training.export import export, finish
from training.finetune import finetune
from training.photos import Photo, prepared_photos
from training.recipe import SHIPPED_RECIPE, Recipe
from training.run_folder import RunFolder
from training.samples import Sampler
from training.taxonomy import Taxonomy

Folder = Annotated[Path | None, typer.Option(exists=True, file_okay=False)]


def train(
    data: Folder = None,
    plantvillage: Folder = None,
    plantdoc: Folder = None,
    run: Annotated[Path, typer.Option(help="For the checkpoint and the model.")] = Path("runs/4"),
    recipe_file: Annotated[
        Path, typer.Option("--recipe", exists=True, dir_okay=False)
    ] = SHIPPED_RECIPE,
    steps: Annotated[int | None, typer.Option(min=1, help="In each phase, for a trial.")] = None,
) -> None:
    """Train, export and calibrate. Run it again to resume.

    Give --data (a folder with photos.csv), the public sets as their authors publish them, or both.
    """
    recipe = Recipe.read(recipe_file).cut_to(steps) if steps else Recipe.read(recipe_file)
    listed = [
        *(prepared_photos(data) if data else ()),
        *(published.plantvillage_photos(plantvillage) if plantvillage else ()),
        *(published.plantdoc_photos(plantdoc) if plantdoc else ()),
    ]
    usable = [
        photo for photo in listed if photo.split != "test" and photo.source not in recipe.test_only
    ]
    taught = [one for one in usable if one.split == "train" and recipe.source(one.source).share]
    # A farm that was trained on flatters, as its camera and ground give the label away.
    flattering = {photo.source for photo in taught} - set(recipe.calibration.varied_sources)
    fair = {photo for photo in usable if photo.source not in flattering} - set(taught)
    if not (taught and fair):
        raise InputError(
            "Training photos are needed, and photos to calibrate on: of a source that isn't "
            "trained on, or of one of the recipe's varied_sources."
        )

    folder = RunFolder(run, recipe, taught)
    sampler = Sampler(taught, Taxonomy(taught), recipe)
    network = finetune(sampler, recipe, folder.checkpoint)
    neighbours = finish(network, sampler, recipe, folder.neighbours)
    export(network, neighbours, sampler, recipe, folder.model, version=run.resolve().name)
    calibrate_folder(folder.model, sorted(fair, key=lambda one: one.path), recipe.calibration)
    store_examples(folder.model, sampler)
    _write_table(run / "test.tsv", (photo for photo in listed if photo.split == "test"))
    print(f"Serve it with: leafcheck serve --model {folder.model}")


def _write_table(path: Path, photos: Iterable[Photo]) -> None:
    rows = ((one.path.resolve(), one.label, one.source, one.group) for one in photos)
    with path.open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, "excel-tab").writerows([("path", "label", "source", "group"), *rows])


if __name__ == "__main__":
    try:
        typer.run(train)
    except LeafcheckError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
