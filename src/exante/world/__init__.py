"""Item spaces, the settings of a world, and drawing its populations."""
