"""Plumbing that every layer shares: errors, compilation, safe writes and progress."""
