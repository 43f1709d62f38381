"""Estimators that more than one model uses."""
