"""leafcheck: calibrated plant disease diagnosis from leaf photos."""

import os

# onnxruntime reads this as it is imported. Otherwise it keeps a device id under the user's home,
# and sends events to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
