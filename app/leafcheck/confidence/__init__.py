"""From model outputs to calibrated probabilities and verdicts, in pure NumPy."""
