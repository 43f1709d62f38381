"""The belief model: what she expects of an item now."""
