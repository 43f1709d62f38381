"""The public verbs and result objects, which tie the layers together."""
