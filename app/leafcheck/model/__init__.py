"""A model folder: its manifest, classes, guide, ONNX session and stored calibration."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# The wheel carries the folder inside the package; a checkout has it at the top.
SHIPPED_MODEL = (
    _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"
)
