"""Identify all that decides a model's logits. Calibration files store this: never change it."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leafcheck.model.manifest import Manifest
from leafcheck.taxonomy.labels import PLANTVILLAGE, ClassInfo

_FAMILIAR_INDEX = {info.class_name: index for index, info in enumerate(PLANTVILLAGE)}
# In a serialised graph, the key "location" and the tag of its value, which names a file of weights.
# The value follows its length, which takes one byte or two.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")


def fingerprints(
    path: Path,
    manifest: Manifest,
    listed: Sequence[ClassInfo],
    outside: Sequence[ClassInfo],
    *,
    gives_probabilities: bool,
) -> tuple[str, str]:
    """With the weights that are in other files, and without, as version 0.1 made it."""
    graph, framing = path.read_bytes(), manifest.framing()
    digest = hashlib.sha256(graph)
    indices = [_FAMILIAR_INDEX.get(info.class_name, -1) for info in listed]
    preprocessing = [framing.height, manifest.scale, *manifest.mean, *manifest.std]
    digest.update(np.array([*indices, *preprocessing, gives_probabilities], "<f8").tobytes())
    digest.update(" ".join([manifest.layout, *manifest.signals]).encode())

    # Each of these is empty for a folder that version 0.1 could open.
    choices = manifest.model_dump(
        include={"channels", "crop", "interpolation", "squash"}, exclude_defaults=True
    )
    lines = [
        *(info.class_name for info in listed if info.class_name not in _FAMILIAR_INDEX),
        *(f"-{info.class_name}" for info in outside),
        *(f"{key}={value}" for key, value in sorted(choices.items())),
        *([f"width={framing.width}"] if framing.width != framing.height else []),
    ]
    digest.update("".join(f"\n{line}" for line in lines).encode())
    of_graph_alone = digest.hexdigest()[:16]

    for weights in weight_files(path, graph):
        with weights.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16], of_graph_alone


def weight_files(path: Path, graph: bytes) -> list[Path]:
    """The files, beside the one at `path`, in which its graph keeps weights."""
    names = set()
    for found in _LOCATION.finditer(graph):
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1]))
        names.add(graph[found.end() : found.end() + length].decode(errors="surrogateescape"))
    # A graph's own metadata may also have a "location", which is no file.
    return list(filter(Path.is_file, (path.parent / name for name in sorted(names))))
