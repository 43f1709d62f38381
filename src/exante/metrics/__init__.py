"""Outcomes and their intervals."""
