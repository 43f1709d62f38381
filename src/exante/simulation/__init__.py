"""Running users through periods, and measuring what they took."""
