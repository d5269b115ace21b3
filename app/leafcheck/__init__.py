"""leafcheck: calibrated plant disease diagnosis from leaf photos. See docs/python.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from leafcheck.errors import InputError, LeafcheckError, ModelError, PhotoError, UnavailableError

# onnxruntime reads this as it is imported. Otherwise it keeps a device id under the user's home,
# and sends events to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "Calibrated",
    "CalibrationParams",
    "Checker",
    "Diagnosis",
    "InputError",
    "LeafcheckError",
    "ModelError",
    "PhotoError",
    "UnavailableError",
    "calibrate",
    "create_app",
    "fit_calibration",
    "load",
]

# These need heavy libraries, so each is imported from its module when it is first used.
_LAZY_NAMES = {
    "Calibrated": "scores",
    "CalibrationParams": "confidence.params",
    "Checker": "checker",
    "Diagnosis": "diagnosis.replies",
    "calibrate": "scores",
    "create_app": "api.factory",
    "fit_calibration": "scores",
    "load": "checker",
}

if TYPE_CHECKING:
    from leafcheck.api.factory import create_app
    from leafcheck.checker import Checker, load
    from leafcheck.confidence.params import CalibrationParams
    from leafcheck.diagnosis.replies import Diagnosis
    from leafcheck.scores import Calibrated, calibrate, fit_calibration
else:  # a type checker that saw __getattr__ would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY_NAMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
