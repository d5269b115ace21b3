"""Train, export and calibrate a model. Not part of the wheel."""

import os

import leafcheck  # noqa: F401 - turns onnxruntime's telemetry off

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
