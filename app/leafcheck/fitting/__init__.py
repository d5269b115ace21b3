"""Fit calibrations to labelled photos, and measure them."""
