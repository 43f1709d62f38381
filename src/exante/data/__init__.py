"""Reading logs, mapping ids and splitting."""
