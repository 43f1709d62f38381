"""The rating model: what she will think of an item afterwards."""
