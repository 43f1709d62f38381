"""Offline evaluation of the models, beside baselines."""
