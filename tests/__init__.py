import leafcheck  # noqa: F401 - turns onnxruntime's telemetry off before any test imports it
