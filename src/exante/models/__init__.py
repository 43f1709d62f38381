"""Rating, belief and choice models fitted to logs."""
