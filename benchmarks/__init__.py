"""Measurements of speed, memory and accuracy. docs/performance.md has the commands."""

import leafcheck  # noqa: F401 - turns onnxruntime's telemetry off
