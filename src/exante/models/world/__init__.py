"""The fitted models as a world to simulate."""
