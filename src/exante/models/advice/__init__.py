"""What the fitted models advise: the gain, and the lists that follow from it."""
