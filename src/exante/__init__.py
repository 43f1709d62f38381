"""Recommender systems for users who are unsure what they will like."""
