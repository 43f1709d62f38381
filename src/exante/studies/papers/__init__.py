"""The two papers' studies, and their claims set against a run."""
