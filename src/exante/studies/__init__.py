"""Grids, saved results, executors and offline evaluation."""
